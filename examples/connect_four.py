"""Connect Four, rules and features.

    evallearn learn connect_four --plugin examples/connect_four.py --out run --minutes 1

A position is its rows from the top, as in ......./......./......./......./...o.../...x...
A set of cells is an integer with seven bits to a column; the spare bit ends every line.
"""

from evallearn import Game, InputError, feature, register_game
from evallearn.games import FINISHED, Board
from evallearn.games.board import with_slot
from evallearn.native import Array, sized
from evallearn.native.bits import bit, contains, count, first, squares
from evallearn.native.random import combine

BOTTOM = sum(1 << 7 * column for column in range(7))
CELLS = BOTTOM * 0b111111
ODD_ROWS = BOTTOM * 0b010101
STEPS = (1, 6, 7, 8)  # up, and along each diagonal and the row
ROWS_FROM_TOP = [[7 * column + row for column in range(7)] for row in reversed(range(6))]
HALF_BOARD = [f"{column}{row}" for column in "abcd" for row in "123456"]


class ConnectFourBoard(Board):
    discs: Array[int] = sized(2)

    def empty(self):
        return CELLS & ~(self.discs[0] | self.discs[1])

    def playable(self):
        """The lowest empty cell of each column."""
        return ((self.discs[0] | self.discs[1]) + BOTTOM) & CELLS


def has_four(discs):
    for step in STEPS:
        pairs = discs & discs >> step
        if pairs & pairs >> 2 * step:
            return True
    return False


def completing(discs):
    """The cells, taken or not, that would make a line of four."""
    cells = 0
    for step in STEPS:
        behind, ahead = discs << step & CELLS, discs >> step
        cells |= behind & behind << step & (ahead | (behind << step & CELLS) << step)
        cells |= ahead & ahead >> step & (behind | ahead >> 2 * step)
    return cells & CELLS


def update_header(board):
    board.key = combine(combine(board.side, board.discs[0]), board.discs[1])
    board.phase = count(board.empty())
    if has_four(board.discs[1 - board.side]):
        board.ending = FINISHED


@register_game
class ConnectFour(Game):
    name = "connect_four"
    board_type = ConnectFourBoard
    start = "/".join(["......."] * 6)
    side_names = ("x", "o")
    full_phase = 42  # weights slide from one value on the empty board to another on the full one
    opening_plies = 6
    grid = tuple([column + row for column in "abcdefg"] for row in "654321")  # for the report

    @staticmethod
    def generate(board, moves):
        for column in (3, 2, 4, 1, 5, 0, 6):
            cell = board.playable() & 0b111111 << 7 * column
            if cell:
                moves.add(with_slot(column, first(cell)))  # the slot helps to order moves

    @staticmethod
    def play(board, move):
        board.discs[board.side] |= board.playable() & 0b111111 << 7 * move
        board.side = 1 - board.side
        update_header(board)

    @staticmethod
    def outcome(board):
        return int(has_four(board.discs[0])) - int(has_four(board.discs[1]))

    def read(self, text, board):
        rows = text.strip().split("/")
        if [len(row) for row in rows] != [7] * 6 or set("".join(rows)) - set(".xo"):
            raise InputError(f"{text!r} is not six rows of seven of . x o, joined by /")
        for cells, row in zip(ROWS_FROM_TOP, rows, strict=True):
            for cell, letter in zip(cells, row, strict=True):
                if letter != ".":
                    board.discs["xo".index(letter)] |= bit(cell)
        board.side = count(board.discs[0]) - count(board.discs[1])
        floating = (board.discs[0] | board.discs[1]) & board.empty() << 1
        if floating or board.side not in (0, 1) or has_four(board.discs[board.side]):
            raise InputError(f"{text!r} cannot arise in play")
        update_header(board)

    def write(self, board):
        def letter(cell):
            return ".xo"[contains(board.discs[0], cell) + 2 * contains(board.discs[1], cell)]

        return "/".join("".join(map(letter, cells)) for cells in ROWS_FROM_TOP)

    def move_text(self, board, move):
        return "abcdefg"[move]

    def draw(self, board):
        return "\n".join(" ".join(row) for row in [*self.write(board).split("/"), "abcdefg"])


@feature("connect_four", HALF_BOARD)
def cells(board, side, terms):
    """Each disc on its cell. The right half shares the left half's weights."""
    for cell in squares(board.discs[side]):
        terms.add(6 * min(cell // 7, 6 - cell // 7) + cell % 7)


@feature("connect_four", ["x", "o"], ["odd row", "even row", "stacked", "to win now", "to block"])
def threats(board, side, terms):
    """Empty cells that would complete a line. Odd rows favour x, and even rows o."""
    wins = completing(board.discs[side]) & board.empty()
    later, row = wins & ~board.playable(), 5 * side
    terms.add(row, count(later & ODD_ROWS))
    terms.add(row + 1, count(later & ~ODD_ROWS))
    terms.add(row + 2, count(wins & wins >> 1))
    terms.add(row + (3 if board.side == side else 4), count(wins & board.playable()))


@feature("connect_four", ["one disc", "two discs", "three discs"])
def open_lines(board, side, terms):
    """Lines of four that the enemy has not touched, by how far they have got."""
    own, usable = board.discs[side], CELLS & ~board.discs[1 - side]
    for step in STEPS:
        pairs = usable & usable >> step
        for cell in squares(pairs & pairs >> 2 * step):
            held = count(own >> cell & (1 | 1 << step | 1 << 2 * step | 1 << 3 * step))
            if 0 < held < 4:
                terms.add(held - 1)


@feature("connect_four")
def tempo(board, side):
    """Having the move."""
    return board.side == side
