"""Whether the data can support a fit."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import Replay
from evallearn.datasets.unique import UniqueCounter
from evallearn.native.bits import signed

_TOO_MANY_DRAWS = 0.9
_TOO_MANY_DUPLICATES = 0.5
_AGAINST_MATERIAL = -0.05  # a correlation
_SAMPLED_BOARDS = 3000
_SPREAD = signed(0xD1342543DE82EF95)  # a game's keys need not be uniform


class Health:
    """Running totals over the rows. Threads may add to it side by side."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.has_scores = False
        self._unique = UniqueCounter()
        self._products = np.zeros((3, 3))  # of 1, the label and the material
        self._hashes = np.zeros(0, np.int64)
        self._boards: list[NDArray[np.uint8]] = []
        self.games = self.rows = self._finished = self._draws = 0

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
                f"{summary['duplicate_share']:.0%} of the rows are duplicates of another position; "
                "vary the openings or the seed"
            )
        if (summary["material_correlation"] or 0) < _AGAINST_MATERIAL:
            found.append(
                f"the labels run against material (r = {summary['material_correlation']:.2f}); "
                "they may be from the other side's view"
            )
        return found
