"""`review`, and `play` in a browser: what a model sees in a game, shown on the viewer."""
