"""Writing results so that no input, and no earlier result, is lost."""
