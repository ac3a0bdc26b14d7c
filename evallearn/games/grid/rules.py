"""A grid game's three rules, completed to meet the contract: turns, passes, the key, the phase."""

from dataclasses import dataclass
from typing import Any

from evallearn.games.board import FINISHED, PLAYING, MoveList
from evallearn.games.grid.board import GridBoard, GridMoves
from evallearn.games.wrappers import Rule
from evallearn.native.bits import count, multiply, shift_right, signed
from evallearn.native.primitives import copy_bytes, local, local_like, word_at
from evallearn.native.random import scramble

_LOW_BITS = 0x0707070707070707
_SPREAD = signed(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class GridRules:
    """The rules as the game's author wrote them."""

    board_type: type[GridBoard]
    generate: Rule
    play: Rule
    outcome: Rule
    is_tapered: bool

    @property
    def has_two_cells(self) -> bool:
        return self.play.__code__.co_argcount == 5

    @property
    def cell_count(self) -> int:
        return self.board_type.rows * self.board_type.columns

    @property
    def pass_code(self) -> int:
        return self.cell_count**2 if self.has_two_cells else self.cell_count


def _occupied_in(word: int) -> int:
    """How many of a word's eight cells are not empty. Every piece has one of three low bits set."""
    return count(((word & _LOW_BITS) + _LOW_BITS) & ~_LOW_BITS)


def _header_updater(rules: GridRules) -> Rule:
    """A function that derives all the header from the cells and the side."""
    start, end = rules.board_type.fields["cells"].offset, rules.board_type.itemsize
    cell_count, is_tapered, outcome = rules.cell_count, int(rules.is_tapered), rules.outcome

    def update_header(board: GridBoard) -> None:
        key, occupied = board.side + 1, 0
        for offset in range(start, end, 8):
            word = word_at(board, offset)
            key = multiply(multiply(key, _SPREAD) ^ word, _SPREAD)
            key ^= shift_right(key, 32)
            occupied += _occupied_in(word)
        board.key, board.mover, board.moves_again = scramble(key), 1 - 2 * board.side, 0
        # A position can come again only while the number of pieces stays the same.
        board.reversible = board.reversible + 1 if occupied == board.piece_count else 0
        board.piece_count, board.phase = occupied, is_tapered * (cell_count - occupied)
        board.ending = PLAYING if outcome(board) is None else FINISHED

    return update_header


def _listing(rules: GridRules, update_header: Rule) -> Rule:
    generate, pass_code = rules.generate, rules.pass_code
    has_two_cells, size = int(rules.has_two_cells), rules.board_type.itemsize

    def list_or_pass(board: GridBoard, moves: MoveList) -> None:
        if board.ending == FINISHED:
            return
        adder = local(GridMoves)
        adder.listed, adder.has_two_cells = moves, has_two_cells
        adder.rows, adder.columns = board.rows, board.columns
        generate(board, adder)
        if moves.count == 0:
            passed = local_like(board)
            copy_bytes(passed, board, size)
            passed.side = 1 - board.side
            update_header(passed)
            generate(passed, adder)
            if moves.count or passed.ending == FINISHED:
                moves.count = 0
                moves.add(pass_code)

    return list_or_pass


def _playing(rules: GridRules, update_header: Rule) -> Rule:
    play, pass_code, cell_count = rules.play, rules.pass_code, rules.cell_count

    def place(board: GridBoard, move: int) -> None:
        play(board, move // board.columns, move % board.columns)

    def step(board: GridBoard, move: int) -> None:
        row, column = divmod(move // cell_count, board.columns)
        play(board, row, column, move % cell_count // board.columns, move % board.columns)

    make = step if rules.has_two_cells else place

    def play_and_turn(board: GridBoard, move: int) -> None:
        side = board.side
        if move != pass_code:
            make(board, move)
        board.side = side if board.moves_again else 1 - side
        update_header(board)

    return play_and_turn


def _judging(outcome: Rule) -> Rule:
    def judge_or_draw(board: GridBoard) -> Any:
        result = outcome(board)
        return 0 if result is None else result  # with None, neither player could move

    return judge_or_draw


def completed_rules(rules: GridRules) -> dict[str, Rule]:
    """`generate`, `play` and `outcome` as any game has them, and `update_header`."""
    update_header = _header_updater(rules)
    return {
        "generate": _listing(rules, update_header),
        "play": _playing(rules, update_header),
        "outcome": _judging(rules.outcome),
        "update_header": update_header,
    }
