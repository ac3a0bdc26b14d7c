"""From stored games to weights: rows, labels and the fit. Start at `trainer.train`."""
