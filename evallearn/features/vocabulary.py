"""Declaring a game's sets of squares and its conditions, and finding them by name."""

import importlib
import importlib.util
import inspect
import keyword
import threading
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from evallearn.errors import InputError, unknown_name
from evallearn.features.grid_sets import grid_sets
from evallearn.features.square_sets import SquareSet
from evallearn.games import Game, game_names, get_game
from evallearn.games.blame import UserCodeError, place_of
from evallearn.games.grid import GridGame
from evallearn.games.registry import BUILT_IN_GAMES
from evallearn.native import inline

F = TypeVar("F", bound=Callable[[Any, int], Any])

_lock = threading.RLock()


class _Vocabulary(ModuleType):
    """A module, since compiled code can call a module's functions."""

    def __init__(self, game: Game) -> None:
        super().__init__(f"the vocabulary of {game.name}")
        self._game_name = game.name
        self._sets: dict[str, SquareSet] = {}
        self._given: set[str] = set()  # the names that come with the game

    def _add(self, made: SquareSet, is_given: bool) -> None:
        self._sets[made.name] = made
        self._given |= {made.name} if is_given else set()
        setattr(self, made.name, inline(made.function))

    def __reduce__(self) -> Any:
        """A notebook's feature takes it along to a worker."""
        return vocabulary, (self._game_name,)

    def __getattr__(self, name: str) -> Any:
        problem = unknown_name("set of squares", name, vars(self)["_sets"])
        raise AttributeError(f"{problem}. A plugin's set is known once that plugin is loaded")


_vocabularies: weakref.WeakKeyDictionary[Game, _Vocabulary] = weakref.WeakKeyDictionary()


def _vocabulary_of(game: Game) -> _Vocabulary:
    with _lock:
        if game not in _vocabularies:
            found = _vocabularies[game] = _Vocabulary(game)
            module = f"evallearn.features.{game.name}.sets"
            if game.name in BUILT_IN_GAMES and importlib.util.find_spec(module):
                importlib.import_module(module)
            for each in grid_sets(game) if isinstance(game, GridGame) else ():
                found._add(each, is_given=True)
        return _vocabularies[game]


def vocabulary(game: str | Game) -> ModuleType:
    """The game's sets of squares and its conditions, as functions that a feature can call.

    For example, `sets = vocabulary("chess")`, and then `sets.passed_pawns(board, side)`. Sets that
    are declared later appear in it too.
    """
    return _vocabulary_of(get_game(game))


def square_set(
    game: str | Game, *, table: str | None = None, uses_scratch: bool = True
) -> Callable[[F], F]:
    """Add `f(board, side)`, which returns up to 64 squares as bits, to what `discover` combines.

    Its docstring is its part of a sentence, as `side` would say it. Begin with "Our" for pieces, as
    in "Our pinned pieces", and otherwise describe the squares, as in "Attacked by our pawns".

    Args:
        game: The game, or its name.
        table: Sets with the same text, such as "rank", may be the entries of one table.
        uses_scratch: As in `feature`.

    Returns:
        A decorator that registers the function, and returns it unchanged.

    Raises:
        InputError: The function does not take a board and a side, or the game has a set so named.
    """
    return _declaring(game, table=table, uses_scratch=uses_scratch)


def condition(game: str | Game, *, uses_scratch: bool = True) -> Callable[[F], F]:
    """Like `square_set`, for a function that says yes or no, such as "We have a queen"."""
    return _declaring(game, uses_scratch=uses_scratch, is_condition=True)


def _declaring(game: str | Game, **options: Any) -> Callable[[F], F]:
    if not isinstance(game, str | Game):
        raise InputError('name the game in the decorator, as in @square_set("chess")')
    rules = get_game(game)

    def register(function: F) -> F:
        add_set(SquareSet(rules, function, **options))
        return function

    return register


def add_set(made: SquareSet) -> None:
    """Make a set known by its name. It replaces a user's earlier one of that name."""
    function, known = made.function, _vocabulary_of(made.game)
    if not inspect.isfunction(function) or not made.name.isidentifier():
        raise InputError("a set or a condition is a function that is written with `def`")
    place = f"{place_of(function)}: {made.name}"
    if function.__code__.co_argcount != 2:
        raise UserCodeError(f"{place} must take (board, side)")
    if made.name.startswith("_") or keyword.iskeyword(made.name):
        raise UserCodeError(f"{place}: a set's name is no keyword, and does not begin with _")
    if made.name in known._given:
        raise UserCodeError(f"{place}: this name is {made.game.name}'s own; choose another")
    known._add(made, is_given=made.is_built_in)


def list_sets(game: Game) -> list[SquareSet]:
    """The sets and conditions that come with a game, and then any that have been declared since."""
    return list(_vocabulary_of(game)._sets.values())


def declared_sets() -> list[SquareSet]:
    """The sets and conditions that users have declared, for any game."""
    current = [get_game(name) for name in game_names() if name not in BUILT_IN_GAMES]
    games = [x for x in list(_vocabularies) if x.name in BUILT_IN_GAMES or x in current]
    known = [_vocabularies[game] for game in games]
    return [each for x in known for name, each in x._sets.items() if name not in x._given]
