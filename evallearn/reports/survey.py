"""What a sample of games says about themselves, and about a model."""

import itertools
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evallearn.datasets import Dataset, GameBatch, GameRecord
from evallearn.fitting.blocks import Block
from evallearn.fitting.errors import StandardErrors
from evallearn.fitting.fit import FitSettings, Parameters
from evallearn.fitting.form import Floats, Form, as_pairs
from evallearn.fitting.rows import FeatureRows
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


def some_positions(game: Game, games: Iterable[GameRecord], count: int = 40) -> list[Position]:
    """One position from each of the first `count` games."""
    generator = random.Random(0)
    return [
        game.position(x.start).play_all(x.moves[: generator.randint(0, len(x.moves))])
        for x in itertools.islice(games, count)
    ]


def piece_value_errors(
    model: Model, blocks: list[Block], positions: list[Position]
) -> dict[str, float]:
    """The standard error of each piece's value, clustered by game, with other weights fixed."""
    from scipy.sparse import csr_array, hstack

    material = tuple(each for each in model.features if each.textbook is not None)
    sizes = [each.size for each in model.features]
    columns = np.repeat([each in material for each in model.features], sizes).nonzero()[0].tolist()
    if not columns or not blocks:
        return {}

    def material_rows(block: Block) -> Block:
        """A column for each piece, whose weight adds to both phases, and one for the score."""
        score = csr_array(block.rows.scores(model.weights)[:, None])
        matrix = hstack([block.rows.entries()[:, columns], score], format="csr")
        return replace(block, rows=FeatureRows.of(matrix))

    free = np.arange(len(columns) + 1) < len(columns)
    added = Parameters(Form(tapered=False), as_pairs(~free * 1.0, len(free)), free)
    rows = list(map(material_rows, blocks))
    errors = StandardErrors.measure(added, rows, FitSettings(model.link)).errors[free, 0]
    # Lifting a piece off a model whose weights are 1, 2, 3... tells which column is that piece's.
    numbers = as_pairs(np.arange(1.0, len(columns) + 1), len(columns))
    by_name = piece_values(replace(model, features=material, weights=numbers), positions)
    found = {name: round(number) - 1 for name, number in by_name.items()}
    seen = np.flatnonzero(np.isfinite(errors))
    return {name: float(errors[column]) for name, column in found.items() if column in seen}
