"""How far each weight can be trusted.

The rows of one game share its luck, so errors worked out row by row are several times too small.
These are sandwich estimates, clustered by game.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.form import Floats
from evallearn.training.solver import passes
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.fit import FitSettings, Parameters, Tie
from evallearn.training.solver.lbfgs import FAINT_RIDGE, Problem, factorise, linear_algebra
from evallearn.training.solver.objective import Entries, dense_sums

_MOST_CLUSTERS = 1024  # more games share clusters, which blurs an error by about 2%
_PRIOR_DRAWS = 256
_LINES_AT_A_TIME = 128  # between chances to hear Ctrl-C
_UNEXPLAINED = 1e-4  # of a column's sum of squares: less than this makes it collinear
_NOTABLE = 0.05  # of the largest part in a collinear combination
_LEAST_ROWS = 50  # rarer entries coincide by chance


@dataclass(frozen=True)
class StandardErrors:
    """One row for each entry. An error is NaN for a weight that is frozen, unseen or very rare."""

    names: list[str]
    weights: Floats  # in points: opening and endgame, or one column where there are no phases
    errors: Floats  # their standard errors
    counts: NDArray[np.int64]  # the rows in which the entry is not zero
    games: int
    collinear: list[tuple[str, ...]]  # groups of features that the data cannot tell apart
    contrast_errors: Floats  # of the sums of weights that were asked for

    @classmethod
    def measure(
        cls, fitted: Parameters, blocks: Sequence[Block], settings: FitSettings,
        contrasts: Floats | None = None, rows_per_game: float = 1,
    ) -> Self:  # fmt: skip
        """Take the weights as the solution of their fit, centred by their ties.

        If the games are not known, `rows_per_game` is how many rows are assumed to share one.
        """
        problem, form = fitted.problem(blocks, settings), fitted.form
        errors = np.full(problem.start.shape, np.nan)
        contrasts = np.zeros((0, *errors.shape)) if contrasts is None else np.asarray(contrasts)
        if contrasts.shape[1:] != errors.shape:
            raise InputError(f"each contrast must be {len(errors)} × 2, not {contrasts.shape[1:]}")
        own = problem.objective.sums(problem.start, own=True).own
        counts, contrast_errors = own[:, 3].astype(np.int64), np.full(len(contrasts), np.nan)
        side = int(min(passes.MOST_DENSE_ENTRIES, math.sqrt(problem.memory / 56)))
        # Where there are owners to name as collinear, frozen entries can be among them.
        seen = replace(problem, free=problem.free | bool(fitted.owners))
        common = np.sort(seen.active_entries(own[:, 3])[:side])
        entries, kept = common[problem.free[common]], np.repeat(problem.free[common], 2)
        games, collinear = 0, []
        if len(common):
            curvature = problem.objective.joint_curvature(problem.start, common)
            lines, games = _game_gradients(problem, entries)
            lines *= math.sqrt(rows_per_game)
        with linear_algebra().limit(limits=settings.jobs):
            if len(common) and fitted.owners:
                owners = [fitted.owners[entry] for entry in common]
                collinear = _collinear(curvature, owners, counts[common])
            if len(entries):
                curvature = curvature if kept.all() else curvature[np.ix_(kept, kept)]
                deviations = _deviations(problem, entries, curvature, lines)
                changes = np.tensordot(contrasts[:, entries], deviations, 2)
                contrast_errors = form.scale * np.linalg.norm(changes, axis=1)
                _centre(deviations, entries, fitted.ties)
                variances = np.einsum("epk,epk->ep", deviations, deviations)
                errors[entries] = form.scale * np.sqrt(variances)
        weights, errors = form.used(fitted.weights).copy(), form.used(errors)
        return cls(fitted.names(), weights, errors, counts, games, collinear, contrast_errors)


def _game_gradients(problem: Problem, entries: Entries) -> tuple[Floats, int]:
    """The gradient of each cluster of games, scaled so that their squares sum to its variance."""
    objective = problem.objective
    lines = np.zeros((_MOST_CLUSTERS, 2 * len(entries)))
    dense, used = dense_sums(entries, len(problem.start), lines), np.zeros(len(lines), bool)
    seen = [np.zeros(0, np.int32)]
    for block in objective.blocks:
        seen.append(np.unique(block.games))
        clusters = block.games.astype(np.int64) % _MOST_CLUSTERS
        used[clusters] = True
        rows = passes.rows_at(block.rows, problem.start)
        passes.add_cluster_gradients(
            rows, block.labels, objective.method, problem.start, clusters, dense
        )
    lines = lines[used]
    lines -= lines.mean(axis=0)
    lines *= math.sqrt(len(lines) / (len(lines) - 1)) if len(lines) > 1 else math.nan
    return lines, len(np.unique(np.concatenate(seen)))


def _collinear(
    curvature: Floats, owners: Sequence[str], counts: NDArray[np.int64]
) -> list[tuple[str, ...]]:
    """Where an entry is a combination of earlier ones, the features that take part."""
    from scipy.linalg.lapack import dtrtri

    products = np.tril(sum(curvature[a::2, b::2] for a, b in np.ndindex(2, 2)))
    scale = np.maximum(np.diag(products), 1e-300) ** -0.5
    products *= np.outer(scale, scale)
    products[np.diag_indices_from(products)] = 1 + 1e-9
    factor = factorise(products)
    dependent = np.flatnonzero(np.diag(factor) ** 2 < _UNEXPLAINED)
    inverse, groups = dtrtri(factor, overwrite_c=True)[0], {}
    for entry in dependent:
        parts = np.abs(inverse[: entry + 1, entry])
        notable = (parts > _NOTABLE * parts.max()) & (counts[: entry + 1] >= _LEAST_ROWS)
        group = tuple(dict.fromkeys(owners[int(each)] for each in np.flatnonzero(notable)))
        groups[group] = set(group)
    return [
        group
        for group, members in groups.items()
        if len(group) > 1 and not any(members < other for other in groups.values())
    ]


def _deviations(problem: Problem, entries: Entries, curvature: Floats, lines: Floats) -> Floats:
    """Changes of the weights, one to a column, whose squares sum to their variances.

    The ridge's own spread is among them: a weight that it holds at zero is not known to be zero.
    """
    from scipy.linalg import cho_solve

    ridge = np.repeat(problem.ridge[entries] + FAINT_RIDGE, 2)
    draws = min(_PRIOR_DRAWS, len(ridge))
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(len(ridge), draws)))[0].T
    lines = np.vstack([lines, rotation * np.sqrt(ridge / (rotation**2).sum(axis=0))])
    curvature[np.diag_indices_from(curvature)] += ridge + 1e-12 * np.diag(curvature)
    factor = factorise(curvature)
    for first in range(0, len(lines), _LINES_AT_A_TIME):
        part = lines[first : first + _LINES_AT_A_TIME]
        part[:] = cho_solve((factor, False), part.T, check_finite=False).T
    return lines.T.reshape(len(entries), 2, -1)


def _centre(deviations: Floats, entries: Entries, ties: Iterable[Tie]) -> None:
    for tie in ties:
        low, high = np.searchsorted(entries, [tie.entries.start, tie.entries.stop])
        kept = np.isin(tie.material, entries)
        among = Tie(
            slice(low, high),
            tie.shares[entries[low:high] - tie.entries.start],
            np.searchsorted(entries, tie.material[kept]),
            tie.multiples[kept],
        )
        among.shift(deviations, among.mean(deviations))
