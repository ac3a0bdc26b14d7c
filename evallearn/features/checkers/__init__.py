"""The built-in checkers features. Importing this package registers them."""

from evallearn.features.checkers import basics, patterns, positional

__all__ = ["basics", "patterns", "positional"]
