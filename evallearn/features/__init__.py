"""Declaring features, checking them, and recording their terms."""

from evallearn.features.registry import Feature, feature, list_features
from evallearn.features.terms import Terms

__all__ = ["Feature", "Terms", "feature", "list_features"]
