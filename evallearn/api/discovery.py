"""Finding features, and declaring the sets of squares that they are made from."""

from evallearn.features.vocabulary import condition, square_set, vocabulary
from evallearn.workflows.discovery.discover import discover
from evallearn.workflows.discovery.result import DiscoverResult, Discovery

__all__ = ["DiscoverResult", "Discovery", "condition", "discover", "square_set", "vocabulary"]
