"""A position from whatever a caller gave for one."""

from evallearn.errors import InputError
from evallearn.games.game import Game, Position


def as_position(game: Game, position: Position | str | None) -> Position:
    """A position of `game` from text, or from None for the start."""
    if not isinstance(position, Position):
        return game.position(position)
    if position.game is not game:
        raise InputError(f"this is a {position.game.name} position, and {game.name} is needed")
    return position
