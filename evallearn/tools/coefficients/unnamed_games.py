"""Telling where games begin, in coefficients that come game by game and do not say so."""

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.tools.coefficients.matrix import Coefficients

_RUN_LENGTHS = 8, 500  # mean rows in a run: fewer is shuffled, and more is sorted
_FEWEST_RUNS = 8


def _beginnings(role: str, values: Floats, previous: float) -> NDArray[np.bool_]:
    """Within a game the result stays the same, and the phase does not rise but by a promotion."""
    changes = np.diff(values, prepend=previous)
    return ~(changes == 0 if role == "label" else changes <= 0)


def _telling_role(section: Coefficients) -> str | None:
    """The column that shows the rows to come in runs, if one does."""
    shortest, longest = _RUN_LENGTHS
    for role in ("label", "phase"):
        runs = int(_beginnings(role, section.fact(role), np.nan).sum())
        if runs >= _FEWEST_RUNS and shortest <= len(section) / runs <= longest:
            return role
    return None


class UnnamedGames:
    """Numbers the runs of one source's rows. A run may hold several games, which does no harm.

    If the first section shows no runs, each row is a game of its own.
    """

    def __init__(self) -> None:
        self._role: str | None = None
        self._runs, self._last_value = 0, np.nan

    def number(self, section: Coefficients) -> Floats:
        """Each row's run, counted from 0. Call it for each section in turn."""
        if self._runs == 0:
            self._role = _telling_role(section)
        begins = np.ones(len(section), bool)
        if self._role is not None:
            values = section.fact(self._role)
            begins, self._last_value = _beginnings(self._role, values, self._last_value), values[-1]
        numbers = self._runs - 1 + np.cumsum(begins, dtype=np.float64)
        self._runs += int(begins.sum())
        return numbers
