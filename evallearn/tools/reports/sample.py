"""The quiet positions of some games, as a model sees them."""

import functools
import itertools
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch
from evallearn.datasets.replay import replay
from evallearn.execution import Execution
from evallearn.features.form import Floats, blend, scaling_worth
from evallearn.features.matrix import extract_rows
from evallearn.features.rows import FeatureRows
from evallearn.games import Position
from evallearn.models import Model
from evallearn.native.threads import StopFlag
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.training.labels import Labelling
from evallearn.training.solver.blocks import Block

OWN_GAMES_LIMIT = Limit(nodes=100)

_OWN_POSITIONS, _MOST_OWN_GAMES = 50_000, 1000
_MOST_OWN_SECONDS = 5.0  # for a slow game, or slow features
_OWN_EXPLORATION = 0.01
_PROBED_POSITIONS, _MOST_TERMS = 300, 15_000_000
_LEAST_SIGHTINGS = 20  # of an entry whose weight is worth drawing


@dataclass(frozen=True)
class Sample:
    """Each array has an item for each quiet position. A label is NaN where the games give none."""

    model: Model
    games: GameBatch
    boards: NDArray[np.uint8]
    sides: NDArray[np.int64]  # to move
    plies: NDArray[np.int64]  # since the game's start
    block: Block  # with td labels
    results: Floats

    @staticmethod
    def of(model: Model, games: GameBatch) -> "Sample":
        """Of the first games only, where the model has too many terms to hold them all."""
        probe = replay(model.game, first_games([games], _PROBED_POSITIONS)).boards
        terms = len(extract_rows(model.game, model.features, probe).indices)
        games = first_games([games], _MOST_TERMS * (len(probe) + 1) // (terms + 1) + 1)
        replayed = replay(model.game, games)
        keep_forcing = any(each.needs_forcing_rows for each in model.features)
        chosen = np.flatnonzero(replayed.quiet(games, keep_forcing))
        numbers = np.searchsorted(games.position_offsets, chosen, side="right") - 1
        labels = Labelling("td").labels(model.game, games, replayed.boards, chosen, StopFlag())
        boards = replayed.boards[chosen]
        rows = extract_rows(model.game, model.features, boards)
        return Sample(
            model, games, boards, replayed.header("side")[chosen],
            chosen - games.position_offsets[numbers],
            Block(rows, labels.astype(np.float32), numbers.astype(np.int32)),
            games.results[numbers].astype(np.float64),
        )  # fmt: skip

    def __len__(self) -> int:
        return len(self.block)

    @functools.cached_property
    def parts(self) -> Floats:
        """A column for each feature: its points in each position, for the first player.

        The features that scale the score share the change that they make to it.
        """
        parts = sums_by_feature(self.model, self.block.rows)
        if self.block.rows.is_scaled:
            unscaled = parts.sum(axis=1)
            scalings = sums_by_feature(self.model, self.block.rows.leaders_rows(unscaled))
            parts += scalings * scaling_worth(unscaled, scalings.sum(axis=1))[:, None]
        return parts

    @functools.cached_property
    def scores(self) -> Floats:
        return self.block.rows.scores(self.model.weights)

    @functools.cached_property
    def predictions(self) -> Floats:
        return self.model.predict_rows(self.block.rows)

    def common_entries(self) -> NDArray[np.bool_]:
        """Which of the model's entries occur often. A weight of a rare one says little."""
        rows = self.block.rows
        entries = np.concatenate([rows.indices, rows.leaders_rows(self.scores).indices])
        return np.bincount(entries, minlength=rows.width) >= _LEAST_SIGHTINGS

    def position(self, row: int) -> tuple[Position, list[int]]:
        """One of the positions, and the moves that followed it."""
        number, ply = int(self.block.games[row]), int(self.plies[row])
        record = self.games[number]
        start = self.model.game.position(record.start)
        return start.play_all(record.moves[:ply]), list(record.moves[ply:])


def sums_by_feature(model: Model, rows: FeatureRows) -> Floats:
    """A column for each feature: its points in each row, before any scaling."""
    from scipy.sparse import csr_array

    features = model.features
    owners = np.repeat(np.arange(len(features)), np.array([x.size for x in features], int))
    layout, shape = (owners[rows.indices], rows.starts), (len(rows), len(features))
    opening, endgame = (  # a feature's terms share a column, where they are summed
        csr_array((rows.values * weights[rows.indices], *layout), shape).toarray()
        for weights in model.weights.T
    )
    return np.asarray(blend(rows.phases[:, None], opening, endgame))


def first_games(batches: Iterable[GameBatch], positions: int) -> GameBatch:
    """As many of the first games as have about so many positions."""
    parts: list[GameBatch] = []
    for batch in batches:
        parts += itertools.islice(batch.split(positions), 1)
        positions -= batch.positions
        if positions <= 0:
            break
    return GameBatch.concatenate(parts)


def own_games(model: Model, seed: int, jobs: int) -> GameBatch:
    """A few seconds of self-play, for a model that comes without games."""
    conditions = self_play_conditions(model.game, _OWN_EXPLORATION)
    job = SelfPlayJob(model.game, SearchPlayer(model), OWN_GAMES_LIMIT, conditions, seed)
    series = play_series(job, _MOST_OWN_GAMES, job.task_size, None, Execution(jobs=jobs))
    with closing(series):
        first = next(series)  # after any compiling
        deadline = time.monotonic() + _MOST_OWN_SECONDS
        timely = itertools.takewhile(lambda _: time.monotonic() < deadline, series)
        return first_games(itertools.chain([first], timely), _OWN_POSITIONS)
