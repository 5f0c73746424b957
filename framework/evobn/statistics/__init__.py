"""Counts and moments, in batches."""
