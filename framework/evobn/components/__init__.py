"""The kinds of component, the recipe that combines them, and the hooks that register them."""
