"""Counting distinct positions in bounded memory."""

import numpy as np
from numpy.typing import NDArray

_CAPACITY = 1 << 22
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # a game's keys need not be uniform


class UniqueCounter:
    """Exact up to 4 million keys. Beyond that it keeps a known fraction of them, chosen by hash."""

    def __init__(self) -> None:
        self._kept = [np.zeros(0, np.uint64)]
        self._size = 0
        self._halvings = 0

    def add(self, keys: NDArray[np.int64]) -> None:
        self._kept.append(self._sample(keys.view(np.uint64) * _SPREAD))
        self._size += len(self._kept[-1])
        if self._size > 2 * _CAPACITY:
            self._compact()

    def _sample(self, hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
        return hashes[hashes <= np.uint64((1 << 64 - self._halvings) - 1)]

    def _compact(self) -> None:
        hashes = np.sort(np.concatenate(self._kept))
        hashes = np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))
        while len(hashes) > _CAPACITY:
            self._halvings += 1
            hashes = self._sample(hashes)
        self._kept, self._size = [hashes], len(hashes)

    def count(self) -> int:
        self._compact()
        return self._size << self._halvings
