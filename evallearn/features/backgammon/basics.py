"""The pip count, where the checkers stand, the bar and the turn."""

from evallearn.features import Terms, feature
from evallearn.games.backgammon import (
    ALL_POINTS,
    BAR,
    CHECKERS,
    HOME,
    BackgammonBoard,
    count,
    squares,
)

STAGES = ("contact", "race")
TURNS = ("waiting", "on roll")
POINTS = tuple(str(point) for point in range(1, BAR))
HOME_POINTS = tuple(f"{made} home points" for made in range(7))
_STACKS = ("blot", "point", "one spare", "two spares", "each further spare")


def stage(board: BackgammonBoard) -> int:
    """An index of STAGES."""
    return 0 if board.has_contact() else 1


def on_roll(board: BackgammonBoard, side: int) -> int:
    """An index of TURNS."""
    return 1 if board.turn == side else 0


def home_points(board: BackgammonBoard, side: int) -> int:
    """An index of HOME_POINTS."""
    return count(board.made(side) & HOME)


@feature("backgammon", sets=("default", "material"), textbook=(-2,))
def pips(board: BackgammonBoard, side: int) -> int:
    """The pip count."""
    return board.pips(side)


@feature("backgammon", STAGES, sets="default")
def tempo(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """Being on roll."""
    terms.add(stage(board), on_roll(board, side))


@feature("backgammon", POINTS, _STACKS, sets="default")
def points(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The checkers on each point, while there is contact."""
    if board.has_contact():
        for point in squares(board.held(side) & ALL_POINTS):
            checkers = board.checkers(side, point)
            terms.add(5 * (point - 1) + min(checkers, 4) - 1)
            terms.add(5 * (point - 1) + 4, max(checkers - 4, 0))


@feature("backgammon", TURNS, ("one", "two", "more"), HOME_POINTS, sets="default")
def bar(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """Checkers on the bar, by the number of points that are closed to them."""
    if board.on_bar(side):
        row = 3 * on_roll(board, side) + min(board.on_bar(side), 3) - 1
        terms.add(7 * row + home_points(board, 1 - side))


@feature("backgammon", STAGES, CHECKERS + 1, sets="default")
def borne_off(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """How many checkers are off."""
    terms.add((CHECKERS + 1) * stage(board) + board.borne_off(side))
