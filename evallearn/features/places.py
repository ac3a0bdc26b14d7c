"""The places of any game's board: the numbers in it that vary in random games."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evallearn.features.samples import sample_boards
from evallearn.games import Board, Game
from evallearn.games.game import Part

MOST_PLACES = 512

_MOST_VALUES = 32  # that tables tell apart; any beyond count as the nearest
_WIDEST_COUNT = 255  # a field with a wider range is taken for a set of bits
_MOST_FLIPPED_BITS = 12  # by a typical move; with more, the field is a hash


@dataclass(frozen=True)
class Place:
    """Some bits of the board. Its value is their number less `low`, kept below `count`."""

    name: str
    first_bit: int
    width: int
    is_signed: bool
    low: int = 0
    count: int = 0
    usual: int = 0  # the commonest value, which has no weight
    values: tuple[str, ...] = ()  # their names; none if it is an amount
    spot: tuple[int, int] | None = None

    def numbers(self, boards: NDArray[np.uint8]) -> NDArray[np.int64]:
        word, bit = divmod(self.first_bit, 64)
        found = boards.view(np.int64)[:, word] << 64 - bit - self.width >> 64 - self.width
        return np.asarray(found if self.is_signed else found & (1 << self.width) - 1)

    def value_name(self, value: int) -> str:
        return self.values[self.low + value] if self.values else str(self.low + value)


def _fields(game: Game, boards: NDArray[np.uint8]) -> Iterator[Place]:
    """Each whole number of the game's own, or each bit of one that is a set."""
    for name, field in game.board_type.fields.items():
        kind, shape = field.shape.element, (field.shape.length, *field.shape.inner)
        is_own = Board.itemsize <= field.offset < game._scratch_offset
        if not (is_own and isinstance(kind, np.dtype) and kind.kind in "iu"):
            continue
        indices = itertools.product(*map(range, shape)) if field.shape.is_indexed else [()]
        for number, index in enumerate(indices):
            label = name + f"[{','.join(map(str, index))}]" * bool(index)
            first_bit = 8 * (field.offset + number * kind.itemsize)
            place = Place(label, first_bit, 8 * kind.itemsize, kind.kind == "i")
            numbers = place.numbers(boards)
            if int(numbers.max()) - int(numbers.min()) <= _WIDEST_COUNT:
                yield replace(place, spot=(index[0], index[1]) if len(index) == 2 else None)
                continue
            flips = np.bitwise_count((numbers[1:] ^ numbers[:-1]).view(np.uint64))
            if np.median(flips[flips > 0]) <= _MOST_FLIPPED_BITS:
                for bit in range(place.width):
                    yield Place(f"{label} bit {bit}", first_bit + bit, 1, False)


def _part(game: Game, number: int, part: Part) -> Place:
    first_bit = 8 * game.board_type.fields["entries"].offset + 32 * number
    return Place(part.name, first_bit, 32, True, values=part.values, spot=part.spot)


def places_of(game: Game) -> list[Place]:
    """The cells of the first grid come first, and have one range of values."""
    boards = sample_boards(game)
    parts = [_part(game, number, each) for number, each in enumerate(game.parts)]
    found = list(_fields(game, boards)) if game.is_compiled else parts
    seen = {each: x for each in found if np.ptp(x := each.numbers(boards)) > 0}
    grid: dict[tuple[int, int], Place] = {}
    for each in seen:
        if each.spot in grid:
            break
        if each.spot is not None:
            grid[each.spot] = each
    on_grid = np.concatenate([[], *(seen[each] for each in grid.values())]).astype(np.int64)
    others = [each for each in seen if each.spot is None or grid.get(each.spot) != each]
    cells = [_ranged(each, on_grid) for each in grid.values()]
    return [*cells, *(replace(_ranged(x, seen[x]), spot=None) for x in others)][:MOST_PLACES]


def _ranged(place: Place, numbers: NDArray[np.int64]) -> Place:
    low = int(numbers.min())
    if not place.values:
        low = max(low, int(np.median(numbers)) - _MOST_VALUES // 2)
    count = min(int(numbers.max()) - low + 1, len(place.values[low:]) or _MOST_VALUES)
    usual = int(np.bincount(np.clip(numbers - low, 0, count - 1)).argmax())
    return replace(place, low=low, count=count, usual=usual)
