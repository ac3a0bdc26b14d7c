"""Games by name."""

import copyreg
import importlib
import inspect
import threading
from typing import Any

from evallearn.errors import InputError, unknown_name
from evallearn.games.game import Game
from evallearn.games.position import Position
from evallearn.games.uncompiled import OPENSPIEL

# Each is a package beside this file, imported when it is first asked for.
BUILT_IN_GAMES = ("chess", "checkers", "backgammon", "tictactoe", "nim")

_games: dict[str, Game] = {}
_offered: dict[str, type] = {}  # plugins' classes with AIMA's methods, until they are asked for
_lock = threading.RLock()


def add_game(game: Game) -> None:
    """Make a game known by its name, which is also all that is pickled of it."""
    _games[game.name] = game
    copyreg.pickle(type(game), lambda each: (get_game, (each.name,)))


def has_aimas_methods(rules: Any) -> bool:
    """Whether a class or an object looks like an uncompiled game."""
    return all(callable(getattr(rules, name, None)) for name in ("actions", "result"))


def offer_game(kind: type) -> None:
    """Let a class with AIMA's methods be found by its name, or by that in lower case."""
    name = str(getattr(kind, "name", None) or kind.__name__)
    if name in _games and not _is_game_of(_games[name], kind) and name not in BUILT_IN_GAMES:
        del _games[name]
    _offered.update(dict.fromkeys((name, name.lower()), kind))


def game_names() -> list[str]:
    """The names of the built-in games, and then of those that have been registered."""
    return list(dict.fromkeys([*BUILT_IN_GAMES, *_games]))


def is_current(game: Game) -> bool:
    """Whether its name still means it. A game may have been declared again."""
    return _games.get(game.name) is game


def is_known(name: str) -> bool:
    """Whether a built-in game, a registered one or a plugin's class has this name."""
    return name in game_names() or name in _offered


def get_game(game: Any) -> Game:
    """The game of this name, or of a class or an object with AIMA's methods.

    A `Game` is returned as it is. "openspiel:NAME" is one of OpenSpiel's.

    Raises:
        InputError: There is no such game.
    """
    if isinstance(game, Game):
        return game
    if has_aimas_methods(game):
        return _uncompiled_game(game)
    if not isinstance(game, str):
        raise InputError(
            f"a game is a name, or a class with `actions` and `result`; not {game!r:.80}"
        )
    if game in BUILT_IN_GAMES:
        importlib.import_module(f"evallearn.games.{game}")
    if game in _games:
        return _games[game]
    if game.startswith(OPENSPIEL):
        return _openspiel_game(game.removeprefix(OPENSPIEL))
    if game in _offered:
        return _uncompiled_game(_offered[game])
    raise unknown_name("game", game, [*game_names(), *_offered])


def _is_game_of(game: Game, rules: Any) -> bool:
    own = game.declaration
    if own is rules or (inspect.isclass(rules) and type(own) is rules):
        return True
    # Another object of the same class, such as each `Nim()` of a script, if nothing differs.
    return type(own) is type(rules) and repr(vars(own)) == repr(vars(rules))


def _uncompiled_game(rules: Any) -> Game:
    from evallearn.games.uncompiled.aima import AimaGame

    with _lock:
        known = (each for each in _games.values() if isinstance(each, AimaGame))
        game = next((each for each in known if _is_game_of(each, rules)), None) or AimaGame(rules)
        if game.name in BUILT_IN_GAMES:
            raise InputError(f"{game.name!r} is a built-in game; give yours another name")
        add_game(game)
    return game


def _openspiel_game(name: str) -> Game:
    from evallearn.games.uncompiled import openspiel

    with _lock:
        theirs = openspiel.load(name)
        if openspiel.name_of(theirs) not in _games:
            add_game(openspiel.OpenSpielGame(theirs))
        return _games[openspiel.name_of(theirs)]


def from_openspiel(state: Any) -> Position:
    """The position for one of OpenSpiel's states. `Position.action` turns a move back.

    Raises:
        InputError: Its game does not have two players, turns, a zero sum and perfect information.
    """
    game = get_game(OPENSPIEL + str(state.get_game()).removesuffix("()"))
    return game.position(" ".join([game.start, *map(str, state.history())]))
