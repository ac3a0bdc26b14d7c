"""Fitting weights to rows of numbers: the loss, its minimiser and standard errors. No games."""
