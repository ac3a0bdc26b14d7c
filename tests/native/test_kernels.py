import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import InputError
from evallearn.native import Array, Int8, Pointer, Struct, bits, cache, kernel, sized
from evallearn.native.random import Random, combine

words = st.integers(-(2**63), 2**63 - 1)


def all_operations(a, b):
    total = 0
    for square in bits.squares(a):
        total += square
    return (
        bits.count(a), bits.first(a), bits.last(a), bits.shift_left(a, b), bits.shift_right(a, b),
        bits.multiply(a, b), bits.reverse_bits(a), bits.reverse_bytes(a), bits.divide(a, 7),
        int(bits.several(a)), combine(a, b), total,
    )  # fmt: skip


@kernel
def run_operations(a: int, b: int, out: Pointer[int]) -> None:
    results = all_operations(a, b)
    for index in range(len(results)):
        out[index] = results[index]


@given(words, words)
def test_compiled_bit_operations_equal_their_python_definitions(a, b):
    out = np.zeros(12, np.int64)
    run_operations(a, b, out)
    assert tuple(out.tolist()) == all_operations(a, b)


def test_random_numbers_are_splitmix64():
    generator = Random(state=1234567)
    assert [generator.bits() % 2**64 for _ in range(2)] == [
        6457827717110365317,
        3203168211198807973,
    ]


class Pile(Struct):
    stones: Array[Int8] = sized(3)
    total: int

    def at(self, index):
        return self.stones[index]


@kernel
def read_pile(pile: Pile, index: int) -> int:
    return pile.at(index) + pile.total


def test_python_and_compiled_code_share_a_struct():
    assert read_pile(Pile(stones=[1, -2, 3], total=100), 1) == 98


@pytest.mark.parametrize("index", [3, -1, 2**40])
def test_a_users_bad_index_is_an_error_with_its_line(index):
    with pytest.raises(InputError, match=r"test_kernels.py, line \d+: read_pile"):
        read_pile(Pile(), index)
    assert read_pile(Pile(total=5), 0) == 5


def test_an_array_of_the_wrong_type_never_reaches_compiled_code():
    with pytest.raises(TypeError, match="int64"):
        run_operations(1, 1, np.zeros(12, np.int32))


def test_addresses_cannot_be_pickled():
    with pytest.raises(TypeError, match="cannot leave its process"):
        pickle.dumps(Pile())


def test_the_cache_key_covers_imported_modules(monkeypatch):
    before = cache.source_digest(["evallearn.games.chess.rules"], "cpu")
    read = cache._read_module

    def with_edit(edited):
        def read_edited(module):
            return (b"edited", read(module)[1]) if module == edited else read(module)

        monkeypatch.setattr(cache, "_read_module", read_edited)
        return cache.source_digest(["evallearn.games.chess.rules"], "cpu")

    assert with_edit("games.chess.geometry") != before
    assert with_edit("games.checkers.rules") == before
    assert cache.source_digest(["evallearn.games.chess.rules"], "another cpu") != before


PROGRAM = """
import sys
from evallearn.datasets import GameBatch, GameRecord
from evallearn.datasets.digest import game_hashes
print(game_hashes(GameBatch.of([GameRecord("start", [1, 2], 0.5)]))[0], "numba" in sys.modules)
"""


def run_with_cache(folder):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=os.environ | {"EVALLEARN_CACHE": str(folder)},
        capture_output=True,
        text=True,
        check=True,
    )
    value, compiled = done.stdout.split()
    return value, compiled == "True", done.stderr


@pytest.mark.slow
def test_cold_warm_damaged_and_unwritable_caches_give_one_answer(tmp_path):
    value, compiled, messages = run_with_cache(tmp_path)
    assert compiled and "Compiling" in messages
    assert run_with_cache(tmp_path) == (value, False, "")

    (stored,) = tmp_path.glob("*.bin")
    stored.write_bytes(stored.read_bytes()[:-20] + bytes(20)[:19] + b"x")
    assert run_with_cache(tmp_path)[:2] == (value, True)
    assert run_with_cache(tmp_path) == (value, False, "")

    again, _, messages = run_with_cache(stored / "under a file")
    assert again == value and "cannot write the cache" in messages
