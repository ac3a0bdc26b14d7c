"""A model as a C evaluator, whose features are translated from their Python definitions."""
