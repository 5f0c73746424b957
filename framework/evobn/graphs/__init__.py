"""Directed acyclic graphs, what is known of them, and their equivalence classes."""
