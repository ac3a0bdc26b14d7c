"""Merging the copies of a labelled position into one row, which gets the mean of their labels.

The keys wait in a temporary file, sorted within each block. One range of keys is then read from
all the blocks at a time, so the merge is exact and its memory is bounded.
"""

import itertools
import tempfile
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.training.labelled_rows import LabelledGames
from evallearn.training.solver.blocks import BlockStore, Labels, row_count

_RECORD = np.dtype([("hash", "u8"), ("label", "f4"), ("copies", "i4"), ("row", "i4")])
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # a game's keys need not be uniform
_RANGES = 1024
_RANGE_STARTS = np.arange(_RANGES, dtype=np.uint64) * np.uint64(2**64 // _RANGES)
_RECORDS_AT_A_TIME = 1 << 19


@dataclass(frozen=True)
class _Run:
    """One block's records in the file."""

    first: int
    cuts: NDArray[np.int32]  # where each range of hashes starts, and then the end
    lone: NDArray[np.uint8]  # a bit for each row


class DuplicateMerger:
    """Show it each block that goes into a store, in order; then call `merge` with that store."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(1 << 23, prefix="evallearn-")  # noqa: SIM115
        self._runs: list[_Run | None] = []
        self._records = 0

    def add(self, block: LabelledGames) -> None:
        if not len(block):  # a store keeps no empty block
            return
        lone = block.keys != 0
        if not lone.any():
            self._runs.append(None)
            return
        hashes, firsts, owners, copies = np.unique(
            block.keys[lone].view(np.uint64) * _SPREAD,
            return_index=True, return_inverse=True, return_counts=True,
        )  # fmt: skip
        records = np.zeros(len(hashes), _RECORD)
        records["hash"], records["copies"] = hashes, copies
        records["row"] = lone.nonzero()[0][firsts]
        records["label"] = np.bincount(owners, block.labels[lone]) / copies
        cuts = np.append(np.searchsorted(hashes, _RANGE_STARTS), len(hashes)).astype(np.int32)
        self._runs.append(_Run(self._records, cuts, np.packbits(lone)))
        self._write(self._records, records)
        self._records += len(records)

    def _write(self, first: int, records: NDArray[np.void]) -> None:
        self._file.seek(first * _RECORD.itemsize)
        self._file.write(records.tobytes())

    def _read(self, run: _Run, low: int, high: int) -> NDArray[np.void]:
        self._file.seek((run.first + int(run.cuts[low])) * _RECORD.itemsize)
        size = int(run.cuts[high] - run.cuts[low]) * _RECORD.itemsize
        return np.frombuffer(self._file.read(size), _RECORD)

    def _merge_range(self, runs: list[_Run], low: int, high: int) -> None:
        """Give the first record of each hash the mean label, and the later ones NaN."""
        parts = [self._read(run, low, high) for run in runs]
        records = np.concatenate(parts)
        _, firsts, owners = np.unique(records["hash"], return_index=True, return_inverse=True)
        copies = records["copies"].astype(np.float64)
        means = np.bincount(owners, records["label"] * copies) / np.bincount(owners, copies)
        records["label"] = np.nan
        records["label"][firsts] = means
        ends = np.cumsum([len(part) for part in parts])
        for run, part in zip(runs, np.split(records, ends[:-1]), strict=True):
            self._write(run.first + int(run.cuts[low]), part)

    def merge(self, store: BlockStore) -> int:
        """Leave one row of each labelled position in the store. Returns how many were removed."""
        runs, before = [run for run in self._runs if run is not None], row_count(store)
        if not self._records:
            return 0
        step = max(_RANGES * _RECORDS_AT_A_TIME // self._records, 1)
        for low, high in itertools.pairwise([*range(0, _RANGES, step), _RANGES]):
            self._merge_range(runs, low, high)
        store.relabel(self._labels)
        return before - row_count(store)

    def _labels(self, number: int, labels: Labels) -> Labels:
        run = self._runs[number]
        if run is None:
            return labels
        records, merged = self._read(run, 0, _RANGES), labels.copy()
        merged[np.unpackbits(run.lone, count=len(labels)).astype(bool)] = np.nan
        merged[records["row"]] = records["label"]
        return merged

    def close(self) -> None:
        self._file.close()
