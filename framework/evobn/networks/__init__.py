"""Graphs with probability tables: fitting, sampling, inference and files."""
