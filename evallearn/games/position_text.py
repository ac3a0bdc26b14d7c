"""Positions and moves, from whatever a caller gave for them, and as people write them."""

import re

from evallearn.errors import InputError
from evallearn.games.game import Game
from evallearn.games.hooks import Notation, find_notation
from evallearn.games.position import Position

_NOT_MOVES = re.compile(r"\b[0-9]+\.+|^\s*startpos\b|\s(?:\*|1-0|0-1|1/2-1/2)\s*$")


def as_position(game: Game, position: Position | str | None) -> Position:
    """A position of `game`, from None for the start, or from text.

    The text is a position, a line of moves from the start, or "POSITION moves LINE".
    """
    if isinstance(position, Position):
        if position.game is not game:
            raise InputError(f"this is a {position.game.name} position, and {game.name} is needed")
        return position
    try:
        return game.position(position)
    except InputError as error:
        if not isinstance(position, str):
            raise
        return _after_moves(game, position, error)


def _after_moves(game: Game, text: str, as_no_line: InputError) -> Position:
    start, has_keyword, line = _NOT_MOVES.sub(" ", text).rpartition(" moves ")
    found, words = game.position(start.strip() or None), line.split()
    if not words and not has_keyword:
        raise as_no_line
    for word in words:
        try:
            found = found.play(read_move(found, word))
        except InputError as error:
            is_line = found.ply > 0 or has_keyword
            raise (
                InputError(f"move {found.ply + 1} of the line: {error}") if is_line else as_no_line
            ) from None
    return found


def usual_text(position: Position, move: int) -> str:
    """A legal move in the game's usual notation, such as Nf3."""
    return (find_notation(position.game) or Notation()).move_text(position, move)


def read_move(position: Position, text: str) -> int:
    """A move as the game writes it, or as PGN or PDN would."""
    try:
        return position.parse_move(text)
    except InputError:
        notation = find_notation(position.game)
        if notation is None:
            raise
    try:
        return notation.read_moves(position, [text])[0]
    except InputError as problem:
        raise InputError(f"{text!r} {problem}") from None
