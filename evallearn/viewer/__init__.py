"""One board viewer, for a replay in a notebook, a review, and play in a browser."""
