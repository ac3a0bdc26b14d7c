"""The pair tables that a game gets by listing its items: by their places, and by their offset."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from evallearn.features.declaration import Axis
from evallearn.features.pairs import PairTerms
from evallearn.features.terms import Terms
from evallearn.games import Game
from evallearn.games.items import Items
from evallearn.native import inline

_Index = Callable[[int, int, int, int], int]  # a pair's entry, by its kinds and places

_UNUSED = -(1 << 40)  # the row of a place that a symmetry takes to one with a higher number


def pair_table_fields(game: Game, module: str, to_move: bool) -> Iterator[dict[str, Any]]:
    """The fields of a `Feature` for each table, as if `module` had declared it."""
    items = game.items
    if items is None:
        return
    tables = {"pairs": ("Each pair of items, by their kinds and their places.", _by_places)}
    if items.coordinates:
        tables["pair_offsets"] = "Each pair of items, by their kinds and their offset.", _by_offset
    for name, (about, make) in tables.items():
        index, axes = make(items, items.kind_names[: None if to_move else len(items.kinds)])
        function = _shared_across_symmetries(items, index, to_move)
        function.__name__, function.__doc__, function.__module__ = name, about, module
        yield pair_fields(game, PairTerms(items, function, to_move), axes)


def pair_fields(game: Game, pair: PairTerms, axes: tuple[Axis, ...]) -> dict[str, Any]:
    """The fields of the `Feature` that adds these terms."""
    named = {"name": pair.function.__name__, "game": game, "axes": axes}
    return named | {"function": pair.for_board(), "uses_scratch": False, "pair": pair}


def _by_places(items: Items, first_kinds: tuple[str, ...]) -> tuple[_Index, tuple[Axis, ...]]:
    place_count, item_count = len(items.places), items.count
    kept = [x for x in range(place_count) if all(each[x] <= x for each in items.symmetries)]
    row_count = len(kept)
    row_of_place = np.array([kept.index(x) if x in kept else _UNUSED for x in range(place_count)])

    def entry_by_places(kind: int, place: int, other_kind: int, other_place: int) -> int:
        row = kind * row_count + row_of_place[place]
        return int(row * item_count + other_kind * place_count + other_place)

    kept_names = tuple(items.places[place] for place in kept)
    return entry_by_places, (first_kinds, kept_names, items.kind_names, tuple(items.places))


def _by_offset(items: Items, first_kinds: tuple[str, ...]) -> tuple[_Index, tuple[Axis, ...]]:
    rows, columns = zip(*items.coordinates, strict=True)
    height, width = max(rows) - min(rows), max(columns) - min(columns)
    axes = [
        tuple(f"{name} {step:+}" for step in range(-most, most + 1))
        for name, most in (("rows", height), ("columns", width))
        if most
    ]
    kind_count, offset_count = 2 * len(items.kinds), (2 * height + 1) * (2 * width + 1)
    spot = np.array([row * (2 * width + 1) + column for row, column in items.coordinates])

    def entry_by_offset(kind: int, place: int, other_kind: int, other_place: int) -> int:
        offset = offset_count // 2 + spot[other_place] - spot[place]
        return int((kind * kind_count + other_kind) * offset_count + offset)

    return entry_by_offset, (first_kinds, items.kind_names, *axes)


def _shared_across_symmetries(items: Items, index: _Index, to_move: bool) -> Callable[..., None]:
    """Of the entries that a pair's images have, each takes the highest."""
    kind_count, opposite = len(items.kinds), np.array(items.opposite)
    place_count, symmetry_count = len(items.places), len(items.symmetries)
    images = np.concatenate([range(place_count), *items.symmetries])

    @inline
    def shared_entry(kind: int, place: int, other_kind: int, other_place: int) -> int:
        highest = 0
        for symmetry in range(symmetry_count + 1):
            image = images[symmetry * place_count + place]
            other_image = images[symmetry * place_count + other_place]
            highest = max(highest, index(kind, image, other_kind, other_image))
            if kind == other_kind:
                highest = max(highest, index(kind, other_image, kind, image))
        return highest

    def add_entry(kind: int, place: int, other_kind: int, other_place: int, terms: Terms) -> None:
        # Both sides are asked about a pair of enemies. It counts for the one with the higher entry.
        enemy_kind = -1 if to_move else other_kind - kind_count
        if enemy_kind > kind:
            return
        entry = shared_entry(kind, place, other_kind, other_place)
        if enemy_kind < kind or entry > shared_entry(
            kind, opposite[other_place], other_kind, opposite[place]
        ):
            terms.add(entry)

    return add_entry
