"""Fitting weights to rows of numbers: the form of a score, the loss and the solver. No games."""
