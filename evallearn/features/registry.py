"""The `feature` decorator, and features by name."""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from evallearn.errors import InputError, unknown_name
from evallearn.features.feature import Feature
from evallearn.games import Game, get_game
from evallearn.games.registry import BUILT_IN_GAMES
from evallearn.native.kernels import is_built_in

MAX_WEIGHTS = 1 << 23  # entries in one model

FeatureChoice = str | Feature | Iterable[str | Feature]

_features: defaultdict[str, dict[str, Feature]] = defaultdict(dict)


def feature(
    game: str | Game,
    *table: int | Sequence[str],
    depends_on: str | None = None,
    uses_scratch: bool = True,
    sets: Sequence[str] = (),
    textbook: Sequence[float] | None = None,
    needs_forcing_rows: bool = False,
) -> Callable[[Callable[..., Any]], Feature]:
    """Make a function a feature of `game`, named after the function.

    It is called once for each side, and the second player's terms are subtracted. Without `table`
    it is `f(board, side)`, and returns a number. With one or more axes (a length, or the entries'
    names) it is `f(board, side, terms)`, and calls `terms.add(index, value)`; the last axis varies
    fastest.

    depends_on: one of the game's `cache_keys`, such as "pawns"; its score is then cached.
    uses_scratch: False promises that it reads nothing that the game's `prepare` fills.
    sets: names that select it along with others. "default" is used when none are chosen.
    textbook: its weights in the `material` player. They are fitted without a ridge.
    needs_forcing_rows: keep positions in check, or with a forced capture, in training.
    """
    if not isinstance(game, str | Game):
        raise InputError('name the game in the decorator, as in @feature("chess")')
    rules = get_game(game)
    axes = tuple(axis if isinstance(axis, int) else tuple(map(str, axis)) for axis in table)

    def register(function: Callable[..., Any]) -> Feature:
        made = Feature(
            function.__name__, rules, function, axes, depends_on, uses_scratch, tuple(sets),
            None if textbook is None else tuple(textbook), needs_forcing_rows,
        )  # fmt: skip
        _check_declaration(made)
        _features[rules.name][made.name] = made
        return made

    return register


def _check_declaration(made: Feature) -> None:
    code = made.function.__code__
    place = f"{code.co_filename}, line {code.co_firstlineno}: {made.name}"
    if min(made.shape, default=1) < 1 or made.size > MAX_WEIGHTS:
        raise InputError(f"{place}: a table has from 1 to {MAX_WEIGHTS:,} entries")
    if any(len(set(axis)) < len(axis) for axis in made.axes if not isinstance(axis, int)):
        raise InputError(f"{place}: two entries of its table have the same name")
    if code.co_argcount != (3 if made.axes else 2):
        expected = "(board, side, terms), as a table" if made.axes else "(board, side), or a table"
        raise InputError(f"{place} must take {expected}")
    if made.textbook is not None and len(made.textbook) != made.size:
        raise InputError(f"{place}: give one textbook weight for each of its {made.size} entries")
    if made.depends_on is not None and made.depends_on not in made.game.cache_keys:
        raise InputError(f"{place}: {unknown_name('cache', made.depends_on, made.game.cache_keys)}")
    if not is_built_in(made.function):
        built_in = [each for each in list_features(made.game) if is_built_in(each.function)]
        if made.name in {"all"}.union(*({each.name, *each.sets} for each in built_in)):
            raise InputError(f"{place}: a built-in feature or set has this name; choose another")


def list_features(game: str | Game) -> list[Feature]:
    """Every feature of a game: the built-in ones, then any that have been declared since."""
    name = get_game(game).name
    if name in BUILT_IN_GAMES:
        importlib.import_module(f"evallearn.features.{name}")
    return list(_features[name].values())


def get_feature(game: Game, name: str) -> Feature:
    known = {each.name: each for each in list_features(game)}
    if name not in known:
        raise unknown_name(f"{game.name} feature", name, known)
    return known[name]


def select_features(game: Game, chosen: FeatureChoice | None) -> tuple[Feature, ...]:
    """The features named, in order. A name may be a set's; text may list several, with commas."""
    known = list_features(game)
    by_name: dict[str, list[Feature]] = {"all": known, "default": []}
    for each in known:
        for name in {each.name, *each.sets}:
            by_name.setdefault(name, []).append(each)
    by_name["default"] = by_name["default"] or known
    if isinstance(chosen, str):
        chosen = [name.strip() for name in chosen.split(",") if name.strip()]
    selected: list[Feature] = []
    for item in (
        ["default"] if chosen is None else [chosen] if isinstance(chosen, Feature) else chosen
    ):
        if isinstance(item, Feature) and item.game is not game:
            raise InputError(f"{item.name} is a feature of {item.game.name}, not of {game.name}")
        if isinstance(item, str) and item not in by_name:
            raise unknown_name(f"{game.name} feature", item, sorted(by_name))
        selected += by_name[item] if isinstance(item, str) else [item]
    if not selected:
        raise InputError(f"choose at least one {game.name} feature")
    return tuple({each.name: each for each in selected}.values())
