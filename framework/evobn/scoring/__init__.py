"""Family scores, lists of parent sets, and the score of a given graph."""
