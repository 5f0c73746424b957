"""A result shown to people: the HTML report, and plots."""
