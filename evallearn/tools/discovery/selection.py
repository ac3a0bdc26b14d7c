"""Choosing from a shortlist: what a term adds to all the others, and whether unseen games agree.

The loss is taken to be quadratic in every column's weights. Sweeping a term out of the other
columns then leaves what each would add after a refit.

Terms are ranked by their evidence: the square of their slope, in standard errors clustered by game,
for each row. That forecasts Elo better than the loss does. A term that stays the same through a
game can save much loss and change few moves, and clustering counts it for less.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.native.threads import map_threads
from evallearn.tools.discovery.residuals import Residuals, some_of
from evallearn.training.solver.lbfgs import linear_algebra

Values = Callable[[Residuals, bool], NDArray[np.float32]]  # a line for each entry; if held out
Columns = NDArray[np.intp]

_CLUSTERS = 2000  # of games, at most
FEWEST_CLUSTERS = 30  # with fewer, a standard error means little
_CURVATURE_ROWS = 100_000
_DAMPING = 0.004  # of each column's own curvature, which is estimated from only some of the rows
_ROUNDING = 2e-5  # likewise: the products are in single precision
_CHANCE_PER_WEIGHT = 2.0  # the evidence that one shows by chance, and then fails to show again
# Evidence counts up to this part of the error removed. A term with more is tactical, and says what
# a deeper search would see anyway; or it is what is left of one that the model has already.
_MOST_EVIDENCE = 0.2
_RIVAL = 0.7  # of the best profit
_CLEAR = 3.2  # standard errors on the unseen games
_MOST_FAILURES = 8  # so that, of pure noise, a round keeps something once in 200 times


def columns_of(first_entry: int, entries: int) -> Columns:
    return np.arange(2 * first_entry, 2 * (first_entry + entries))


class Selection:
    """The slopes of each cluster of games, and the curvature, of the loss by many columns."""

    def __init__(
        self,
        values: Values,
        ridges: Floats,
        searched: Sequence[Residuals],
        unseen: Sequence[Residuals],
        jobs: int,
    ) -> None:
        """`ridges` has one for each entry."""
        with linear_algebra().limit(limits=1):
            self._curvature = _curvature(values, searched, jobs)
            self._searched = _slopes_by_cluster(values, searched, False, jobs)
            self._unseen = _slopes_by_cluster(values, unseen, True, jobs)
        own = np.diag(self._curvature).copy()
        self._curvature[np.diag_indices_from(self._curvature)] += _ROUNDING * own + 1e-6
        self._caution = _DAMPING * own + np.repeat(ridges, 2)
        self._whole_curvature, self._whole_slopes = self._curvature.copy(), self._searched.copy()
        self._rows, self._unseen_rows = sum(map(len, searched)), sum(map(len, unseen))
        squared_error = sum(float(each.slopes @ each.slopes) for each in searched)
        mean_curvature = sum(float(each.curvatures.sum()) for each in searched) / self._rows
        self._to_share = mean_curvature / max(squared_error, 1e-12)
        self._swept: list[Columns] = []

    def sweep(self, columns: Columns) -> None:
        """Let these columns' weights adapt to whatever is added later.

        They do so in full: a ridge would leave a part of their effect for a copy of them to claim.
        """
        across = self._curvature[columns]
        factors = np.linalg.solve(across[:, columns], across)
        self._curvature -= across.T @ factors
        for slopes in self._searched, self._unseen:
            slopes -= factors.T @ slopes[columns]
        self._swept.append(columns)

    def _expected(self, columns: Columns) -> tuple[float, Floats]:
        """The evidence to expect on new games, which is less than on these; and the weights."""
        slopes = self._searched[columns]
        curvature = self._curvature[np.ix_(columns, columns)] + np.diag(self._caution[columns])
        weights = np.linalg.solve(curvature, slopes.sum(axis=1))
        by_chance = _CHANCE_PER_WEIGHT * np.count_nonzero(weights)
        by_cluster = weights @ slopes
        evidence = (_clearness(by_cluster) ** 2 - by_chance) / self._rows
        return min(evidence, float(by_cluster.sum()) * self._to_share * _MOST_EVIDENCE), weights

    def _unseen_gain(self, columns: Columns, weights: Floats) -> tuple[float, float]:
        """The share of the unseen games' squared error that the weights remove, and its error."""
        by_cluster, share = weights @ self._unseen[columns], self._unseen_rows / self._rows
        bend = weights @ self._curvature[np.ix_(columns, columns)] @ weights * share
        gain, error = 2 * by_cluster.sum() - bend, 2 * np.linalg.norm(by_cluster)
        return float(gain) * self._to_share / share, float(error) * self._to_share / share

    def choose(
        self, candidates: Sequence[Columns], appeal: Sequence[float], price: Callable[[int], float]
    ) -> Iterator[tuple[int, float, float]]:
        """The terms that hold and pay. `price` is the evidence that one must have, as things stand.

        They come in the order of their profit times their `appeal`: each one's place among the
        candidates, its gain on the unseen games, and the error of that.
        """
        left, failures = dict(enumerate(candidates)), 0
        while left and failures < _MOST_FAILURES and self._unseen.shape[1] >= FEWEST_CLUSTERS:
            expected = {index: self._expected(columns) for index, columns in left.items()}
            profits = {x: (each[0] - price(x)) * appeal[x] for x, each in expected.items()}
            best = max(profits, key=profits.__getitem__)
            if profits[best] <= 0:
                return
            # The evidence has chosen an idea. Of its forms, the loss chooses more surely.
            forms = self._variants(left[best], left)
            savings = {
                x: appeal[x] * float(expected[x][1] @ self._searched[left[x]].sum(axis=1))
                for x in {best, *forms}
                if profits[x] >= _RIVAL * profits[best]
            }
            best = max(savings, key=savings.__getitem__)
            columns, weights = left.pop(best), expected[best][1]
            clearness = _clearness(weights @ self._unseen[columns])
            gain, error = self._unseen_gain(columns, weights)
            evidence = min((clearness**2 - 1) / self._unseen_rows, gain * _MOST_EVIDENCE)
            if clearness >= _CLEAR and evidence > price(best):
                self.sweep(columns)
                yield best, gain, error
            else:
                failures += 1
                for index in self._variants(columns, left):
                    del left[index]

    def _variants(self, columns: Columns, others: dict[int, Columns]) -> list[int]:
        """The candidates that are mostly these columns again."""
        across = self._curvature[columns]
        explained = (across * np.linalg.solve(across[:, columns], across)).sum(axis=0)
        whole = np.diag(self._curvature)
        return [index for index, x in others.items() if 2 * explained[x].sum() > whole[x].sum()]

    def worth(self, columns: Columns, weights: Floats, without: Sequence[Columns]) -> float:
        """The evidence for these weights, were they 0 and all other swept ones refitted.

        The columns `without` are gone already, and cannot make up for them.
        """
        others = np.setdiff1d(np.concatenate(self._swept), np.concatenate([columns, *without]))
        curvature, slopes = self._whole_curvature, self._whole_slopes
        pull = curvature[np.ix_(others, columns)] @ weights
        making_up = np.linalg.solve(curvature[np.ix_(others, others)], pull)
        bend = weights @ curvature[np.ix_(columns, columns)] @ weights - pull @ making_up
        by_cluster = weights @ slopes[columns] - making_up @ slopes[others]
        return _clearness(by_cluster + bend / len(by_cluster)) ** 2 / self._rows


def _clearness(by_cluster: Floats) -> float:
    """By how many standard errors the clusters' sum is above zero."""
    return float(by_cluster.sum() / (np.linalg.norm(by_cluster - by_cluster.mean()) or math.inf))


def _curvature(values: Values, parts: Sequence[Residuals], jobs: int) -> Floats:
    def work(part: Residuals) -> Any:
        roots = (part.shares * np.sqrt(part.curvatures)).astype(np.float32)
        lines = (values(part, False)[:, None] * roots).reshape(-1, len(part))
        return lines @ lines.T

    sample = some_of(parts, _CURVATURE_ROWS)
    total: Any = sum(each.astype(np.float64) for each in map_threads(work, sample, jobs))
    return np.asarray(total * sum(map(len, parts)) / sum(map(len, sample)))


def _slopes_by_cluster(
    values: Values, parts: Sequence[Residuals], is_held_out: bool, jobs: int
) -> Floats:
    """A line for each column. A cluster is one game, or some consecutive ones."""
    firsts = [np.flatnonzero(np.diff(each.part.block.games, prepend=-1)) for each in parts]
    games_together = math.ceil(sum(map(len, firsts)) / _CLUSTERS)

    def work(index: int) -> Any:
        part, starts = parts[index], firsts[index][::games_together].tolist()
        lines, slopes = values(part, is_held_out), (part.shares * part.slopes).T.astype(np.float32)
        spans = map(slice, starts, [*starts[1:], len(part)])
        return np.stack([(lines[:, rows] @ slopes[rows]).ravel() for rows in spans], axis=1)

    return np.concatenate(list(map_threads(work, range(len(parts)), jobs)), 1, dtype=np.float64)
