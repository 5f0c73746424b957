"""Many runs at once: comparisons of recipes, and the bootstrap."""
