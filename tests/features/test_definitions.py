"""docs/features.md defines every built-in feature, exactly enough to port it."""

import chess
import numpy as np
import pytest

from evallearn import get_game, list_features
from evallearn.features.matrix import extract_rows
from tests.conftest import ROOT
from tests.features.chess_port import Port
from tests.support import random_game

ENDINGS = [
    "7k/8/8/7P/8/8/4B3/4K3 w - - 0 1",
    "8/8/2k5/8/8/1bn5/8/6K1 w - - 0 1",
    "8/2k5/8/8/8/1BN5/8/6K1 b - - 0 1",
    "8/3b1k2/5p2/8/5PP1/4B3/8/6K1 w - - 0 1",
    "r7/3b1k2/8/8/5P2/4B3/8/1R4K1 w - - 0 1",
    "r7/5k2/8/8/5P2/8/8/1R4K1 w - - 0 1",
    "q7/5k2/8/8/5P2/8/8/1Q4K1 w - - 0 1",
    "n7/5k2/8/8/8/8/8/1R4K1 w - - 0 1",
    "8/5k2/p7/8/8/8/8/1NN3K1 w - - 0 1",
    "rn6/3b1k2/8/8/5P2/4B3/8/1R4K1 w - - 0 1",
    "rn6/3b1k2/8/8/5P2/4B3/8/6K1 w - - 0 1",
    "r7/5k2/8/8/8/4B3/8/1R4K1 w - - 0 1",
    "8/3b1k2/8/8/P4P2/4B3/8/6K1 w - - 0 1",
    "8/1k6/p7/8/PP6/8/8/6K1 w - - 0 1",
]


@pytest.mark.parametrize("game", ["chess", "checkers", "backgammon", "tictactoe", "nim"])
def test_every_built_in_feature_is_defined(game):
    page = (ROOT / "docs" / "features.md").read_text(encoding="utf-8")
    names = [each.name for each in list_features(game) if each.is_built_in]
    assert [x for x in names if f"`{x}`" not in page and f"`{x}[" not in page] == []


@pytest.mark.slow
def test_a_port_of_the_chess_definitions_gives_the_same_counts():
    fens = ENDINGS + [str(x) for seed in range(10) for x in random_game("chess", seed, 300)[3::11]]
    ports = [(Port(board), Port(board.mirror())) for board in map(chess.Board, fens)]
    game = get_game("chess")
    for feature in (each for each in list_features(game) if each.is_built_in and not each.pair):
        counts = np.zeros((len(fens), 2, *feature.shape))
        for row, sides in enumerate(ports):
            for side, port in enumerate(sides):
                for *index, count in getattr(port, feature.name)():
                    counts[(row, side, *map(int, index))] += count
        rows = extract_rows(game, [feature], game.read_many(fens))
        ours = (rows.scaling_rows() if feature.scales else rows).entries().toarray()
        is_short_scale = feature.scales and len(feature.shape) == 1
        assert ours.any(axis=0).all() if is_short_scale else ours.any(), feature.name
        theirs = counts if feature.scales else counts[:, 0] - counts[:, 1]
        np.testing.assert_array_equal(theirs.reshape(ours.shape), ours, feature.name)
