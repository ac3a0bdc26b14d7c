"""The race, and the race to save a gammon. Their chances level off, as a pip count does not."""

import math

from evallearn.features import Terms, feature
from evallearn.features.backgammon.basics import on_roll
from evallearn.features.backgammon.contact import back_checkers
from evallearn.games.backgammon import (
    ALL_POINTS,
    CHECKERS,
    HOME,
    NOBODY,
    BackgammonBoard,
    count,
    point_range,
    squares,
)

_ROLL = 49 / 6  # the pips of an average roll
_LEAST_WASTAGE = 7
_OVERLAP_STEP, _OVERLAPS = 4, 7


def _edge(lead: float, length: float) -> float:
    """From -1 to 1, the chance of winning less that of losing, by the lead of the side on roll."""
    deviations = (lead + _ROLL / 2) / math.sqrt(max(length - 20.0, 4.0))
    cubic = deviations * (0.53 + 0.05 * deviations * deviations)
    return cubic / math.sqrt(1.0 + cubic * cubic)


def effective_pips(board: BackgammonBoard, side: int) -> float:
    """The pip count, with what bearing off will waste: much, if the checkers are on low points."""
    by_pips = board.pips(side) + _LEAST_WASTAGE + 0.5 * count(point_range(4, 6) & ~board.held(side))
    by_pips += (
        2.0 * board.checkers(side, 1) + board.checkers(side, 2) + 0.4 * board.checkers(side, 3)
    )
    rolls = (CHECKERS - board.borne_off(side) + 1) // 2
    return max(by_pips, 7.0 * rolls + 1)


def _race_edge(board: BackgammonBoard, side: int) -> float:
    own, other = effective_pips(board, side), effective_pips(board, 1 - side)
    return _edge(other - own, own + other)


def _pips_to_save_gammon(board: BackgammonBoard, side: int) -> float:
    """To bring every checker home and bear one off. Each that comes home wastes a little."""
    total = _ROLL
    for point in squares(board.held(side) & ~HOME):
        total += board.checkers(side, point) * (point - 4.7)
    return total


def _gammon_chance(board: BackgammonBoard, side: int) -> float:
    """Of bearing off every checker before the enemy bears off one, were it a race."""
    if board.borne_off(1 - side):
        return 0.0
    own, other = effective_pips(board, side), _pips_to_save_gammon(board, 1 - side)
    lead = other - own - (0.0 if on_roll(board, side) else _ROLL)
    return 0.5 + 0.5 * _edge(lead, own + other)


@feature("backgammon", ("winning", "winning cubed", "gammon", "backgammon", "pips"), sets="default")
def race(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """Once contact is over: the chances of each kind of win, and a correction to `pips`."""
    if board.has_contact():
        return
    if board.turn == side:
        edge = _race_edge(board, side)
        terms.add(0, edge)
        terms.add(1, edge * edge * edge)
    gammon = _gammon_chance(board, side)
    terms.add(2, gammon)
    if board.borne_off(side) >= CHECKERS - 4:
        terms.add(3, gammon * back_checkers(board, 1 - side))
    terms.add(4, board.pips(side))


@feature("backgammon", (*(str(point) for point in range(1, 7)), "outside"), sets="default")
def bearing_in(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """In a race, the checkers on each home point and outside, counted more the closer it is."""
    if not board.has_contact() and board.turn != NOBODY:
        edge = _race_edge(board, board.turn)
        closeness = 1.0 - edge * edge
        for point in squares(board.held(side) & ALL_POINTS):
            terms.add(min(point, 7) - 1, closeness * board.checkers(side, point))


@feature(
    "backgammon",
    ("winning", "gammon", "pips", "pips squared"),
    tuple(f"overlap {_OVERLAP_STEP * step + 1}+" for step in range(_OVERLAPS)),
    sets="default",
)
def contact_race(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The race while there is contact, by how far the last checkers have to go to pass."""
    if board.has_contact():
        overlap = (board.rearmost(0) + board.rearmost(1) - 26) // _OVERLAP_STEP
        if board.turn == side:
            terms.add(overlap, _race_edge(board, side))
        terms.add(_OVERLAPS + overlap, _gammon_chance(board, side))
        lead = max(board.pips(1 - side) - board.pips(side), 0) / 50
        terms.add(2 * _OVERLAPS + overlap, lead)
        terms.add(3 * _OVERLAPS + overlap, lead * lead)
