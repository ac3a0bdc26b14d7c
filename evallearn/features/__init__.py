"""Declaring features, checking them, and recording their terms."""

from evallearn.features.feature import Feature
from evallearn.features.registry import feature, list_features
from evallearn.features.terms import Terms

__all__ = ["Feature", "Terms", "feature", "list_features"]
