"""Labelled rows in blocks, kept in memory as far as it goes and on disk beyond."""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.rows import FeatureRows
from evallearn.progress import progress_bar

Labels = NDArray[np.float32]


@dataclass(frozen=True)
class Block:
    """Labelled rows of whole games. The rows of one game are adjacent, and share a number."""

    rows: FeatureRows
    labels: Labels
    games: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.labels.nbytes + self.games.nbytes

    def take(self, chosen: NDArray[np.intp]) -> "Block":
        """A copy of the rows with these numbers."""
        return Block(self.rows.take(chosen), self.labels[chosen], self.games[chosen])


@dataclass(frozen=True)
class _Spilled:
    """Where a block lies in the file: each array's stored type, true type and length."""

    offset: int
    size: int
    arrays: dict[str, tuple[np.dtype[Any], np.dtype[Any], int]]
    no_rows: FeatureRows  # keeps what is not in the arrays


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

    def relabel(self, labels_of: Callable[[int, Labels], Labels]) -> None:
        """Replace each block's labels, given its number and the old ones. NaN removes a row."""
        for number, stored in enumerate(self._blocks):
            block = self[number]
            labels = labels_of(number, block.labels)
            if not np.array_equal(labels, block.labels):
                kept = Block(block.rows, labels, block.games).take(
                    np.flatnonzero(~np.isnan(labels))
                )
                self.rows -= len(block) - len(kept)
                is_spilled = isinstance(stored, _Spilled) and len(kept) > 0
                self._blocks[number] = self._spill(kept) if is_spilled else kept
        self._blocks = [x for x in self._blocks if isinstance(x, _Spilled) or len(x)]

    def _spill(self, block: Block) -> _Spilled:
        rows, offset = block.rows, self.spilled_bytes
        arrays = rows.arrays() | {"labels": block.labels, "games": block.games}
        narrowed = {name: _narrowest(array) for name, array in arrays.items()}
        size = sum(array.nbytes for array in narrowed.values())
        padding = -size % mmap.ALLOCATIONGRANULARITY
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="evallearn-")  # noqa: SIM115
            self._file.writelines([*(array.data for array in narrowed.values()), bytes(padding)])
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot keep rows in {tempfile.gettempdir()}: {error.strerror}; "
                "allow more memory, or set TMPDIR to a larger disk",
            ) from None
        self.spilled_bytes += size + padding
        kinds = {name: (narrowed[name].dtype, x.dtype, len(x)) for name, x in arrays.items()}
        return _Spilled(offset, size, kinds, rows.take(np.arange(0)))

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, index: Any) -> Any:
        found = self._blocks[index]
        if not isinstance(found, _Spilled):
            return found
        assert self._file is not None
        arrays: dict[str, Any] = {}
        place = 0
        with mmap.mmap(
            self._file.fileno(), found.size, access=mmap.ACCESS_READ, offset=found.offset
        ) as data:
            for name, (stored, true, length) in found.arrays.items():
                arrays[name] = np.frombuffer(data, stored, length, place).astype(true)
                place += length * stored.itemsize
        labels, games = arrays.pop("labels"), arrays.pop("games")
        return Block(replace(found.no_rows, **arrays), labels, games)

    def close(self) -> None:
        self._blocks.clear()
        if self._file is not None:
            self._file.close()


class Split:
    """The rows to fit, and those held out, which are read once and get less of the memory."""

    def __init__(self, memory: float, holdout: float, shared_numbers: bool = False) -> None:
        """With `shared_numbers`, a game's number holds across blocks."""
        spare, self.shared_numbers = memory * holdout / 2, shared_numbers
        self.fitted, self.held_out = BlockStore(memory - spare), BlockStore(spare)

    def fill(self, pairs: Iterable[tuple[Block, Block]], progress: bool) -> None:
        with progress_bar(progress, None, "row", "read", unit_scale=True) as bar:
            for fitted, held_out in pairs:
                self.fitted.append(fitted)
                self.held_out.append(held_out)
                bar.update(len(fitted) + len(held_out))

    def close(self) -> None:
        self.fitted.close()
        self.held_out.close()
