"""Players from text: `NAME[,key=value...]`."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from evallearn.errors import InputError, unknown_name
from evallearn.games import Game
from evallearn.inputs import note_input
from evallearn.models import Model
from evallearn.models.opening import MODEL_NAMES, open_model
from evallearn.players.books import BookPlayer
from evallearn.players.bots.client import FilePlayer
from evallearn.players.built_in import MctsPlayer, RandomPlayer, RolloutPlayer, SearchPlayer
from evallearn.players.endgames import TablePlayer
from evallearn.players.functions import Evaluate, FunctionPlayer
from evallearn.players.objects import Chooser, ObjectPlayer
from evallearn.players.player import Player
from evallearn.players.player_file import find_player_file
from evallearn.players.uci.client import UciPlayer
from evallearn.search.limit import Limit
from evallearn.search.margins import MARGINS, margin_values
from evallearn.search.rollouts import RolloutPolicy
from evallearn.storage import PathLike

T = TypeVar("T")
PlayerLike = Player | Model | PathLike | Chooser | Evaluate

_LIMIT_KEYS = ("depth", "nodes", "movetime", "clock")


class Options:
    """A player's keys. Each is taken once; any left over is a mistake."""

    def __init__(self, pairs: list[str]) -> None:
        self.remaining: dict[str, str] = {}
        self._asked: list[str] = []
        for pair in pairs:
            key, equals, value = pair.partition("=")
            if not equals:
                raise InputError(f"a player's option is written key=value, not {pair!r}")
            if key.strip() in self.remaining:
                raise InputError(f"the player sets {key.strip()} twice")
            self.remaining[key.strip()] = value.strip()

    def take(self, key: str, convert: Callable[[str], T]) -> T | None:
        self._asked.append(key)
        if key not in self.remaining:
            return None
        text = self.remaining.pop(key)
        try:
            return convert(text)
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{text!r} is not a valid value for the player's {key}") from None

    def take_all(self, /, **converters: Callable[[str], Any]) -> dict[str, Any]:
        """The keys that were given, converted."""
        taken = {key: self.take(key, convert) for key, convert in converters.items()}
        return {key: value for key, value in taken.items() if value is not None}

    def refuse_remaining(self) -> None:
        for key in self.remaining:
            raise unknown_name("player option", key, self._asked)


def flag(text: str) -> bool:
    return bool(["false", "true", "0", "1", "no", "yes"].index(text.lower()) % 2)


def _exists(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110 (Path.exists raises on a very long command)


def _search_options(game: Game, options: Options) -> tuple[dict[str, Any], dict[str, int]]:
    settings = options.take_all(exact=flag, hash=int)
    margins = options.take_all(**dict.fromkeys(MARGINS, int))
    margin_values(game, margins)
    return settings, margins


def _search_player(game: Game, name: str, options: Options) -> Player:
    if name not in MODEL_NAMES and not _exists(name):
        known = [*MODEL_NAMES, *_BUILDERS]
        raise InputError(f"no such model file, and {unknown_name('player', name, known)}")
    settings, margins = _search_options(game, options)
    settings |= options.take_all(threads=int)
    saved = find_player_file(game, name)
    player = SearchPlayer(open_model(name, game)) if saved is None else saved.player(game)
    if isinstance(player, UciPlayer):  # a file runs nothing unless its user says so
        raise InputError(f"{name} runs the program {player.command!r}; to allow it, say uci:{name}")
    return replace(player, margins={**player.margins, **margins}, **settings)


def rollout_policy(game: Game, options: Options) -> RolloutPolicy:
    given = options.take_all(model=lambda name: open_model(name, game), greedy=float, cutoff=int)
    return RolloutPolicy(**given)


def _mcts_player(game: Game, name: str, options: Options) -> Player:
    settings = options.take_all(exploration=float, hash=int)
    return MctsPlayer(rollout_policy(game, options), **settings)


def _uci_player(game: Game, name: str, options: Options) -> Player:
    settings = options.take_all(timeout=float)
    if (directory := options.take("dir", os.path.expanduser)) is not None:
        settings["directory"] = directory
    own = options.take_all(**dict.fromkeys(options.remaining, str))
    command = name.partition(":")[2]
    saved = find_player_file(game, command)
    player = UciPlayer(command) if saved is None else saved.player(game)
    if not isinstance(player, UciPlayer):
        raise InputError(f"{command} holds a model, not an engine: leave out uci:")
    return replace(player, options={**player.options, **own}, **settings)


def _file_player(game: Game, name: str, options: Options) -> Player:
    settings, margins = _search_options(game, options)
    search = settings | ({"margins": margins} if margins else {})
    return FilePlayer(name.partition(":")[2], search=search, **options.take_all(timeout=float))


_BUILDERS: dict[str, Callable[[Game, str, Options], Player]] = {
    "random": lambda game, name, options: RandomPlayer(),
    "rollout": lambda game, name, options: RolloutPlayer(rollout_policy(game, options)),
    "mcts": _mcts_player,
    "uci": _uci_player,
    "py": _file_player,
}


def parse_player(game: Game, text: str) -> Player:
    name, *pairs = [text] if _exists(text) else text.split(",")
    options = Options(pairs)
    limit = Limit.parse(**options.take_all(**dict.fromkeys(_LIMIT_KEYS, str)))
    label = options.take("name", str) or text
    book, tables = options.take("book", str), options.take("tables", str)
    following = options.take_all(book_plies=int, book_best=flag)
    if following and book is None:
        raise InputError(f"{next(iter(following))} needs a book: add book=FILE")
    kind = name.partition(":")[0] if name.startswith(("uci:", "py:")) else name
    player = _BUILDERS.get(kind, _search_player)(game, name, options)
    options.refuse_remaining()
    if tables is not None:
        player = TablePlayer(player, tables)
    if book is not None:
        settings = {key.removeprefix("book_"): value for key, value in following.items()}
        player = BookPlayer(player, book, **settings)
    return replace(player, name=label, limit=limit)


def as_player(game: Game, player: PlayerLike) -> Player:
    """A player from a `Model`, its path, text such as "material,depth=4", or a `Chooser`.

    Any other function of a position is an evaluator, for the search to call.

    Raises:
        InputError: It is none of these, or it has an unknown name or option.
    """
    made = _made_player(game, player)
    for path in made.input_paths():
        note_input(path, *(path.glob("*") if os.path.isdir(path) else ()))  # noqa: PTH112
    return made


def _made_player(game: Game, player: PlayerLike) -> Player:
    if isinstance(player, Player):
        return player
    if isinstance(player, Model):
        return SearchPlayer(open_model(player, game))
    if isinstance(player, str | os.PathLike):
        return parse_player(game, os.fspath(player))
    if isinstance(player, Chooser):
        return ObjectPlayer(player)
    if callable(player):
        return FunctionPlayer(player)
    raise InputError(f"a {type(player).__name__} is not a player: it has no choose method")
