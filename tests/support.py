"""Helpers that tests of several packages share."""

import random
import shutil
from dataclasses import replace

import numpy as np

from evallearn import Model, get_game
from tests.conftest import missing


def random_game(game, seed, plies=200):
    """Every position of one random game."""
    generator, line = random.Random(seed), [get_game(game).position()]
    while len(line) <= plies and not line[-1].is_over():
        line.append(line[-1].play(generator.choice(sorted(line[-1].legal_moves()))))
    return line


def random_model(game, features, seed, spread=20):
    model = Model.zeros(game, features)
    return replace(
        model, weights=np.random.default_rng(seed).normal(0, spread, model.weights.shape)
    )


def program(name):
    """The path of an installed program. Without it the test is skipped, or fails under CI."""
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    if path is None:
        missing(f"{name} is not installed")
    return path
