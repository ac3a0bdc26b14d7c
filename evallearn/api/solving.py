"""Solving positions by the algorithms of `evallearn.textbook`."""

from evallearn.textbook import Tree
from evallearn.textbook.solving import Solution, compare, solve

__all__ = ["Solution", "Tree", "compare", "solve"]
