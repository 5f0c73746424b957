"""Saves a run between generations, and resumes it in another process."""
