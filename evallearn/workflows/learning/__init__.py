"""`learn`: generations of self-play and fitting."""
