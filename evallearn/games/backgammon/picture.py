"""A backgammon board. Its cells are named as White numbers the points."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from evallearn.games.backgammon.board import BAR, BLACK, OFF, WHITE, BackgammonBoard, opposite
from evallearn.games.backgammon.notation import joined_routes, move_steps
from evallearn.games.game import Game
from evallearn.games.picture import UNIT, Cell, Picture, Piece, box, disc, label, polygon

_COLOURS = ("white", "black")
_MARGIN, _HALF, _POINT = 40, 500, 420  # heights: of the numbers, of half the board, of a point
_BAR_COLUMN, _TRAY_COLUMN = 6, 13
_PIECE, _TALLEST = 80, 4.6  # a checker's rise, and the level at which a stack is squeezed to end
_PIPS = {
    1: [4], 2: [2, 6], 3: [2, 4, 6], 4: [0, 2, 6, 8], 5: [0, 2, 4, 6, 8], 6: [0, 2, 3, 5, 6, 8],
}  # fmt: skip

_Step = tuple[int, int]


def _die(pips: int) -> str:
    dots = (
        f'<circle cx="{30 + 20 * (x % 3)}" cy="{30 + 20 * (x // 3)}" r="7"/>' for x in _PIPS[pips]
    )
    return f'<rect x="12" y="12" width="76" height="76" rx="14" fill="#fff"/>{"".join(dots)}'


def _cell_name(side: int, point: int) -> str:
    if point in (BAR, OFF):
        return f"{_COLOURS[side]} {'bar' if point == BAR else 'off'}"
    return str(point if side == WHITE else opposite(point))


def _column(point: int) -> int:
    place = 12 - point if point <= 12 else point - 13
    return place + (place >= _BAR_COLUMN)


def _stack(name: str, column: int, is_low: bool, inset: int = 0) -> Cell:
    top = _MARGIN + _HALF * is_low
    y = top + _HALF - 42 - inset if is_low else top + 42 + inset
    return Cell(
        name,
        UNIT * (column + 0.5),
        y,
        box(UNIT * column, top, UNIT, _HALF),
        _PIECE * (1 - 2 * is_low),
    )


class BackgammonPicture(Picture):
    near_side = WHITE
    size = UNIT * (_TRAY_COLUMN + 1), 2 * (_HALF + _MARGIN)

    def __init__(self, game: Game) -> None:
        self.symbols = {colour: disc(colour == "black") for colour in _COLOURS}
        self.symbols |= {f"die {pips}": _die(pips) for pips in _PIPS}

    def cells(self, flipped: bool) -> list[Cell]:
        found = [_stack(str(x), _column(x), (x <= 12) != flipped) for x in range(1, BAR)]
        for side in WHITE, BLACK:
            is_near = (side == WHITE) != flipped
            found.append(_stack(_cell_name(side, BAR), _BAR_COLUMN, not is_near, inset=60))
            found.append(_stack(_cell_name(side, OFF), _TRAY_COLUMN, is_near))
        return found + [Cell(f"die {n}", UNIT * (9.5 + n), _MARGIN + _HALF, "") for n in range(2)]

    def backdrop(self, flipped: bool) -> str:
        drawn = polygon(box(0, 0, *self.size), "#5b3d26")
        for column in 0, _BAR_COLUMN + 1:
            drawn += polygon(box(UNIT * column, _MARGIN, 6 * UNIT, 2 * _HALF), "#2f6b4f")
        for point, cell in enumerate(self.cells(flipped)[: BAR - 1], 1):
            is_low = cell.rise < 0
            base, tip = _MARGIN + 2 * _HALF * is_low, _POINT * (-1 if is_low else 1)
            corners = f"{cell.x - 48:g},{base} {cell.x + 48:g},{base} {cell.x:g},{base + tip}"
            drawn += polygon(corners, "#e8d5ae" if point % 2 else "#b3502f")
            number = opposite(point) if flipped else point
            drawn += label(str(number), cell.x, base + (29 if is_low else -11), "#e8d5ae", 24)
        return drawn

    def pieces(self, board: BackgammonBoard) -> list[Piece]:
        found = []
        for side, point in itertools.product((WHITE, BLACK), range(BAR + 1)):
            count = board.checkers(side, point)
            squeeze = min(_TALLEST / max(count - 1, 1), 0.33 if point == OFF else 1)
            name = _cell_name(side, point)
            found += [Piece(name, _COLOURS[side], round(n * squeeze, 2)) for n in range(count)]
        dice = enumerate(filter(None, (board.high_die, board.low_die)))
        return found + [Piece(f"die {number}", f"die {pips}") for number, pips in dice]

    def clicks(self, board: BackgammonBoard, move: int) -> list[list[str]]:
        """Its steps in any order that can be played, one die at a time or joined."""
        steps = move_steps(move)
        whole = [(route[0], route[-1]) for route in joined_routes(move)]
        orders = itertools.chain(
            *map(itertools.permutations, (steps, whole, *_detours(board, move)))
        )
        return [
            [_cell_name(board.side, point) for step in order for point in step]
            for order in dict.fromkeys(orders)
            if order and _can_be_played(board, order)
        ]


def _detours(board: BackgammonBoard, move: int) -> Iterator[list[_Step]]:
    """One checker's move with its two dice the other way round, where neither way hits."""
    for origin, middle, target in (x for x in joined_routes(move) if len(x) == 3 and x[2] != OFF):
        other = origin + target - middle
        if other != middle and not any(
            board.checkers(1 - board.side, opposite(x)) for x in (middle, other)
        ):
            yield [(origin, other), (other, target)]


def _can_be_played(board: BackgammonBoard, steps: Iterable[_Step]) -> bool:
    held = Counter({point: board.checkers(board.side, point) for point in range(1, BAR + 1)})
    for origin, target in steps:
        if held[origin] < 1 or (held[BAR] and origin != BAR):
            return False
        held.update({origin: -1, target: 1})
    return True
