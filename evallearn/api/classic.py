"""Solving positions by the textbook algorithms, which are themselves in `evallearn.textbook`."""

from evallearn.textbook.solving import Solution, compare, solve
from evallearn.textbook.tree import Tree

__all__ = ["Solution", "Tree", "compare", "solve"]
