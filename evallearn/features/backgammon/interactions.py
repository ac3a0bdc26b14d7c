"""Terms whose worth depends on the rest of the position: a shot matters more beside a prime."""

from evallearn.features import Terms, feature
from evallearn.features.backgammon.basics import POINTS, TURNS, home_points, on_roll
from evallearn.features.backgammon.contact import (
    back_checkers,
    blocked_rolls,
    checkers_on,
    exposed_blots,
    hits_with,
    in_the_way,
)
from evallearn.games.backgammon import (
    BackgammonBoard,
    bit,
    count,
    first,
    last,
    opposite,
    opposite_points,
    point_range,
    squares,
)

_LARGE = ("default", "large")
_MEASURES = (
    "shots", "home points", "containment", "back checkers", "on the bar", "blots", "rearmost",
    "dead checkers", "spare pips", "builders", "anchor", "borne off", "lead",
)  # fmt: skip
_COUNT, _BITS, _TOP = len(_MEASURES), 4, 15
_BOTH_SIDES = (*_MEASURES, *(f"enemy {name}" for name in _MEASURES))


def _hitting_rolls(board: BackgammonBoard, side: int) -> int:
    targets, rolls = opposite_points(exposed_blots(board, 1 - side)), 0
    if targets:
        for high in range(1, 7):
            for low in range(1, high + 1):
                rolls += (1 + (low < high)) * (hits_with(board, side, high, low) & targets != 0)
    return rolls


def _most_blocked_rolls(board: BackgammonBoard, side: int) -> int:
    most = 0
    for point in squares(opposite_points(board.held(1 - side)) & point_range(0, 12)):
        most = max(most, blocked_rolls(board.made(side), point))
    return most


def _spare_pips(board: BackgammonBoard, side: int) -> int:
    """What a side can play before it must break its home or leave the enemy's."""
    total = 0
    for point in squares(board.held(side) & point_range(7, 17)):
        total += board.checkers(side, point) * (point - 5)
    return total


def _then(levels: int, level: int) -> int:
    return levels >> _BITS | min(max(level, 0), _TOP) << _BITS * (_COUNT - 1)


def _levels(board: BackgammonBoard, side: int) -> int:
    """Each of the measures as a level from 0 to 15, packed with the first in the lowest bits."""
    anchors = board.made(side) & point_range(18, 24)
    levels = _then(0, (_hitting_rolls(board, side) + 1) // 2)
    levels = _then(levels, 2 * home_points(board, side))
    levels = _then(levels, (_most_blocked_rolls(board, side) - 6) // 2)
    levels = _then(levels, 2 * back_checkers(board, side))
    levels = _then(levels, 4 * board.on_bar(side))
    levels = _then(levels, 2 * count(exposed_blots(board, side)))
    levels = _then(levels, (board.rearmost(side) - 2) * 2 // 3)
    levels = _then(levels, checkers_on(board, side, point_range(1, 2)) + board.borne_off(side))
    levels = _then(levels, (_spare_pips(board, side) + 4) // 5)
    levels = _then(levels, 2 * (checkers_on(board, side, point_range(3, 11)) - 6))
    levels = _then(levels, 2 * (25 - first(anchors)) if anchors else 0)
    levels = _then(levels, board.borne_off(side))
    return _then(levels, (board.pips(1 - side) - board.pips(side) + 3) // 6)


def _level(own: int, enemy: int, measure: int) -> int:
    return (own if measure < _COUNT else enemy) >> _BITS * (measure % _COUNT) & _TOP


@feature("backgammon", _BOTH_SIDES, _BOTH_SIDES, sets=_LARGE)
def products(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """For the side on roll, the product of each two of 26 measures, while there is contact."""
    if board.turn != side or not board.has_contact():
        return
    own, enemy = _levels(board, side), _levels(board, 1 - side)
    for one in range(2 * _COUNT):
        factor = _level(own, enemy, one) / 32
        if factor:
            for other in range(one, 2 * _COUNT):
                terms.add((one, other), factor * _level(own, enemy, other))


_STATES = ("enemy point", "enemy blot", "empty", "blot", "point", "stack")
_ARRANGEMENTS = len(_STATES) ** 4


@feature("backgammon", POINTS[:-3], _STATES, _STATES, _STATES, _STATES, sets=_LARGE)
def point_patterns(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """For the side on roll, the checkers on each four points in a row, by the lowest of them."""
    if board.turn != side or not board.has_contact():
        return
    arrangement = 0
    for point in range(1, len(POINTS) + 1):
        own, enemy = board.checkers(side, point), board.checkers(1 - side, opposite(point))
        state = 2 + min(own, 3) - min(enemy, 2)
        arrangement = (len(_STATES) * arrangement + state) % _ARRANGEMENTS
        if point >= 4:
            terms.add((point - 4) * _ARRANGEMENTS + arrangement)


_CLEARING_FROM = 13
_REAR_STACKS = ("1", "2", "3", "4", "5", "6 or more")


@feature(
    "backgammon", TURNS, POINTS[:_CLEARING_FROM], _REAR_STACKS,
    ("next to", "two from", "further from"), _REAR_STACKS,
    ("last to clear", "one more", "two more", "others"), sets=_LARGE,
)  # fmt: skip
def clearing(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """Coming home past an enemy: the last two points' checkers, and how many points must pass."""
    rear = board.rearmost(side)
    ahead = board.held(side) & ~bit(rear) & point_range(1, _CLEARING_FROM)
    if rear > _CLEARING_FROM or not ahead or not board.has_contact():
        return
    second = last(ahead)
    terms.add((
        on_roll(board, side), rear - 1, min(board.checkers(side, rear), 6) - 1,
        min(rear - second, 3) - 1, min(board.checkers(side, second), 6) - 1,
        min(count(ahead & in_the_way(board, side)), 3),
    ))  # fmt: skip
