"""The linear model that weighs features: its form, its file and its explanation."""

from evallearn.models.model import Model

__all__ = ["Model"]
