"""The components and recipes that ship with evobn, each behind its own entry point."""
