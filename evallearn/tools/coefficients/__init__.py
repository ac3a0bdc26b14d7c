"""Tuning the weights of an outside engine from its coefficients. Start at `tune`."""
