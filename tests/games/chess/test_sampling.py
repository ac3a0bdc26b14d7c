from collections import Counter

import chess
from scipy.stats import chisquare

from evallearn import get_game
from evallearn.games.chess.sampling import DECLINED, sample_move
from evallearn.native.random import Random
from tests.support import random_game

PINS_AND_PROMOTIONS = "1n2k1n1/P6P/8/b7/4r3/8/3BQ1P1/4K3 w - - 0 1"


def test_it_draws_every_legal_move_equally_often():
    awkward, random = get_game("chess").position(PINS_AND_PROMOTIONS), Random()
    positions = [awkward, awkward.mirror(), *random_game("chess", 0, 300)[::10]]
    sampled = 0
    for position in positions:
        board, legal = position.board, list(chess.Board(str(position)).legal_moves)
        drawn = Counter(sample_move(board, random) for _ in range(30 * len(legal)))
        del drawn[DECLINED]
        if drawn:
            assert set(map(position.move_text, drawn)) == {move.uci() for move in legal}
            assert len(drawn) == 1 or chisquare(list(drawn.values())).pvalue > 1e-4
            sampled += 1
    assert sampled > 0.7 * len(positions)
