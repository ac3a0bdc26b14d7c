"""Labelled rows in blocks, kept in memory as far as it goes and on disk beyond."""

import pickle
import tempfile
import threading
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
    """Labelled rows. The rows of one game have the same number in `games`, in every block."""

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


@dataclass
class _Slot:
    rows: int
    part: Any = None  # None while it is on disk
    place: tuple[int, int] = (0, 0)  # its offset and size in the file
    block: Block | None = None


class BlockStore(Sequence[Block]):
    """Parts beyond `memory` bytes go to a temporary file, which no crash can leave behind.

    A part is a `Block`, or anything like one that `describe_with` turns into a block on demand.
    One thread appends; then any number may read.
    """

    def __init__(self, memory: float) -> None:
        self._room, self._cache_room, self._lock = memory, 0.0, threading.Lock()
        self._describe: Callable[[Any], Block] = lambda part: part
        self._slots: list[_Slot] = []
        self._file: IO[bytes] | None = None

    @property
    def sizes(self) -> list[int]:
        """Each block's rows."""
        return [slot.rows for slot in self._slots]

    def describe_with(self, describe: Callable[[Any], Block], memory: float) -> None:
        """Make blocks by this function from now on, and keep as many as fit in `memory`."""
        self._describe, self._cache_room = describe, memory
        for slot in self._slots:
            slot.block = None

    def append(self, part: Any) -> None:
        if len(part):
            self._room -= part.nbytes
            self._slots.append(_Slot(len(part), part) if self._room >= 0 else self._spill(part))

    def drop_oldest(self) -> None:
        slot = self._slots.pop(0)
        self._cache_room += 0 if slot.block is None else slot.block.nbytes

    def relabel(self, labels_of: Callable[[int, Labels], Labels]) -> None:
        """Replace each part's labels, given its number and the old ones. NaN removes a row."""
        for number, slot in enumerate(self._slots):
            part = self._part(slot)
            labels = labels_of(number, part.labels)
            if not np.array_equal(labels, part.labels):
                kept = replace(part, labels=labels).take(np.flatnonzero(~np.isnan(labels)))
                self._slots[number] = (
                    self._spill(kept) if slot.part is None else _Slot(len(kept), kept)
                )
        self._slots = [slot for slot in self._slots if slot.rows]

    def _spill(self, part: Any) -> _Slot:
        data = pickle.dumps(part, pickle.HIGHEST_PROTOCOL)
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="evallearn-")  # noqa: SIM115
            offset = self._file.seek(0, 2)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot keep rows in {tempfile.gettempdir()}: {error.strerror}; "
                "allow more memory, or set TMPDIR to a larger disk",
            ) from None
        return _Slot(len(part), None, (offset, len(data)))

    def _part(self, slot: _Slot) -> Any:
        if slot.part is not None:
            return slot.part
        assert self._file is not None
        with self._lock:
            self._file.seek(slot.place[0])
            data = self._file.read(slot.place[1])
        return pickle.loads(data)

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        slot = self._slots[index]
        block = slot.block or self._describe(self._part(slot))
        with self._lock:
            if slot.block is None and block.nbytes <= self._cache_room:
                slot.block, self._cache_room = block, self._cache_room - block.nbytes
        return block

    def close(self) -> None:
        self._slots.clear()
        if self._file is not None:
            self._file.close()


class Selection(Sequence[Block]):
    """Some of the blocks, of which none is fetched until it is asked for."""

    def __init__(self, blocks: Sequence[Block], numbers: Iterable[int]) -> None:
        self._blocks, self._numbers, sizes = blocks, list(numbers), block_sizes(blocks)
        self.sizes = [sizes[number] for number in self._numbers]

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        return self._blocks[self._numbers[index]]


def block_sizes(blocks: Sequence[Block]) -> list[int]:
    return blocks.sizes if isinstance(blocks, BlockStore | Selection) else list(map(len, blocks))


def row_count(blocks: Sequence[Block]) -> int:
    return sum(block_sizes(blocks))


def term_count(blocks: Sequence[Block]) -> float:
    """About how many terms the rows have in all, judged by the last block."""
    last = blocks[len(blocks) - 1] if len(blocks) else None
    return row_count(blocks) * len(last.rows.indices) / len(last) if last else 0


def sample_of(blocks: Sequence[Block], terms: float) -> Sequence[Block]:
    """Evenly spaced blocks with about this many terms, or all of them if they have fewer."""
    count = max(round(len(blocks) * terms / max(term_count(blocks), terms)), min(len(blocks), 1))
    return Selection(blocks, ((2 * n + 1) * len(blocks) // (2 * count) for n in range(count)))


class Split:
    """The rows to fit, and those held out."""

    def __init__(self, memory: float, holdout: float) -> None:
        spare = memory * holdout / 2
        self.fitted, self.held_out = BlockStore(memory - spare), BlockStore(spare)

    def fill(self, pairs: Iterable[tuple[Any, Any]], progress: bool) -> None:
        with progress_bar(progress, None, "row", "read", unit_scale=True) as bar:
            for fitted, held_out in pairs:
                self.fitted.append(fitted)
                self.held_out.append(held_out)
                bar.update(len(fitted) + len(held_out))

    def close(self) -> None:
        self.fitted.close()
        self.held_out.close()
