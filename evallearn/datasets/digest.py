"""A fingerprint of games that ignores their order and their sharding."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets.batch import GameBatch
from evallearn.native import Pointer, UInt32, kernel
from evallearn.native.random import combine, scramble

_RESULT_STEPS = 1 << 20


@kernel
def _absorb(
    hashes: Pointer[int], total: int, offsets: Pointer[int], items: Pointer[UInt32]
) -> None:
    for game in range(total):
        state = combine(hashes[game], offsets[game + 1] - offsets[game])
        for index in range(offsets[game], offsets[game + 1]):
            state = scramble(state + items[index])
        hashes[game] = state


def game_hashes(batch: GameBatch) -> NDArray[np.int64]:
    """A 64-bit hash of each game's start, moves and result."""
    hashes = np.rint(np.nan_to_num(batch.results, nan=-1) * _RESULT_STEPS).astype(np.int64)
    characters = np.frombuffer("".join(batch.starts).encode("utf-32-le"), np.uint32)
    text_offsets = np.cumsum([0, *map(len, batch.starts)], dtype=np.int64)
    _absorb(hashes, len(batch), text_offsets, characters)
    _absorb(hashes, len(batch), batch.offsets, batch.moves)
    return hashes


class Digest:
    """Sums of the games' hashes and of their squares. It detects accidents, not forgery."""

    def __init__(self) -> None:
        self._sums = np.zeros(3, np.uint64)

    def add(self, batch: GameBatch) -> None:
        hashes = game_hashes(batch).view(np.uint64)
        self._sums += np.array([len(batch), hashes.sum(), (hashes * hashes).sum()], np.uint64)

    def __str__(self) -> str:
        return hashlib.sha256(self._sums.astype("<u8").tobytes()).hexdigest()[:32]
