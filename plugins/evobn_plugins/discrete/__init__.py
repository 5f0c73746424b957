"""The scores over counts. `scores` registers them, and `mixed` and `gaussian` build on them."""
