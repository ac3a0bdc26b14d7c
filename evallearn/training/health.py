"""Whether the data can support a fit."""

import itertools
import math
import threading
from collections.abc import Mapping
from typing import Any, SupportsInt

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import Replay
from evallearn.datasets.unique import UniqueCounter
from evallearn.errors import InputError, argument
from evallearn.formats.excerpts import SHUFFLED, Layout
from evallearn.models import Model
from evallearn.models.piece_values import piece_values
from evallearn.native.bits import signed
from evallearn.training.labels import Labelling

# Why a position gave no row: the keys of `dropped`, and how people are told.
DROP_CAUSES = {
    "rating": "outside the ratings, or unrated",
    "not_quiet": "not quiet",
    "forfeit": "with only a forfeit's result",
    "no_label": "with no label",
    "duplicate": "merged as duplicates",
}

_TOO_MANY_DRAWS = 0.9
_TOO_MANY_DUPLICATES = 0.5
_AGAINST_MATERIAL, _PLAINLY_AGAINST = -0.05, -0.25  # correlations
_DEVIATIONS = 2
_ENOUGH_GAMES = 20
_STRUCTURES_PER_GAME, _MOST_ROWS_PER_GAME = 20, 50
_SAMPLED_BOARDS = 3000
_VALUED_BOARDS = 100
_SPREAD = signed(0xD1342543DE82EF95)  # a game's keys need not be uniform


def dropped_text(dropped: Mapping[str, int]) -> str:
    """Such as "12 not quiet; 3 with no label"."""
    return "; ".join(f"{count:,} {DROP_CAUSES[cause]}" for cause, count in dropped.items() if count)


class Health:
    """Running totals over the rows. Threads may add to it side by side."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.has_scores = False
        self._unique, self._structures = UniqueCounter(), UniqueCounter()
        self.layouts: list[Layout] = []  # of each source of labelled positions
        self._products = np.zeros((3, 3))  # of 1, the label and the material
        self._hashes = np.zeros(0, np.int64)
        self._boards: list[NDArray[np.uint8]] = []
        self.games = self.rows = self._finished = self._draws = 0
        self.dropped = dict.fromkeys(DROP_CAUSES, 0)

    def drop(self, **counts: SupportsInt) -> None:
        """Count positions that gave no row, by cause."""
        with self._lock:
            for cause, count in counts.items():
                self.dropped[cause] += int(count)

    def add(
        self,
        batch: GameBatch,
        replayed: Replay,
        chosen: NDArray[np.int64],
        labels: NDArray[np.float64],
        material: NDArray[np.int64],
    ) -> None:
        columns = np.array([np.ones(len(labels)), labels, material])
        keys = replayed.header("key")[chosen]
        with self._lock:
            self._keep_sample(keys, replayed.boards, chosen)
            self._unique.add(keys)
            if self.layouts:
                self._structures.add(replayed.header("structure_key")[chosen])
            self._products += np.einsum("ik,jk->ij", columns, columns)
            self.games += len(batch)
            self.has_scores |= bool((batch.scores != NO_SCORE).any())
            self.rows += len(labels)
            self._finished += int(np.isfinite(batch.results).sum())
            self._draws += int((batch.results == 0.5).sum())

    def _keep_sample(
        self, keys: NDArray[np.int64], boards: NDArray[np.uint8], chosen: NDArray[np.int64]
    ) -> None:
        """The positions with the lowest hashes: a fair sample, whatever order threads finish in."""
        hashes = keys * _SPREAD
        if len(self._hashes) == _SAMPLED_BOARDS:
            hashes, chosen = hashes[hashes < self._hashes[-1]], chosen[hashes < self._hashes[-1]]
        hashes, order = np.unique(np.concatenate([self._hashes, hashes]), return_index=True)
        pool = np.concatenate([*self._boards, boards[chosen]])
        self._hashes, self._boards = hashes[:_SAMPLED_BOARDS], [pool[order[:_SAMPLED_BOARDS]]]

    def boards(self) -> NDArray[np.uint8]:
        """A few thousand of the rows' positions."""
        return self._boards[0]

    def unknown_rows_per_game(self, labelling: Labelling) -> float:
        """How many rows are assumed to share the luck of one game; 1 if the games are known.

        The more positions there are for each structure, the more each game has given.
        """
        is_shuffled = any(each.games == SHUFFLED for each in self.layouts)
        if not is_shuffled or not labelling.follows_results(self.has_scores):
            return 1
        repeats = self._unique.count() / max(self._structures.count(), 1) - 1
        return min(1 + _STRUCTURES_PER_GAME * max(repeats, 0), _MOST_ROWS_PER_GAME)

    def _material_correlation(self) -> float | None:
        means = self._products / max(self.rows, 1)
        covariance = means[1:, 1:] - np.outer(means[0, 1:], means[0, 1:])
        variances = np.diag(covariance)
        if variances.min() <= 1e-9:
            return None
        return float(covariance[0, 1] / np.sqrt(variances.prod()))

    def summary(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "draw_share": self._draws / self._finished if self._finished else None,
            "duplicate_share": max(1 - self._unique.count() / self.rows, 0) if self.rows else 0,
            "material_correlation": self._material_correlation(),
        }

    def problems(self) -> list[str]:
        found, summary = [], self.summary()
        if (summary["draw_share"] or 0) > _TOO_MANY_DRAWS:
            found.append(
                f"{summary['draw_share']:.0%} of the games are draws, which say little about what "
                "wins; use more exploration or more varied openings"
            )
        if summary["duplicate_share"] > _TOO_MANY_DUPLICATES:
            found.append(
                f"{summary['duplicate_share']:.0%} of the positions are duplicates; "
                "vary the openings or the seed"
            )
        if (summary["material_correlation"] or 0) < _AGAINST_MATERIAL:
            found.append(
                f"the labels run against material (r = {summary['material_correlation']:.2f}); "
                "they may be from the other side's view"
            )
        return found

    def require_sound_labels(self) -> None:
        """Refuse labels that favour the side with less material: any model of them is broken."""
        correlation = self._material_correlation() or 0
        if correlation < min(_PLAINLY_AGAINST, -_DEVIATIONS / math.sqrt(self.games)):
            raise InputError(
                f"the labels run against material (r = {correlation:.2f}), so no model is written. "
                f"They may be from the other side's view: import them with {argument('view')}"
            )


def piece_value_problems(model: Model, health: Health) -> list[str]:
    """A warning, if the model ranks the pieces against the textbook.

    Raises:
        InputError: Though the games are many, it would give every piece away.
    """
    boards = health.boards()
    game, textbook = model.game, Model.material(model.game)
    if not textbook.features or not set(textbook.features) <= set(model.features):
        return []
    positions = [game.position(text) for text in game.write_many(boards[:_VALUED_BOARDS])]
    usual, found = piece_values(textbook, positions), piece_values(model, positions)
    pairs = [(0.0, 0.0), *((usual[name], found[name]) for name in usual)]
    if all(low[1] < high[1] for low, high in itertools.permutations(pairs, 2) if low[0] < high[0]):
        return []
    values = ", ".join(f"{name} {found[name]:.0f}" for name in usual)
    if health.games >= _ENOUGH_GAMES and all(found[name] < 0 for name in usual if usual[name] > 0):
        raise InputError(
            f"the fitted piece values are broken ({values}), so no model is written; "
            "the labels may be wrong, or the games too weak"
        )
    return [
        f"the fitted piece values are out of order ({values}); "
        "the games may be too few or too weak, or their labels wrong"
    ]
