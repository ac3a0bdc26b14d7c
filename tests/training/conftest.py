import functools

import pytest

from evallearn import Dataset, Limit, self_play
from tests.support import random_game


@pytest.fixture(scope="session")
def positions():
    """Text of the positions of some random games."""

    @functools.cache
    def of(game):
        return [str(each) for seed in range(30) for each in random_game(game, seed, 120)]

    return of


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """A small dataset of self-play."""

    @functools.cache
    def of(game):
        folder = tmp_path_factory.mktemp(game) / "games"
        self_play(game, 200, folder, player="material", limit=Limit(depth=1), jobs=1)
        return Dataset(folder)

    return of
