"""Finding the notation that a game supplies."""

from collections.abc import Sequence

from evallearn.errors import InputError
from evallearn.games import Game, game_names, get_game
from evallearn.games.hooks import Notation, find_notation


def notations() -> dict[str, Notation]:
    """The notation of each game that has one, by the game's name. It imports every game."""
    return {name: found for name in game_names() if (found := find_notation(get_game(name)))}


def require_notation(game: Game) -> Notation:
    notation = find_notation(game)
    if notation is None:
        known = ", ".join(f"{x.name.upper()} is for {name}" for name, x in notations().items())
        raise InputError(f"{game.name} has no notation for games: {known}")
    return notation


def position_problems(game: Game, texts: Sequence[str]) -> dict[int, str]:
    """For each text that is no position of the game, or is another variant's, why."""
    variants = (find_notation(game) or Notation()).variant_positions(texts)
    return game.position_problems(texts) | {
        index: f"it is of another variant, {name!r}" for index, name in variants.items()
    }
