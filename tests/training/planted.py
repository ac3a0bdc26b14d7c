"""Data whose true weights are known."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from evallearn import Dataset, Model, get_game
from evallearn.datasets import GameBatch
from evallearn.datasets.shards import write_shard
from evallearn.execution import Execution
from evallearn.features.form import SCALE
from evallearn.features.matrix import extract_rows
from evallearn.outputs.folder import output_folder
from evallearn.training.solver.blocks import Block


def store(folder, game, records):
    with output_folder(folder, "dataset", {"game": game}, Execution()):
        if records:
            write_shard(folder, 0, GameBatch.of(records))
    return Dataset(folder)


def predicted(scores):
    logits = np.asarray(scores) / SCALE
    return 1 / (1 + np.exp(-logits))


def planted_model(game, features, seed, spread):
    model = Model.zeros(game, features)
    weights = np.random.default_rng(seed).normal(0, spread, model.weights.shape)
    return replace(model, weights=weights)


def planted_blocks(model, texts, size=500):
    """Rows whose labels are exactly what the model predicts."""
    blocks = []
    for first in range(0, len(texts), size):
        boards = get_game(model.game).read_many(texts[first : first + size])
        rows = extract_rows(model.game, model.features, boards)
        labels = predicted(rows.matrix() @ model.form.used(model.weights).ravel())
        blocks.append(
            Block(rows, labels.astype(np.float32), first + np.arange(len(rows), dtype=np.int32))
        )
    return blocks


def engine_data(seed, rows=3000, columns=5):
    """Small whole coefficients, phases from 0 to 24, weights and their exact labels."""
    generator = np.random.default_rng(seed)
    matrix = generator.integers(-2, 3, (rows, columns))
    phases, weights = generator.integers(0, 25, rows), generator.normal(0, 60, (columns, 2))
    opening, endgame = (matrix @ weights).T
    labels = predicted((opening * phases + endgame * (24 - phases)) / 24)
    return sparse.csr_array(matrix), phases, weights, labels
