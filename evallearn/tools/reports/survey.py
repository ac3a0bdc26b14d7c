"""What a sample of games says about themselves, and about a model."""

import itertools
import random
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace

import numpy as np

from evallearn.datasets import Dataset, GameBatch, GameRecord
from evallearn.features.form import Floats, Form, as_pairs
from evallearn.features.rows import FeatureRows
from evallearn.formats.sources import Source
from evallearn.games import Game, Position
from evallearn.models import Model
from evallearn.models.piece_values import piece_values
from evallearn.tools.reports.sample import Sample, first_games
from evallearn.training.health import Health
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.errors import StandardErrors
from evallearn.training.solver.fit import FitSettings, Parameters

_SURVEYED_POSITIONS = 100_000
_CALIBRATION_BINS, _FEWEST_IN_A_BIN = 10, 30


@dataclass(frozen=True)
class Survey:
    games: GameBatch
    figures: dict[str, str]
    problems: list[str]


def latest_batches(source: Source) -> Generator[GameBatch, None, None]:
    """A source's games. A run's latest generation comes first, since its games are the best."""
    folders = sorted({x.parent for x in source.shards}) if isinstance(source, Dataset) else []
    for part in map(Dataset, reversed(folders)) if len(folders) > 1 else [source]:
        yield from part.batches()


def survey(source: Source, jobs: int, positions: int = _SURVEYED_POSITIONS) -> Survey:
    """Take the source's latest games, and see how fit they are to learn from."""
    games = first_games(latest_batches(source), min(positions, _SURVEYED_POSITIONS))
    health = Health()
    list(make_blocks(RowMaker(source.game, (), Labelling("td")), [games], jobs, health))
    figures = {
        "games looked at": f"{len(games):,}",
        "mean length": f"{len(games.moves) / max(len(games), 1):.0f} plies",
        "positions fit to learn from": f"{health.rows / max(games.positions, 1):.0%}",
    }
    if len(results := games.results[np.isfinite(games.results)]):
        figures[f"first player's share ({source.game.side_names[0]})"] = f"{results.mean():.0%}"
    summary = health.summary()
    for name, key, style in (
        ("draws", "draw_share", ".0%"),
        ("duplicate positions", "duplicate_share", ".1%"),
        ("correlation of labels with material", "material_correlation", ".2f"),
    ):
        if summary.get(key) is not None:
            figures[name] = format(summary[key], style)
    return Survey(games, figures, health.problems())


def calibration(sample: Sample) -> dict[str, Floats]:
    """For each kind of label that the games have: each bin's mean prediction and mean label."""
    curves = {}
    for name, labels in ("training label", sample.block.labels), ("game's result", sample.results):
        predicted, known = sample.predictions[np.isfinite(labels)], labels[np.isfinite(labels)]
        bins = np.minimum(predicted * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        counts = np.bincount(bins)
        if (full := counts >= _FEWEST_IN_A_BIN).any():
            sums = np.array([np.bincount(bins, x) for x in (predicted, known)])
            curves[name] = sums[:, full] / counts[full]
    return curves


def some_positions(game: Game, games: Iterable[GameRecord], count: int = 40) -> list[Position]:
    """One position from each of the first `count` games."""
    generator = random.Random(0)
    return [
        game.position(x.start).play_all(x.moves[: generator.randint(0, len(x.moves))])
        for x in itertools.islice(games, count)
    ]


def piece_value_errors(model: Model, block: Block, positions: list[Position]) -> dict[str, float]:
    """The standard error of each piece's value, clustered by game, with other weights fixed."""
    from scipy.sparse import csr_array, hstack

    material = tuple(each for each in model.features if each.textbook is not None)
    sizes = [each.size for each in model.features]
    columns = np.repeat([each in material for each in model.features], sizes).nonzero()[0].tolist()
    labelled = np.flatnonzero(np.isfinite(block.labels))
    if not columns or not len(labelled):
        return {}
    # A column for each piece, whose weight adds to both phases, and one for the score.
    score = csr_array(block.rows.scores(model.weights)[:, None])
    factors = block.rows.factors(model.weights, block.rows.unscaled_scores(model.weights))
    matrix = hstack([block.rows.entries()[:, columns] * factors[:, None], score], format="csr")
    rows = [replace(block, rows=FeatureRows.of(matrix)).take(labelled)]
    free = np.arange(len(columns) + 1) < len(columns)
    added = Parameters(Form(tapered=False), as_pairs(~free * 1.0, len(free)), free)
    errors = StandardErrors.measure(added, rows, FitSettings()).errors[free, 0]
    # Lifting a piece off a model whose weights are 1, 2, 3... tells which column is that piece's.
    numbers = as_pairs(np.arange(1.0, len(columns) + 1), len(columns))
    by_name = piece_values(replace(model, features=material, weights=numbers), positions)
    found = {name: round(number) - 1 for name, number in by_name.items()}
    seen = np.flatnonzero(np.isfinite(errors))
    return {name: float(errors[column]) for name, column in found.items() if column in seen}
