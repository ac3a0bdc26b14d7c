"""A backgammon position as items: the checkers on each point and on the bar. A race has none."""

from evallearn.games.backgammon.board import BAR, WHITE, BackgammonBoard, opposite
from evallearn.games.items import FoundItems, Items
from evallearn.native.bits import squares

_STACKS = ("one on", "two on", "more on")
_PLACES = range(BAR + 1)  # as White numbers them, so that Black's bar is 0


def find_checkers(board: BackgammonBoard, found: FoundItems) -> None:
    found.mover = board.turn
    if board.has_contact():
        for side in range(2):
            for point in squares(board.held(side)):
                stack = min(board.checkers(side, point), len(_STACKS)) - 1
                found.add(side, stack, point if side == WHITE else opposite(point))


ITEMS = Items(
    kinds=_STACKS,
    places=["their bar", *map(str, range(1, BAR)), "the bar"],
    find=find_checkers,
    opposite=[opposite(place) for place in _PLACES],
    coordinates=[(place, 0) for place in _PLACES],
    absent=[(stack, 0) for stack in range(len(_STACKS))],
)
