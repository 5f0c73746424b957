"""From a file or a frame to raw columns."""
