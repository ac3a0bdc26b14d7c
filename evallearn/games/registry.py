"""Games by name."""

import importlib
from typing import TypeVar

from evallearn.errors import InputError, unknown_name
from evallearn.games.game import Game

G = TypeVar("G", bound=type[Game])

# Each is a package beside this file, imported when it is first asked for.
BUILT_IN_GAMES = ("chess", "checkers", "backgammon", "tictactoe", "nim")

_games: dict[str, Game] = {}


def register_game(kind: G) -> G:
    """Class decorator: make a `Game` known to every command, under its `name`.

    A user's game is first compiled, and put through `check_game`.
    """
    if kind.__module__.startswith("evallearn."):
        _games[kind.name] = kind()
        return kind
    from evallearn.games.vetting import vetted_game

    if getattr(kind, "name", None) in BUILT_IN_GAMES:
        raise InputError(f"{kind.name!r} is a built-in game; give yours another name")
    game = vetted_game(kind)
    _games[game.name] = game
    return kind


def game_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN_GAMES, *_games]))


def get_game(game: str | Game) -> Game:
    """The game of this name. A `Game` is returned as it is."""
    if isinstance(game, Game):
        return game
    if game in BUILT_IN_GAMES:
        importlib.import_module(f"evallearn.games.{game}")
    if game not in _games:
        raise unknown_name("game", game, game_names())
    return _games[game]
