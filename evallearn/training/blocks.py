"""Labelled rows in blocks, kept in memory as far as it goes and on disk beyond."""

import mmap
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.matrix import FeatureRows


@dataclass(frozen=True)
class Block:
    """Labelled rows of whole games. The rows of one game are adjacent, and share a number."""

    rows: FeatureRows
    labels: NDArray[np.float32]
    games: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.labels.nbytes + self.games.nbytes

    def take(self, chosen: NDArray[np.intp]) -> "Block":
        """A copy of the rows with these numbers."""
        rows = self.rows
        lengths = rows.starts[chosen + 1] - rows.starts[chosen]
        starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        terms = np.repeat(rows.starts[chosen] - starts[:-1], lengths) + np.arange(starts[-1])
        taken = FeatureRows(
            starts, rows.indices[terms], rows.values[terms], rows.phases[chosen], rows.width
        )
        return Block(taken, self.labels[chosen], self.games[chosen])


@dataclass(frozen=True)
class _Spilled:
    """Where a block lies in the file: each array's stored type, true type and length."""

    offset: int
    size: int
    arrays: list[tuple[np.dtype[Any], np.dtype[Any], int]]
    width: int


def _narrowest(array: NDArray[Any]) -> NDArray[Any]:
    """Most values are small whole numbers and most indices fit 16 bits: 3 bytes a term, not 8."""
    for kind in (np.int8, np.uint16):
        limits = np.iinfo(kind)
        if limits.min <= array.min(initial=0) and array.max(initial=0) <= limits.max:
            narrow = array.astype(kind)
            if array.dtype.kind == "i" or np.array_equal(narrow, array):
                return narrow
    return array


class EveryNth(Sequence[Block]):
    """A sample of blocks that fetches none until it is asked for."""

    def __init__(self, blocks: Sequence[Block], every: int) -> None:
        self._blocks, self._numbers = blocks, range(every // 2, len(blocks), every)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        return self._blocks[self._numbers[index]]


class BlockStore(Sequence[Block]):
    """Blocks beyond `memory` bytes go to a temporary file, which no crash can leave behind.

    One thread appends; then any number may read.
    """

    def __init__(self, memory: float) -> None:
        self._room = memory
        self._blocks: list[Block | _Spilled] = []
        self._file: IO[bytes] | None = None
        self.rows = self.spilled_bytes = 0

    def append(self, block: Block) -> None:
        if len(block):
            self.rows += len(block)
            self._room -= block.nbytes
            self._blocks.append(block if self._room >= 0 else self._spill(block))

    def _spill(self, block: Block) -> _Spilled:
        rows, offset = block.rows, self.spilled_bytes
        arrays: list[NDArray[Any]] = [rows.starts, rows.indices, rows.values, rows.phases]
        arrays += [block.labels, block.games]
        narrowed = [_narrowest(array) for array in arrays]
        size = sum(array.nbytes for array in narrowed)
        padding = -size % mmap.ALLOCATIONGRANULARITY
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="evallearn-")  # noqa: SIM115
            self._file.writelines([*(array.data for array in narrowed), bytes(padding)])
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot keep rows in {tempfile.gettempdir()}: {error.strerror}; "
                "allow more memory, or set TMPDIR to a larger disk",
            ) from None
        self.spilled_bytes += size + padding
        kinds = [(x.dtype, y.dtype, len(y)) for x, y in zip(narrowed, arrays, strict=True)]
        return _Spilled(offset, size, kinds, rows.width)

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, index: Any) -> Any:
        found = self._blocks[index]
        if not isinstance(found, _Spilled):
            return found
        assert self._file is not None
        arrays, place = [], 0
        with mmap.mmap(
            self._file.fileno(), found.size, access=mmap.ACCESS_READ, offset=found.offset
        ) as data:
            for stored, true, length in found.arrays:
                arrays.append(np.frombuffer(data, stored, length, place).astype(true))
                place += length * stored.itemsize
        starts, indices, values, phases, labels, games = arrays
        return Block(FeatureRows(starts, indices, values, phases, found.width), labels, games)

    def close(self) -> None:
        self._blocks.clear()
        if self._file is not None:
            self._file.close()
