"""The loop over generations: self-play, then a fit, then again. Start at `generations`."""
