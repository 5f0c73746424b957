"""From a table as someone saved it to coded columns."""
