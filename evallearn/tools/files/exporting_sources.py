"""`export --like`: copies of an engine's own source files, with new weights in them."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evallearn.display import one_line
from evallearn.errors import DataWarning, InputError, argument
from evallearn.features.form import Floats
from evallearn.formats import square_tables
from evallearn.formats.models import model_tables
from evallearn.formats.source_weights import Place, SourceWeights
from evallearn.formats.ties import with_mirror_images
from evallearn.formats.tuned import TunedWeights, element_name, table_of, tied_names
from evallearn.models import Model


def rewrite_sources(
    weights: Model | TunedWeights,
    paths: Sequence[Path],
    unit: int,
    first_square: str | None,
    mirror: bool,
) -> tuple[dict[Path, bytes], int, list[str]]:
    """Return each file's new content, how many numbers it changes, and the choices that were made.

    Raises:
        InputError: The files have no place for any weight, or a weight does not suit its place.
    """
    source, is_model = SourceWeights(*paths), isinstance(weights, Model)
    if isinstance(weights, TunedWeights):
        named, notes, left_out = *_tuned_by_place(weights, source, unit, mirror), list[str]()
    else:
        named, notes, left_out = _model_by_place(weights, source, unit, first_square)
    places = source.find({name: len(values) == 2 for name, values in named.items()})
    placed: dict[Place, list[float]] = {}
    for name, place in places.items():
        if is_model and len(place.values) < len(named[name]):
            named[name] = named[name].mean(keepdims=True)
            notes += [f"{table_of(name)[0]} is untapered, so it has the mean of both phases"]
        if len(place.values) < len(named[name]) and np.ptp(named[name]) >= 0.5:
            raise InputError(
                f"{source.title} has one number for {name}, whose opening and endgame weights "
                f"differ; make it a pair, or tune again with that file as {argument('start')}"
            )
        if place in placed:
            raise InputError(f"{source.title} has one place for {name} and for another weight")
        placed[place] = named[name][: len(place.values)].tolist()
    left_out += [name for name, values in named.items() if name not in places and values.any()]
    if is_model:
        left_out = list(dict.fromkeys(table_of(name)[0] for name in left_out))
    if not placed:
        example = next(iter(left_out or named), "")
        raise InputError(f"{source.title} declares none of the weights, such as {example}")
    contents = source.rewritten(placed)
    if left_out:
        what = "these" if is_model else f"{len(left_out):,} weights"
        names = one_line(", ".join(left_out[:5])) + ", ..." * (len(left_out) > 5)
        problem = f"{source.title} has no place for {what}, which were left out: {names}"
        warnings.warn(problem, DataWarning, stacklevel=5)
    return contents, sum(map(len, placed.values())), list(dict.fromkeys(notes))


def _tuned_by_place(
    tuned: TunedWeights, source: SourceWeights, unit: int, mirror: bool
) -> tuple[dict[str, Floats], list[str]]:
    ties, named = {column: tied_names(column) for column in tuned.names}, {}
    if mirror:
        ties = with_mirror_images(source, ties, tuned.tapered)
    for column, values in zip(tuned.names, tuned.weights * unit, strict=True):
        for name, sign in ties[column].items():
            if name in named:
                raise InputError(f"two columns name {name}")
            named[name] = sign * values
    seen = [f"{x} with {y}" for y in ties for x in ties[y] if x not in tied_names(y)]
    note = f"{len(seen):,} weights have no column, and were changed with those that they mirror"
    return named, [f"{note}: {one_line(', '.join(seen[:3]))}"] if seen else []


def _model_by_place(
    model: Model, source: SourceWeights, unit: int, first_square: str | None
) -> tuple[dict[str, Floats], list[str], list[str]]:
    """Chess's piece values and squares go into the usual tables, and the rest by their names."""
    found = square_tables.EngineTables()
    if model.game.name == "chess":
        found = square_tables.engine_tables(model, source, unit, first_square)
    named = dict(found.weights)
    for table in (each for each in model_tables(model) if each.name not in found.features):
        if source.declares(table.name):
            entries = zip(np.ndindex(table.shape), table.values * unit, strict=True)
            named |= {element_name(table.name, index): values for index, values in entries}
        elif table.values.any():
            found.left_out.append(table.name)
    return named, found.notes, found.left_out
