"""Games by name."""

import copyreg
import importlib

from evallearn.errors import unknown_name
from evallearn.games.game import Game

# Each is a package beside this file, imported when it is first asked for.
BUILT_IN_GAMES = ("chess", "checkers", "backgammon", "tictactoe", "nim")

_games: dict[str, Game] = {}


def add_game(game: Game) -> None:
    """Make a game known by its name, which is also all that is pickled of it."""
    _games[game.name] = game
    copyreg.pickle(type(game), lambda each: (get_game, (each.name,)))


def game_names() -> list[str]:
    """The names of the built-in games, and then of those that have been registered."""
    return list(dict.fromkeys([*BUILT_IN_GAMES, *_games]))


def get_game(game: str | Game) -> Game:
    """The game of this name. A `Game` is returned as it is.

    Raises:
        InputError: No game has this name.
    """
    if isinstance(game, Game):
        return game
    if game in BUILT_IN_GAMES:
        importlib.import_module(f"evallearn.games.{game}")
    if game not in _games:
        raise unknown_name("game", game, game_names())
    return _games[game]
