"""Reading a game's sets and cells from many boards, into the columns that the searches scan."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evallearn.features.samples import position_in, sample_boards
from evallearn.features.square_sets import SquareSet
from evallearn.features.vocabulary import list_sets
from evallearn.games import Board, Game
from evallearn.games.blame import (
    UserCodeError,
    compile_or_blame,
    error_in_play,
    place_of,
    run_plainly,
)
from evallearn.native import Kernel, Pointer, Struct, kernel
from evallearn.native.bits import signed
from evallearn.native.kernels import Fault
from evallearn.native.primitives import call, shifted
from evallearn.tools.discovery.terms import MOST_FACTORS, Factor

Boards = NDArray[np.uint8]
Words = NDArray[np.int64]

_REHEARSED_EVERY, _MIRRORED_EVERY = 401, 61  # of the sample's positions


class _Reader(Struct):
    address: int
    side: int
    cell: int


@kernel
def _read(
    readers: Pointer[_Reader],
    reader_count: int,
    prepare_address: int,
    boards: Board,
    offsets: Pointer[int],
    rows: int,
    columns: Pointer[int],
) -> None:
    for row in range(rows):
        board = shifted(boards, offsets[row])
        if prepare_address:
            call(prepare_address, board)
        for index in range(reader_count):
            reader = readers[index]
            columns[index * rows + row] = call(reader.address, board, reader.side, reader.cell)


def read_columns(
    readers: Sequence[tuple[Kernel[int], int, int]],
    prepare: Kernel[int] | None,
    boards: Boards,
    chosen: Words | None = None,
) -> Words:
    """A line for each kernel with its side and cell, with its answer for each chosen board."""
    offsets = (np.arange(len(boards)) if chosen is None else chosen) * boards.shape[1]
    calls = np.array([(each.address, side, cell) for each, side, cell in readers], np.int64)
    columns = np.empty((len(readers), len(offsets)), np.int64)
    address = prepare.address if prepare else 0
    _read(calls, len(readers), address, boards, offsets, len(offsets), columns)
    return columns


class SetColumns:
    """A game's sets, vetted and numbered. Set `k` has the lines `2k` and `2k + 1`, one a side.

    A factor's code is its line for the first player, times two, plus one if it is negated.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.sets = {each.name: each for each in list_sets(game)}
        self._numbers = {name: number for number, name in enumerate(self.sets)}
        for each in self.sets.values():
            if not each.is_built_in:
                _compile_users_set(each)
        self.sample = self.read(sample_boards(game))
        self._require_mirror_symmetry()
        pairs = zip(self.sets, self.sample[::2], self.sample[1::2], strict=True)
        self.one_sided = {name for name, first, second in pairs if np.array_equal(first, second)}
        self.fixed = {
            x for x, line in zip(self.sets, self.sample[::2], strict=True) if np.ptp(line) == 0
        }

    def read(self, boards: Boards, chosen: Words | None = None) -> Words:
        readers = [(each.kernel, side, 0) for each in self.sets.values() for side in range(2)]
        return read_columns(readers, self.game.kernels.get("prepare"), boards, chosen)

    def factors(self) -> list[Factor]:
        """Every factor, less those that are the same as an earlier one in all of the sample."""
        distinct: dict[bytes, Factor] = {}
        for is_enemy in (False, True):
            for name, number in self._numbers.items():
                lines = self.sample[[2 * number + is_enemy, 2 * number + (not is_enemy)]]
                distinct.setdefault(lines.tobytes(), Factor(name, is_enemy))
        return [x._replace(is_negated=no) for no in (False, True) for x in distinct.values()]

    def code(self, factor: Factor) -> int:
        return 4 * self._numbers[factor.name] + 2 * factor.is_enemy + factor.is_negated

    def codes(self, intersections: Sequence[Sequence[Factor]]) -> Words:
        """A line for each intersection: its factors' codes, and then -1."""
        codes = np.full((len(intersections), MOST_FACTORS + 1), -1, np.int64)
        for line, factors in zip(codes, intersections, strict=True):
            line[: len(factors)] = [self.code(each) for each in factors]
        return codes

    def squares(self, columns: Words, factors: Sequence[Factor], side: int) -> Words:
        """The intersection for one side, in each position."""
        found = np.full(columns.shape[1], -1, np.int64)
        for code in map(self.code, factors):
            found &= columns[code >> 1 ^ side] ^ -(code & 1)
        return found

    def _require_mirror_symmetry(self) -> None:
        """A set that ignores the colour mirror would give features that fail their vetting."""
        game, boards = self.game, sample_boards(self.game)
        users = [each for each in self.sets.values() if not each.is_built_in]
        chosen = np.arange(0, len(boards), _MIRRORED_EVERY)
        positions = [position_in(game, boards, index) for index in chosen.tolist()] if users else []
        mirrored = [game.mirror(each.board) for each in positions]
        if not mirrored or None in mirrored:
            return
        first = self.sample[:, chosen]
        second = self.read(game.read_many(list(map(str, mirrored))))[np.arange(len(first)) ^ 1]
        for number, each in enumerate(self.sets.values()):
            if each in users:
                known = slice(2 * number + 2)
                one, other = (
                    np.bitwise_count((x[known] & x[2 * number]).view(np.uint64))
                    for x in (first, second)
                )
                if (differs := (one != other).any(axis=0)).any():
                    raise UserCodeError(
                        f"{place_of(each.function)}: {each.name} differs in the colour mirror of "
                        f"{positions[differs.argmax()]}. Describe the board as `side` sees it"
                    )


def _compile_users_set(declared: SquareSet) -> None:
    """It first runs as plain Python, where an error has a line. Its compiled form must agree.

    A fault would otherwise show only in the vetting of a feature, minutes into the run.
    """
    game, function, prepare = declared.game, declared.function, declared.game.kernels.get("prepare")
    place = f"{place_of(function)}: {declared.name}"

    def plain_bits(board: Board, side: int) -> int:
        found = run_plainly(function, board.read_only(), side, where=lambda: game.write(board))
        if declared.is_condition:
            return -1 if found else 0
        if type(found) not in (int, np.int64):
            raise UserCodeError(
                f"{place} must return its squares as the bits of an integer, not {found!r}. For a "
                "yes or no, use @condition"
            )
        return signed(found)

    def rehearse(board: Board) -> list[int]:
        if prepare:
            prepare(board)
        return [plain_bits(board, side) for side in range(2)]

    def error_for(fault: Fault) -> Exception:
        board = fault.subject
        return error_in_play(fault, lambda: rehearse(board), lambda: game.write(board))

    boards = sample_boards(game)
    chosen = np.arange(0, len(boards), _REHEARSED_EVERY)
    unprepared = boards[chosen]
    rehearsed = [game.board_type.in_row(boards, x) for x in chosen.tolist()]
    plain = np.transpose(list(map(rehearse, rehearsed)))
    compile_or_blame(declared.kernel)
    declared.kernel.error_for = error_for
    readers = [(declared.kernel, side, 0) for side in range(2)]
    if (differs := (plain != read_columns(readers, None, boards, chosen)).any(axis=0)).any():
        raise UserCodeError(
            f"{place} differs between plain Python and compiled code, in the position "
            f"{game.write(rehearsed[differs.argmax()])}. Compiled integers have 64 bits: use "
            "shift_left and shift_right"
        )
    if not declared.uses_scratch and (plain != read_columns(readers, None, unprepared)).any():
        raise UserCodeError(f"{place} reads scratch fields; remove uses_scratch=False")
