"""From raw columns to variables."""
