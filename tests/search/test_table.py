"""The transposition table, against a dictionary."""

import random

import numpy as np
import pytest

from evallearn import get_game
from evallearn.native import Pointer, kernel
from evallearn.native.primitives import local
from evallearn.search.table import (
    EXACT,
    NO_MOVE,
    NOT_EVALUATED,
    Entry,
    TranspositionTable,
    new_table,
)
from tests.support import random_game

_RANDOM = [random.Random(seed).getrandbits(63) for seed in range(200)]
KEYS = {
    "small numbers": range(400),
    "high bits": [number << 54 for number in range(400)],
    "complements": _RANDOM + [~key for key in _RANDOM],
}


@kernel
def store(table: TranspositionTable, key: int, score: int, depth: int) -> None:
    table.store(key, NO_MOVE, score, depth, EXACT, 0)
    table.bucket(key, depth).keep_evaluation(key, -score)


@kernel
def look_up(table: TranspositionTable, key: int, found: Pointer[int]) -> None:
    entry = table.read(key, 3, local(Entry))
    found[0] = entry.score if entry.bound_for(key) else NOT_EVALUATED
    found[1] = table.bucket(key, 3).evaluation(key)


def scores(table, key):
    found = np.zeros(2, np.int64)
    look_up(table, key, found)
    return [None if x == NOT_EVALUATED else x for x in found.tolist()]


@pytest.mark.parametrize("shared_depth", [0, 2])
@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_each_key_reads_back_its_own_scores(keys, shared_depth):
    table = new_table(1 << 22)
    table.shared_depth = shared_depth
    for score, key in enumerate(keys):
        assert scores(table, key) == [None, None]
        store(table, key, score, 3)
    searched, static = zip(*(scores(table, key) for key in keys), strict=True)
    assert searched == tuple(range(len(keys)))
    assert all(found in (-score, None) for score, found in enumerate(static))
    assert static.count(None) < 4


def test_a_deep_entry_outlasts_shallow_ones_until_it_is_old():
    table = new_table(32)  # one bucket
    store(table, 0, 77, 12)
    for key in range(1, 20):
        store(table, key, 0, 1)
    assert scores(table, 0)[0] == 77
    for key in range(20, 25):
        table.begin_search()
        store(table, key, 0, 1)
        store(table, -key, 0, 1)
    assert scores(table, 0)[0] is None


def test_chess_guesses_the_next_key_of_every_ordinary_move():
    chess, guessed = get_game("chess"), 0
    for position in random_game("chess", 0, 120)[::5]:
        for move in position.legal_moves():
            child = position.play(move)
            if move >> 12 == 0 and str(child).split()[2:4] == str(position).split()[2:4]:
                assert chess.next_key(position.board, move) == child.board.key
                guessed += 1
    assert guessed > 300
