"""Benchmarks. Each module is a script: `python -m tests.benchmarks.NAME`."""
