"""Where a graph's boxes and arrows go, and pictures of it."""
