"""What a game supplies so that a binary format of training data can be read, or written."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evallearn.games.game import Game


@dataclass(frozen=True)
class Unpacked:
    """The whole records at the start of some bytes, as games. Labels are the first player's."""

    used: int  # bytes; where there is damage, those before the damaged record
    damage: str  # what is wrong with the next record, if anything
    other_variants: list[tuple[int, str]]  # the offset and the variant of each record passed over
    starts: list[str]
    offsets: NDArray[np.int64]  # of each game's moves, and then their total
    moves: NDArray[np.uint32]
    scores: NDArray[np.int16]  # of each position, on the format's scale; -32768 for none
    results: NDArray[np.float32]


@dataclass(frozen=True)
class LabelledBoards:
    """Positions to write, with the first player's labels."""

    boards: NDArray[np.uint8]
    moves: NDArray[np.uint32]  # played from each
    follows: NDArray[np.uint8]  # 1 where a position came from the one before it, by that one's move
    scores: NDArray[np.int16]
    results: NDArray[np.uint8]  # 0, 1 or 2 for a loss, a draw or a win


class PackedFormat:
    """A binary format of labelled positions or games. `Notation.packed_formats` names each."""

    suffixes: ClassVar[tuple[str, ...]]
    magic: ClassVar[bytes] = b""  # that every file starts with
    has_moves: ClassVar[bool] = False
    is_for_mover: ClassVar[bool] = False  # or else it stores the first player's labels
    has_placeholders: ClassVar[bool] = False  # a score of 0 may stand for none
    is_writable: ClassVar[bool] = False

    def __init__(self, game: Game) -> None:
        self.game = game

    def unpack(self, data: bytes) -> Unpacked:
        """Read whole records from the start of `data`: at least one, if it has one."""
        raise NotImplementedError

    def pack(self, positions: LabelledBoards) -> tuple[bytes, int]:
        """The bytes of those positions that the format can hold, and how many they are."""
        raise NotImplementedError
