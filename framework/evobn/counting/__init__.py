"""Contingency tables, counted in batches."""
