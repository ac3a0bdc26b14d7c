"""`try` and `ablate`: what a feature is worth in games."""
