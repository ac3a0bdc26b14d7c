"""Finding features: propose terms, keep those that hold and pay, and write them as a plugin."""
