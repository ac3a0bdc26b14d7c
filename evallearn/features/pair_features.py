"""`pair_feature`: a feature of two items at a time, whose sum the search updates move by move."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from evallearn.errors import InputError
from evallearn.features.pair_tables import pair_fields
from evallearn.features.pairs import PairTerms
from evallearn.features.registry import Feature, add_feature, as_axes, several
from evallearn.games import Game, get_game

_PARAMETERS = ("kind", "place", "other_kind", "other_place", "terms")


def pair_feature(
    game: str | Game,
    *table: int | Sequence[str],
    to_move: bool = False,
    sets: Sequence[str] = (),
    examples: Sequence[str] = (),
) -> Callable[[Callable[..., Any]], Feature]:
    """Make a function of two items a feature. Beside other pair tables, it takes no time in play.

    The function is `f(kind, place, other_kind, other_place, terms)`, and calls `terms.add` as any
    feature does. It sees a pair as the side being described does: that side's kinds are numbered
    first, and then the enemy's. The item with the lower kind, or else the lower place, comes first,
    and it is always that side's own.

    Args:
        game: A game that lists its `items`, or its name.
        *table: The axes of its table of weights. With none, it has the one entry 0.
        to_move: Describe the side to move alone, and also the pairs of two enemy items.
        sets: As in `feature`.
        examples: As in `feature`.

    Returns:
        A decorator that registers the function and returns a `Feature`.

    Raises:
        InputError: The game has no items, or the function takes other parameters.
    """
    rules, axes = get_game(game), as_axes(table) or (("pairs",),)
    items = rules.items
    if items is None:
        raise InputError(f"{rules.name} does not list its `items`, so it has no pairs")

    def register(function: Callable[..., Any]) -> Feature:
        if not inspect.isfunction(function) or function.__code__.co_argcount != len(_PARAMETERS):
            raise InputError(f"@pair_feature goes on a function of ({', '.join(_PARAMETERS)})")
        fields = pair_fields(rules, PairTerms(items, function, to_move), axes)
        made = Feature(**fields, sets=several(sets), examples=several(examples))
        add_feature(made)
        return made

    return register
