"""The built-in checkers features. Importing this package registers them."""

from evallearn.features.checkers import basics, pairs, patterns, positional

__all__ = ["basics", "pairs", "patterns", "positional"]
