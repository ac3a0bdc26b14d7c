"""`Feature`, its decorator, and features by name."""

import importlib
import inspect
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any

from evallearn.errors import InputError, unknown_name
from evallearn.features.declaration import Axis, Declaration
from evallearn.features.grid import default_fields
from evallearn.features.pair_tables import pair_table_fields
from evallearn.features.place_tables import place_fields
from evallearn.features.uncompiled import Uncompiled
from evallearn.features.vetting import Vetted, vet
from evallearn.games import Game, get_game
from evallearn.games.blame import UserCodeError
from evallearn.games.grid import GridGame
from evallearn.games.registry import BUILT_IN_GAMES, is_current
from evallearn.native import Kernel

MAX_WEIGHTS = 1 << 23  # entries in one model
LARGE_SET = "large"  # of default features that are held back until a fit has `LARGE_ROWS`
LARGE_ROWS = 1_000_000
PAIRWISE_SET = "pairwise"  # of built-in features that are sums over items and pairs of items
FREE_SET = "free"  # the tables over a board's places: the default of a game with no other features

_vetting_lock = threading.RLock()


class Feature(Declaration):
    """A function that describes one side of a position, for both the search and training.

    The `feature` decorator makes it, and describes its fields.
    """

    def vet(self) -> Vetted:
        """Check and compile it now; a user's feature is otherwise vetted at its first use.

        Returns:
            Its compiled code, and a digest of its values.

        Raises:
            InputError: It has a fault. The message names the file and the line.
        """
        with _vetting_lock:
            if "_vetted" not in self.__dict__:
                self.__dict__["_vetted"] = vet(Declaration(**declared_fields(self)))
        vetted: Vetted = self.__dict__["_vetted"]
        return vetted

    @property
    def kernel(self) -> Kernel[int]:
        """Its compiled code. A user's feature is vetted first."""
        return super().kernel if self.is_built_in else self.vet().kernel

    @property
    def is_large(self) -> bool:
        """Whether it is held back until there are data for it."""
        return LARGE_SET in self.sets

    @property
    def is_pairwise(self) -> bool:
        """Whether a model's pair tables can take in its weights."""
        return PAIRWISE_SET in self.sets and self.is_built_in

    def __reduce__(self) -> Any:
        return built_in_feature if self.is_built_in else get_feature, (self.game, self.name)


def declared_fields(made: Feature) -> dict[str, Any]:
    return {field.name: getattr(made, field.name) for field in fields(made)}


FeatureItem = str | Feature | Callable[..., Any]
FeatureChoice = FeatureItem | Iterable[FeatureItem]

_features: defaultdict[str, dict[str, Feature]] = defaultdict(dict)
_displaced: dict[tuple[str, str], Feature] = {}  # built-in ones whose names users have taken
_furnished: weakref.WeakSet[Game] = weakref.WeakSet()  # games that have their free features


def feature(
    game: str | Game,
    *table: int | Sequence[str],
    depends_on: str | None = None,
    uses_scratch: bool = True,
    sets: Sequence[str] = (),
    textbook: Sequence[float] | None = None,
    needs_forcing_rows: bool = False,
    examples: Sequence[str] = (),
    scales: bool = False,
    compiled: bool = True,
) -> Callable[[Callable[..., Any]], Feature]:
    """Make a function a feature of `game`, named after the function.

    It is called once for each side, and the second player's terms are subtracted. Without `table`
    it is `f(board, side)`, and returns a number. With one or more axes (a length, or the entries'
    names) it is `f(board, side, terms)`, and calls `terms.add(index, value)`; the last axis varies
    fastest. A function of one argument is not compiled, and may be any Python.

    Args:
        game: The game, or its name.
        *table: The axes of its table of weights.
        depends_on: One of the game's `cache_keys`, such as "pawns"; its score is then cached.
        uses_scratch: False promises that it reads nothing that the game's `prepare` fills.
        sets: Names that select it along with others. "default" is used when none are chosen;
            of those, any in "large" are held back until a fit has a million rows.
        textbook: Its weights in the `material` player. They are fitted without a ridge.
        needs_forcing_rows: Keep positions in check, or with a forced capture, in training.
        examples: Positions in which it is not zero, if it is too rare for random games to show.
        scales: It multiplies the score, and adds nothing to it. Only the terms of the side that
            the other features put ahead count: each 100 that they total doubles the score, and
            each -100 halves it.
        compiled: False runs a function of a position and a side as plain Python too. In chess it
            gets a `chess.Board` and a colour, unless its first parameter is named `position`.

    Returns:
        A decorator that registers the function and returns a `Feature`. A user's feature is vetted
        before its first use; see `Feature.vet`.

    Raises:
        InputError: The arguments do not suit the function, or a default feature has its name.
    """
    if not isinstance(game, str | Game):
        raise InputError('name the game in the decorator, as in @feature("chess")')
    rules = get_game(game)
    axes = as_axes(table)

    def register(function: Callable[..., Any]) -> Feature:
        if not inspect.isfunction(function) or not function.__name__.isidentifier():
            raise InputError("@feature goes on a function that is written with `def`")
        is_plain = not compiled or function.__code__.co_argcount == 1
        if is_plain and (axes or scales or depends_on):
            raise InputError("an uncompiled feature returns its numbers, so it takes no table, "
                             "scales or depends_on")  # fmt: skip
        plain = Uncompiled(rules, function) if is_plain else None
        made = Feature(
            function.__name__, rules, function, plain.axes if plain else axes, depends_on,
            uses_scratch and not plain, several(sets),
            None if textbook is None else tuple(textbook), needs_forcing_rows, several(examples),
            scales=bool(scales), uncompiled=plain,
        )  # fmt: skip
        add_feature(made)
        return made

    return register


def _bare_function(game: Game, function: Callable[..., Any]) -> Feature:
    """The uncompiled feature for a function that was never declared. Its name may get `own_`."""
    known = list_features(game)
    if not inspect.isfunction(function) or not function.__name__.isidentifier():
        raise InputError(f"a feature is a name, or a function written with `def`; not {function!r}")
    for each in known:
        if each.function is function:
            return each
    taken = {"all", "default"}.union(*({x.name, *x.sets} for x in known if not x.uncompiled))
    name, plain = (
        "own_" * (function.__name__ in taken) + function.__name__,
        Uncompiled(game, function),
    )
    add_feature(made := Feature(name, game, function, plain.axes, None, False, uncompiled=plain))
    return made


def as_axes(table: Sequence[int | Sequence[str]]) -> tuple[Axis, ...]:
    if not all(isinstance(x, Integral | Iterable) and not isinstance(x, str) for x in table):
        raise InputError("each axis of a feature's table is a length, or a list of names")
    return tuple(tuple(map(str, x)) if isinstance(x, Iterable) else int(x) for x in table)


def several(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def add_feature(made: Feature) -> None:
    """Make a feature known by its name. It replaces an earlier one of that name."""
    _check_declaration(made)
    earlier = _features[made.game.name].get(made.name)
    if earlier is not None and earlier.is_built_in:
        _displaced[made.game.name, made.name] = earlier
    _features[made.game.name][made.name] = made


def declared_features() -> list[Feature]:
    """The features that users have declared, for any game."""
    users = [each for known in _features.values() for each in known.values()]
    return [x for x in users if not x.is_built_in and is_current(x.game)]


def _check_declaration(made: Feature) -> None:
    code = made.function.__code__
    place = f"{made.place}: {made.name}"
    if min(made.shape, default=1) < 1 or made.size > MAX_WEIGHTS:
        raise UserCodeError(f"{place}: a table has from 1 to {MAX_WEIGHTS:,} entries")
    if any(len(set(axis)) < len(axis) for axis in made.axes if not isinstance(axis, int)):
        raise UserCodeError(f"{place}: two entries of its table have the same name")
    if made.uncompiled is None and code.co_argcount != (3 if made.axes else 2):
        expected = "(board, side, terms), as a table" if made.axes else "(board, side), or a table"
        raise UserCodeError(f"{place} must take {expected}")
    if made.textbook is not None and len(made.textbook) != made.size:
        raise UserCodeError(
            f"{place}: give one textbook weight for each of its {made.size} entries"
        )
    if made.scales and (made.textbook is not None or made.depends_on is not None):
        raise UserCodeError(f"{place} scales the score, so it takes no textbook or depends_on")
    if made.depends_on is not None and made.depends_on not in made.game.cache_keys:
        raise UserCodeError(
            f"{place}: {unknown_name('cache', made.depends_on, made.game.cache_keys)}"
        )
    if not made.is_built_in:
        # Any other built-in feature gives way, since it may be newer than the user's.
        usual = [x for x in list_features(made.game) if x.is_built_in and "default" in x.sets]
        if made.name in {"all"}.union(*({x.name, *x.sets} for x in usual if not x.is_large)):
            raise UserCodeError(f"{place}: a built-in feature or set has this name; choose another")


def list_features(game: str | Game) -> list[Feature]:
    """Every feature of a game: the built-in ones, then any that have been declared since."""
    game = get_game(game)
    if game.name in BUILT_IN_GAMES:
        importlib.import_module(f"evallearn.features.{game.name}")
    else:
        _add_free_features(game)
    # A game that was declared again leaves behind features compiled for its old board.
    return [each for each in _features[game.name].values() if each.game is game]


def _add_free_features(game: Game) -> None:
    """Give a user's game the features that follow from its grid, its items or its board."""
    with _vetting_lock:
        if game not in _furnished:
            for values in default_fields(game) if isinstance(game, GridGame) else ():
                _features[game.name][values["name"]] = Feature(**values, sets=("default",))
            add_pair_tables(game, type(game).__module__, to_move=True, sets=("default",))
            for values in place_fields(game):
                if not isinstance(game, GridGame) or values["name"] == "item_pairs":
                    _features[game.name][values["name"]] = Feature(**values, sets=(FREE_SET,))
            _furnished.add(game)


def add_pair_tables(game: str | Game, module: str, to_move: bool, sets: Sequence[str] = ()) -> None:
    """Declare the pair tables of a game that lists its items, as features of `module`."""
    game = get_game(game)
    for values in pair_table_fields(game, module, to_move):
        _features[game.name][values["name"]] = Feature(**values, sets=tuple(sets))


def get_feature(game: Game, name: str) -> Feature:
    known = {each.name: each for each in list_features(game)}
    if name not in known:
        raise unknown_name(f"{game.name} feature", name, known)
    return known[name]


def built_in_feature(game: Game, name: str) -> Feature:
    """Like `get_feature`, even if a user's feature has taken the name."""
    return _displaced.get((game.name, name)) or get_feature(game, name)


def first_features(game: Game, chosen: FeatureChoice | None) -> tuple[Feature, ...]:
    """The features named, but for the large tables that come only with the set "default"."""
    items = choice_items(chosen)
    others = [item for item in items if item != "default"]
    named = select_features(game, others) if others else ()
    return tuple(x for x in select_features(game, items) if x in named or not x.is_large)


def matrix_features(game: Game, chosen: FeatureChoice | None) -> tuple[Feature, ...]:
    """The features named, for a matrix. A set's features that scale the score are left out."""
    items = choice_items(chosen)
    named = {getattr(item, "name", item) for item in items}
    selected = first_features(game, items)
    kept = tuple(each for each in selected if not each.scales)
    for each in selected:
        if each.scales and (each.name in named or not kept):
            raise InputError(
                f"{each.name} scales the score, which no column of a matrix can do; leave it out"
            )
    return kept


def choice_items(chosen: FeatureChoice | None) -> list[FeatureItem]:
    """Each name or feature that was chosen."""
    if isinstance(chosen, str):
        return [name.strip() for name in chosen.split(",") if name.strip()]
    return (
        ["default"] if chosen is None else [*chosen] if isinstance(chosen, Iterable) else [chosen]
    )


def select_features(game: Game, chosen: FeatureChoice | None) -> tuple[Feature, ...]:
    """The features named, in order. A name may be a set's; text may list several, with commas."""
    known = list_features(game)
    by_name: dict[str, list[Feature]] = {"all": known, "default": []}
    for each in [*known, *(x for x in _displaced.values() if x.game is game)]:
        for name in {each.name, *each.sets}:
            by_name.setdefault(name, []).append(each)
    by_name |= {x.name: [x] for x in known if not x.is_built_in}  # even if a set has its name
    declared = [each for each in known if FREE_SET not in each.sets]
    by_name["default"] = by_name["default"] or declared or known
    selected: list[Feature] = []
    for item in choice_items(chosen):
        if isinstance(item, Feature) and item.game is not game:
            raise InputError(f"{item.name} is a feature of {item.game.name}, not of {game.name}")
        if isinstance(item, str) and item not in by_name:
            raise unknown_name(f"{game.name} feature", item, sorted(by_name))
        if isinstance(item, str):
            selected += by_name[item]
        else:
            selected.append(item if isinstance(item, Feature) else _bare_function(game, item))
    if not selected:
        raise InputError(f"choose at least one {game.name} feature")
    return tuple({each.name: each for each in selected}.values())
