"""Features, and the linear model that weighs them."""

from evallearn.features.feature import Feature
from evallearn.features.model import Model
from evallearn.features.registry import feature, list_features
from evallearn.features.terms import Terms

__all__ = ["Feature", "Model", "Terms", "feature", "list_features"]
