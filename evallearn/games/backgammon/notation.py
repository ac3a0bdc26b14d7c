"""Moves as text, such as `bar/22*,13/9(2)`, and the board as a diagram."""

import re
from collections.abc import Iterable

from evallearn.games.backgammon.board import (
    BAR,
    BLACK,
    OFF,
    WHITE,
    BackgammonBoard,
    opposite,
)
from evallearn.games.backgammon.moves import STEP_BITS, step_origin, step_target

SIDE_NAMES = ("White", "Black")
_MARKS = "OX"
_NAMES = {BAR: "bar", OFF: "off"}
_NUMBERS = {str(point): point for point in range(BAR + 1)} | {"bar": BAR, "off": OFF}
_ROUTE = re.compile(r"(\w+(?:[/-]\w+\*?)+)(?:\(([1-4])\))?")
_STACK_HEIGHT = 5

Route = tuple[int, ...]  # the points on which one checker stands, in order


def move_steps(move: int) -> list[tuple[int, int]]:
    """Where each step of a move starts and ends."""
    rests = (move >> shift for shift in range(0, move.bit_length(), STEP_BITS))
    return [(step_origin(rest), step_target(rest)) for rest in rests]


def _hits(board: BackgammonBoard, routes: Iterable[Route]) -> set[int]:
    landings = {point for route in routes for point in route[1:]} - {OFF}
    return {point for point in landings if board.checkers(1 - board.side, opposite(point))}


def joined_routes(move: int) -> list[list[int]]:
    """The points on which each checker of a move stands, in order."""
    routes: list[list[int]] = []
    for origin, target in move_steps(move):
        joined = next((route for route in routes if route[-1] == origin), None)
        if joined is None:
            routes.append([origin, target])
        else:
            joined.append(target)
    return routes


def write_move(board: BackgammonBoard, move: int) -> str:
    """One checker's steps are joined, and a point on its way is named only if it hits there."""
    unmarked = _hits(board, move_steps(move))
    parts: dict[str, list[str]] = {}
    for route in joined_routes(move):
        words = [_NAMES.get(route[0], str(route[0]))]
        for point in route[1:]:
            if point in unmarked or point == route[-1]:
                words.append(_NAMES.get(point, str(point)) + "*" * (point in unmarked))
                unmarked.discard(point)
        text = "/".join(words)
        parts.setdefault(text.rstrip("*"), []).append(text)
    counted = (same[0] + f"({len(same)})" * (len(same) > 1) for same in parts.values())
    return ",".join(counted) or "pass"


def _read_routes(text: str) -> list[Route] | None:
    routes: list[Route] = []
    for part in re.sub(r"\s+\(", "(", text.lower()).replace(",", " ").split():
        found = _ROUTE.fullmatch(part)
        words = re.findall(r"\w+", found[1]) if found else []
        if not found or any(word not in _NUMBERS for word in words):
            return None
        routes += [tuple(_NUMBERS[word] for word in words)] * int(found[2] or 1)
    return routes or None


def _net_change(routes: Iterable[Route]) -> int:
    """The checkers that each point gains, as the digits of one number."""
    return sum((1 << 16 * route[-1]) - (1 << 16 * route[0]) for route in routes)


def moves_meant(board: BackgammonBoard, text: str, legal: Iterable[int]) -> list[int]:
    """The moves that fit the text, whatever its order, separators and stars.

    A checker hits on its way only where the text names the point, or where it has no other way.
    """
    routes = [] if text.strip().lower() == "pass" else _read_routes(text)
    if routes is None:
        return []
    change, named = _net_change(routes), _hits(board, routes)
    hits = {
        move: _hits(board, move_steps(move))
        for move in legal
        if _net_change(move_steps(move)) == change
    }
    exact = [move for move in hits if hits[move] == named]
    return exact or [move for move in hits if hits[move] >= named]


def _cell(side: int, number: int, level: int) -> str:
    """A tall stack shows its size in place of its last checker."""
    if level == _STACK_HEIGHT - 1 and number > _STACK_HEIGHT:
        return f"{number:2} "
    return f" {_MARKS[side]} " if level < number else "   " if level else " . "


def draw_board(board: BackgammonBoard) -> str:
    """White's home is at the bottom right. The points are numbered for the side on roll."""

    def cell(point: int, level: int) -> str:
        black = board.checkers(BLACK, opposite(point))
        return (
            _cell(BLACK, black, level)
            if black
            else _cell(WHITE, board.checkers(WHITE, point), level)
        )

    def half(points: range, barred: int) -> list[str]:
        numbers = [f"{opposite(each) if board.turn == BLACK else each:2} " for each in points]
        lines = [f" {''.join(numbers[:6])}     {''.join(numbers[6:])}".rstrip()]
        lines.append(f"+{'-' * 18}+---+{'-' * 18}+")
        for level in range(_STACK_HEIGHT):
            cells = [cell(point, level) for point in points]
            bar = _cell(barred, board.on_bar(barred), level).replace(".", " ")
            lines.append(f"|{''.join(cells[:6])}|{bar}|{''.join(cells[6:])}|")
        return lines

    def summary(side: int) -> str:
        dice = f"to play {board.high_die}-{board.low_die}" if board.high_die else "to roll"
        counts = f"{board.pips(side)} pips, {board.borne_off(side)} off"
        text = f"  {_MARKS[side]} {SIDE_NAMES[side]}: {counts}"
        return text + f", {dice}" * (board.turn == side and not board.ending)

    top, bottom = half(range(13, 25), WHITE), half(range(12, 0, -1), BLACK)
    top[2] += summary(BLACK)
    bottom[2] += summary(WHITE)
    return "\n".join([*top, f"|{' ' * 18}|bar|{' ' * 18}|", *reversed(bottom)])
