"""How hard to pull a fit toward good starting weights, judged by games that it has not seen."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evallearn.features.form import Floats, Form, expected_result
from evallearn.training.solver.blocks import Block, BlockStore, Split
from evallearn.training.solver.fit import FitSettings, Parameters, fit_weights

_FOLDS = 5
_MANY_ROWS = 200_000  # with more, the holdout alone is judge enough
_FACTOR = 4
_STRONGEST_PER_ROW = 16  # even a weight that every row has several times then hardly moves
_TRIAL_STEPS = 12  # each fit starts from the last
_CLEAR = 2.0  # standard errors
_CLUSTERS = 1 << 14  # more games share them


class _Joined(Sequence[Block]):
    """Several stores' blocks, of which none is fetched until it is asked for."""

    def __init__(self, stores: Sequence[BlockStore]) -> None:
        self._places = [(store, index) for store in stores for index in range(len(store))]

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        store, place = self._places[index]
        return store[place]


@dataclass(frozen=True)
class _Fold:
    fitted: Sequence[Block]
    unseen: Sequence[Block]


def _numbered(blocks: Sequence[Block], shared_numbers: bool) -> Iterator[Block]:
    """The blocks, with games' numbers that hold across them."""
    games = 0
    for block in blocks:
        yield block if shared_numbers else replace(block, games=block.games + games)
        games += int(block.games.max()) + 1


@contextmanager
def _folds(rows: Split, memory: float) -> Iterator[list[_Fold]]:
    """Few rows are cross-validated by game, and the holdout stays unseen."""
    if rows.held_out and rows.fitted.rows >= _MANY_ROWS:
        yield [_Fold(rows.fitted, rows.held_out)]
        return
    with ExitStack() as opened:
        parts = [opened.enter_context(closing(BlockStore(memory / _FOLDS))) for _ in range(_FOLDS)]
        for block in _numbered(rows.fitted, rows.shared_numbers):
            for number, part in enumerate(parts):
                part.append(block.take(np.flatnonzero(block.games % _FOLDS == number)))
        folds = [_Fold(_Joined([x for x in parts if x is not part]), part) for part in parts]
        yield folds[:1] if rows.fitted.rows >= _MANY_ROWS else folds


def _errors_by_game(found: Parameters, blocks: Iterator[Block], link: str) -> Floats:
    errors, to_points = np.zeros(_CLUSTERS), Form().scale / found.form.scale
    for block in blocks:
        misses = expected_result(block.rows.scores(found.weights) * to_points, link) - block.labels
        errors += np.bincount(block.games % _CLUSTERS, misses**2, _CLUSTERS)
    return errors


def _is_clear(gains: Floats) -> bool:
    """Whether the games' gains are more than luck. The rows of one game share theirs."""
    gains = gains[gains != 0]
    return len(gains) > 1 and bool(gains.sum() > _CLEAR * math.sqrt(len(gains)) * gains.std(ddof=1))


def helpful_ridges(start: Parameters, rows: Split, settings: FitSettings) -> list[float]:
    """The ridges whose fits clearly beat the start on unseen games: the best, then stronger ones.

    The ridge of the settings is the weakest that is tried. The list is empty if none helps.
    """
    steps = math.ceil(math.log(_STRONGEST_PER_ROW * rows.fitted.rows / settings.ridge, _FACTOR))
    trial = replace(settings, max_steps=_TRIAL_STEPS, memory=settings.memory / 2, progress=False)
    helpful: list[float] = []
    with _folds(rows, settings.memory / 2) as folds:

        def errors_of(fits: list[Parameters]) -> Floats:
            unseen = (_numbered(fold.unseen, rows.shared_numbers) for fold in folds)
            pairs = zip(fits, unseen, strict=True)
            return np.concatenate([_errors_by_game(*pair, settings.link) for pair in pairs])

        fits = [start] * len(folds)
        least = at_start = errors_of(fits)
        for step in range(max(steps, 0), -1, -1):
            trial = replace(trial, ridge=settings.ridge * _FACTOR**step)
            fits = [
                replace(last, weights=fit_weights(last, fold.fitted, trial))
                for last, fold in zip(fits, folds, strict=True)
            ]
            errors = errors_of(fits)
            if errors.sum() <= least.sum() and _is_clear(at_start - errors):
                helpful.append(trial.ridge)
                least = errors
            elif helpful and _is_clear(errors - least):
                break
    return helpful[::-1]
