"""Choosing the ridge of each table, from games that the fit has not seen.

All the ridges first move together, to the strength that predicts the unseen games best. Then each
table's is moved, if shrinking that table's weights a little is clearly better or clearly worse.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evallearn.features.form import Floats
from evallearn.training.solver.blocks import Block, row_count, sample_of
from evallearn.training.solver.fit import (
    SAMPLE_TERMS,
    SMALL,
    FitSettings,
    Parameters,
    Ridges,
    errors_by_game,
    fit_weights,
)
from evallearn.training.solver.lbfgs import Curvature, linear_algebra

FIRST_RIDGE = 120.0

_WEAKEST, _STRONGEST_PER_ROW = 0.4, 16
_JOINT_FACTOR, _TABLE_FACTOR = 4, 3
_RESULTS_HEAD_START = 16  # times the first ridge, where a game's rows share one label
_PRIOR_HEAD_START = 16  # likewise, where the prior is a trained model
_RESULTS_CAUTION = 2  # then noise in the weights harms play more than it harms prediction
_CLEAR = 2.0  # standard errors
_FOLDS = 5
_FEWEST_GAMES = 10  # unseen ones, to choose by
_TRIAL_STEPS = 12  # each fit starts from the last
_TABLE_ROUNDS = 2
_NUDGE = 0.05  # the share by which a ridge is raised, to see which way the error moves
_CURVATURE_BYTES = 16e6


def is_clear(gains: Floats) -> bool:
    """Whether the games' gains are more than luck. The rows of one game share theirs."""
    gains = gains[gains != 0]
    return len(gains) > 1 and bool(gains.sum() > _CLEAR * math.sqrt(len(gains)) * gains.std(ddof=1))


def first_ridges(start: Parameters, known: Ridges | None = None) -> dict[str, float]:
    """A ridge for each table that can move, and one for the other entries."""
    pulled = np.broadcast_to(start.free * np.asarray(start.pulled), len(start.weights))
    movable = [name for name, entries in start.tables.items() if pulled[entries].any()]
    return {name: (known or {}).get(name, FIRST_RIDGE) for name in (SMALL, *movable)}


def refining_ridges(start: Parameters) -> dict[str, float]:
    """The first ridges, but stronger for each table of which the prior already knows something."""
    prior = np.broadcast_to(start.prior, start.weights.shape)
    return {
        name: ridge * (_PRIOR_HEAD_START if prior[start.entries_of(name)].any() else 1)
        for name, ridge in first_ridges(start).items()
    }


def _gains_of_shrinking(
    fitted: Parameters, ridges: Ridges, rows: int, unseen: Sequence[Block], settings: FitSettings
) -> Floats:
    """For each table and each unseen game, the error that a slightly stronger ridge would save.

    One Newton step says how the weights would change, so nothing is fitted again.
    """
    share = row_count(unseen) / rows  # the unseen rows stand in for the fitted, in the curvature
    settings = replace(settings, ridge={name: x * share for name, x in ridges.items()})
    problem = replace(fitted.problem(unseen, settings), memory=_CURVATURE_BYTES)
    sums = problem.objective.sums(problem.start, own=True)
    entries = problem.active_entries(sums.own[:, 3])
    before = problem.objective.errors_by_game([problem.start])
    gains = np.zeros((len(ridges), before.size))
    if not len(entries):
        return gains
    pull = (problem.ridge[:, None] * (problem.start - problem.prior))[entries]
    with linear_algebra().limit(limits=1):
        curvature = Curvature(problem, entries, problem.start, sums)
        for line, name in zip(gains, ridges, strict=True):
            own_pull, shrunk = pull * fitted.entries_of(name)[entries, None], problem.start.copy()
            shrunk[entries] -= _NUDGE * curvature.solve(own_pull.ravel()).reshape(-1, 2)
            line[:] = before - problem.objective.errors_by_game([shrunk])
    return gains


def adjusted_ridges(
    fits: Sequence[tuple[Parameters, Sequence[Block]]], ridges: Ridges, rows: int,
    settings: FitSettings,
) -> dict[str, float]:  # fmt: skip
    """Each ridge one step up or down, where unseen games clearly ask for it.

    Each of `fits` has the weights that these ridges gave on so many `rows`, and other games' rows.
    """
    gains = np.hstack(
        [_gains_of_shrinking(x, ridges, rows, unseen, settings) for x, unseen in fits]
    )
    adjusted = {}
    for (name, ridge), line in zip(ridges.items(), gains, strict=True):
        moved = ridge * _TABLE_FACTOR ** (is_clear(line) - is_clear(-line))
        adjusted[name] = moved if _WEAKEST <= moved <= _STRONGEST_PER_ROW * rows else ridge
    return adjusted


@dataclass(frozen=True)
class Choice:
    ridges: Ridges
    beats_start: bool  # clearly, on unseen games


@dataclass
class _Fold:
    fitted: list[Block]
    unseen: list[Block]
    latest: Parameters

    def errors(self, settings: FitSettings) -> Floats:
        """Fit, and return the error of each unseen game."""
        self.latest = replace(self.latest, weights=fit_weights(self.latest, self.fitted, settings))
        return errors_by_game(
            self.latest, [self.latest.weights], self.unseen, settings.jobs
        ).ravel()


def _folds(start: Parameters, blocks: Sequence[Block], rows_per_game: float) -> list[_Fold]:
    """If the games are not known, only about one row of each is used."""
    parts: list[list[Block]] = [[] for _ in range(_FOLDS)]
    random = np.random.default_rng(0)
    for block in sample_of(blocks, SAMPLE_TERMS / 2 * rows_per_game):
        is_used = random.random(len(block)) * rows_per_game < 1
        for number, part in enumerate(parts):
            if len(chosen := np.flatnonzero(is_used & (block.games % _FOLDS == number))):
                part.append(block.take(chosen))
    others = ([x for other in parts if other is not part for x in other] for part in parts)
    return [
        _Fold(rest, part, start) for rest, part in zip(others, parts, strict=True) if rest and part
    ]


def choose_ridges(
    start: Parameters, blocks: Sequence[Block], settings: FitSettings, has_start: bool = False,
    rows_per_game: float = 1,
) -> Choice:  # fmt: skip
    """Cross-validate by game. `rows_per_game` is above 1 if the rows' games are not known."""
    ridges, folds = first_ridges(start), _folds(start, blocks, rows_per_game)
    are_results = bool(folds) and np.mean(folds[0].unseen[0].labels % 0.5 == 0) > 0.5
    folds = folds if has_start or are_results else folds[:1]  # those need every game's evidence
    games = sum(len(np.unique(block.games)) for fold in folds for block in fold.unseen)
    if games < _FEWEST_GAMES:
        return Choice(ridges, False)
    method = "texel" if settings.method == "texel" else "logistic"  # `linear` has its optimum
    trial = replace(settings, method=method, max_steps=_TRIAL_STEPS, progress=False)

    def errors_with(tried: Ridges) -> Floats:
        return np.concatenate([fold.errors(replace(trial, ridge=tried)) for fold in folds])

    first = ridges = {x: y * _RESULTS_HEAD_START**are_results for x, y in ridges.items()}
    least, rows = errors_with(ridges), row_count(folds[0].fitted)
    for factor in _JOINT_FACTOR, 1 / _JOINT_FACTOR:
        while _WEAKEST <= factor * ridges[SMALL] <= _STRONGEST_PER_ROW * rows:
            errors = errors_with(tried := {name: factor * x for name, x in ridges.items()})
            if errors.sum() >= least.sum():
                break
            ridges, least = tried, errors
        if ridges != first:
            break
    if len(ridges) > 1:
        errors_with(ridges)  # the last fits were of a rejected step
    for _ in range(_TABLE_ROUNDS if len(ridges) > 1 else 0):
        tried = adjusted_ridges([(x.latest, x.unseen) for x in folds], ridges, rows, trial)
        if tried == ridges or (errors := errors_with(tried)).sum() >= least.sum():
            break
        ridges, least = tried, errors
    at_start = [errors_by_game(start, [start.weights], x.unseen, trial.jobs)[0] for x in folds]
    caution = rows_per_game * _RESULTS_CAUTION**are_results
    scaled = {name: caution * ridge for name, ridge in ridges.items()}
    return Choice(scaled, is_clear(np.concatenate(at_start) - least))
