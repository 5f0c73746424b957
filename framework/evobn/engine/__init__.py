"""Runs a recipe on a table."""
