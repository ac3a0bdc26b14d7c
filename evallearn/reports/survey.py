"""What a sample of games says about themselves, and about a model."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import Dataset, GameBatch
from evallearn.features.declaration import feature_offsets
from evallearn.fitting.blocks import Block
from evallearn.fitting.form import SCALE
from evallearn.formats.sources import Source
from evallearn.games import Game, Position
from evallearn.models import Model
from evallearn.models.piece_values import piece_values
from evallearn.training.health import Health
from evallearn.training.labels import Labelling
from evallearn.training.reading import make_blocks
from evallearn.training.rows import RowMaker

_SURVEYED_POSITIONS = 100_000
_CALIBRATION_BINS, _FEWEST_IN_A_BIN = 10, 30
_VALUE_POSITIONS = 40

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Survey:
    games: GameBatch
    health: dict[str, Any]
    rows: int
    problems: list[str]
    calibration: dict[str, Floats]  # by label: each bin's mean prediction and mean label
    blocks: list[Block]  # with td labels


def latest_batches(source: Source) -> Iterator[GameBatch]:
    """A source's games. A run's latest generation comes first, since its games are the best."""
    folders = sorted({x.parent for x in source.shards}) if isinstance(source, Dataset) else []
    for part in map(Dataset, reversed(folders)) if len(folders) > 1 else [source]:
        yield from part.batches()


def survey(source: Source, model: Model | None, jobs: int) -> Survey:
    """Look at the source's latest games."""
    parts: list[GameBatch] = []
    room = _SURVEYED_POSITIONS
    for batch in latest_batches(source):
        parts += itertools.islice(batch.split(room), 1)
        room -= batch.positions
        if room <= 0:
            break
    games, health = GameBatch.concatenate(parts), Health()

    def rows(label: str, watching: Health | None) -> list[Block]:
        maker = RowMaker(source.game, model.features if model else (), Labelling(label))
        return [x for x, _ in make_blocks(maker, [games], jobs, watching) if len(x)]

    blocks, calibration = rows("td", health), {}
    if model is not None:
        labelled = {"training label": blocks, "game's result": rows("outcome", None)}
        calibration = {name: _calibration(model, x) for name, x in labelled.items() if x}
    return Survey(games, health.summary(), health.rows, health.problems(), calibration, blocks)


def _calibration(model: Model, blocks: list[Block]) -> Floats:
    predicted = np.concatenate([model.predict_rows(block.rows) for block in blocks])
    labels = np.concatenate([block.labels for block in blocks])
    bins = np.minimum(predicted * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    counts = np.bincount(bins)
    full = counts >= _FEWEST_IN_A_BIN
    return np.array([np.bincount(bins, x)[full] / counts[full] for x in (predicted, labels)])


def some_positions(game: Game, games: GameBatch) -> list[Position]:
    """One position from each of the first games."""
    generator = random.Random(0)
    return [
        game.position(x.start).play_all(x.moves[: generator.randint(0, len(x.moves))])
        for x in itertools.islice(games, _VALUE_POSITIONS)
    ]


def piece_value_errors(
    model: Model, blocks: list[Block], positions: list[Position]
) -> dict[str, float]:
    """The standard error of each piece's value, clustered by game, with other weights fixed."""
    from scipy.sparse import csr_array

    material = tuple(each for each in model.features if each.textbook is not None)
    offsets = dict(zip(model.features, feature_offsets(model.features), strict=False))
    columns = [offsets[each] + entry for each in material for entry in range(each.size)]
    if not columns or not blocks:
        return {}
    curvature, by_game = np.zeros((len(columns), len(columns))), []
    for block in blocks:
        rows, predicted = block.rows, model.predict_rows(block.rows)
        matrix = csr_array((rows.values, rows.indices, rows.starts), (len(rows), rows.width))
        counts = matrix[:, columns].toarray()
        slopes = (
            predicted * (1 - predicted) if model.link == "logistic" else np.full(len(rows), 0.25)
        )
        curvature += counts.T @ (counts * slopes[:, None])
        firsts = np.flatnonzero(np.diff(block.games, prepend=-1))
        by_game.append(np.add.reduceat(counts * (predicted - block.labels)[:, None], firsts))
    gradients = np.concatenate(by_game)
    gradients -= gradients.mean(axis=0)  # the model need not be these games' own optimum
    inverse = np.linalg.pinv(curvature)
    errors = SCALE * np.sqrt(np.abs(np.diag(inverse @ gradients.T @ gradients @ inverse)))
    # Lifting a piece off a model whose weights are 1, 2, 3... tells which column is that piece's.
    numbers = np.arange(1.0, len(columns) + 1).repeat(2).reshape(-1, 2)
    by_name = piece_values(replace(model, features=material, weights=numbers), positions)
    found = {name: round(number) - 1 for name, number in by_name.items()}
    seen = np.flatnonzero(np.diag(curvature) > 0)
    return {name: float(errors[column]) for name, column in found.items() if column in seen}
