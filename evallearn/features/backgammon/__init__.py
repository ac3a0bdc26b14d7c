"""The built-in backgammon features. Importing this package registers them."""

from evallearn.features.backgammon import basics, contact, interactions, pairs, racing

__all__ = ["basics", "contact", "interactions", "pairs", "racing"]
