"""The `evobn` command: one module for each subcommand, each with a `command`."""
