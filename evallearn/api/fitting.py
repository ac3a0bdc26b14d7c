"""Fitting in depth, and the scikit-learn interface."""

__all__: list[str] = []
