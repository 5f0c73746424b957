"""Questions that an analyst asks of a table or of a graph."""
