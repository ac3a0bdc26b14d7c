"""Coefficients that someone's engine wrote, as a sparse matrix with what is known of each row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, argument
from evallearn.features.form import Floats
from evallearn.features.registry import MAX_WEIGHTS
from evallearn.features.rows import FeatureRows
from evallearn.training.solver.blocks import Block

# What may be said of a row, and the names that a column for it goes by.
ROLES = {
    "label": ("label", "labels", "result", "outcome", "wdl", "y"),
    "phase": ("phase", "phases"),
    "game": ("game", "games", "gameid", "groups"),
    "score": ("score", "scores"),
    "eval": ("eval", "evals", "staticeval"),
    "endgame_scale": ("endgamescale", "endgamescales", "egscale"),
}
OFFSET = "offset"  # a column of points that the engine adds as they are
BLOCK_ROWS, BLOCK_TERMS = 1 << 13, 1 << 19
LARGEST_VALUE = 1e12

_MOST_PHASE = 4  # times the full one: nine queens a side stay below it
_MOST_ENDGAME_SCALE = 4


def limits(role: str, full_phase: float) -> tuple[float, float]:
    """The lowest and the highest number that a row may have in this role."""
    highest = {"label": 1, "phase": _MOST_PHASE * full_phase, "endgame_scale": _MOST_ENDGAME_SCALE}
    return (0, highest[role]) if role in highest else (-LARGEST_VALUE, LARGEST_VALUE)


def outside_limits(role: str, value: float, full_phase: float) -> str:
    low, high = limits(role, full_phase)
    if role == "phase":
        problem = f"a phase must be from 0 to {full_phase:g}, not {value:g}"
        advice = f"; give the opening's phase as {argument('full_phase')}"
        return problem + advice if value > high else problem
    if role == "endgame_scale":
        return f"an endgame_scale is a factor from 0 to {high:g}, such as 0.75, not {value:g}"
    return f"a {role} must be from {low:g} to {high:g}, not {value:g}"


@dataclass(frozen=True)
class Coefficients:
    """Rows of a matrix in CSR form, and for each role that is known, a number for each row.

    A phase is a share of the opening, perhaps above 1. Games are numbered from 0. A label or a
    score that a row lacks is NaN. `lines` says where in its file each row is.
    """

    matrix: Any
    facts: Mapping[str, Floats]
    lines: NDArray[np.int64] | None = None

    @staticmethod
    def checked(matrix: Any, facts: Mapping[str, Any], full_phase: float = 1) -> "Coefficients":
        """From any matrix, and a sequence or None for each role."""
        from scipy import sparse

        given = {role: values for role, values in facts.items() if values is not None}
        try:
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            if np.iscomplexobj(matrix):
                raise ValueError("it holds complex numbers")
            matrix = sparse.csr_array(matrix, dtype=np.float64, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            if "game" in given:
                given["game"] = np.unique(given["game"], return_inverse=True)[1]
            numbers = {role: np.asarray(values, np.float64) for role, values in given.items()}
        except (TypeError, ValueError) as error:
            raise InputError(f"the coefficients cannot be used: {error}") from None
        if matrix.ndim != 2 or not 1 <= matrix.shape[1] <= MAX_WEIGHTS:
            raise InputError(f"the coefficients must be a matrix of 1 to {MAX_WEIGHTS:,} columns")
        if not (np.abs(matrix.data) <= LARGEST_VALUE).all():
            raise InputError(f"each coefficient must be a number within ±{LARGEST_VALUE:g}")
        labels = numbers.keys() & {"label", "score"}
        if not labels:
            raise InputError(f"{matrix.shape[0]:,} rows need one label each, and have none")
        for role, values in numbers.items():
            if values.shape != matrix.shape[:1]:
                raise InputError(
                    f"{matrix.shape[0]:,} rows need one {role} each, not {values.size:,}"
                )
            low, high = limits(role, full_phase)
            may_lack = role in labels and len(labels) == 2
            if not (fit := (values >= low) & (values <= high) | may_lack & np.isnan(values)).all():
                row = int(fit.argmin())
                raise InputError(f"row {row + 1}: {outside_limits(role, values[row], full_phase)}")
        if "phase" in numbers:
            numbers["phase"] = numbers["phase"] / full_phase
        return Coefficients(matrix, numbers)

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def fact(self, role: str) -> Floats:
        """Each row's number in this role; NaN if it is not known."""
        return self.facts.get(role, np.full(len(self), np.nan))

    def sections(self) -> Iterator["Coefficients"]:
        """The rows, in parts that are the size of a block."""
        step = int(np.clip(BLOCK_TERMS * len(self) / max(self.matrix.nnz, 1), 1, BLOCK_ROWS))
        lines = np.arange(len(self)) + 1 if self.lines is None else self.lines
        for low in range(0, len(self), step):
            span = slice(low, low + step)
            facts = {role: values[span] for role, values in self.facts.items()}
            yield Coefficients(self.matrix[span], facts, lines[span])

    def block(self, offset_column: int = -1) -> Block:
        """The rows for a fit, with phases clamped and endgame scales applied."""
        phases = np.minimum(self.facts["phase"], 1) if "phase" in self.facts else None
        rows = FeatureRows.of(self.matrix, phases)
        if "endgame_scale" in self.facts:
            rows = rows.with_endgame_scales(self.facts["endgame_scale"], offset_column)
        games = self.facts.get("game", np.arange(len(self)))
        return Block(rows, self.fact("label").astype(np.float32), games.astype(np.int32))
