"""Tied weights: one column for several places in an engine's source.

A column may name its places, as in `value[1]=value[7]`. Or the source may show the tie: an array
that is the same for both colours, or on both wings, where only one half has columns.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.formats.declarations import Index
from evallearn.formats.source_weights import SourceWeights, Table
from evallearn.formats.tuned import element_name, table_of

Ties = dict[str, dict[str, int]]  # for each column, its places' names and signs

_FEWEST_VALUES = 3  # a table with fewer different values is symmetric by chance


def with_mirror_images(source: SourceWeights, named: Ties, tapered: bool) -> Ties:
    """The places that each column names, and with them those that mirror them."""
    ties = {column: dict(places) for column, places in named.items()}
    traced: defaultdict[str, dict[Index, tuple[str, int]]] = defaultdict(dict)
    for column, places in ties.items():
        for name, sign in places.items():
            table, index = table_of(name)
            traced[table][index] = column, sign
    for table, owners in traced.items():
        values = _weights(source, table, len(next(iter(owners))), tapered)
        if values is not None and len(np.unique(np.abs(values))) >= _FEWEST_VALUES:
            for index, (column, sign) in _mirrored(values, owners).items():
                ties[column][element_name(table, index)] = sign
    return ties


def _weights(source: SourceWeights, name: str, axes: int, tapered: bool) -> Floats | None:
    """An array's present weights, with the phases along one more axis, the last."""
    table: Table | None = source.table(name)
    tables = [table] if table else [source.table(name, half) for half in (0, 1)]
    found = [x for each in tables if each and (x := source.values(each)) is not None]
    if not axes or len(found) < len(tables) or found[0].shape != found[-1].shape:
        return None
    if found[0].ndim == axes:
        return np.stack(found, axis=-1)
    if table is None or not tapered or found[0].ndim != axes + 1:
        return None
    phase = axes if table.declaration.first_pair else source.phase_axis(table)
    return None if phase is None else np.moveaxis(found[0], phase, -1)


def _mirrored(values: Floats, owners: dict[Index, tuple[str, int]]) -> dict[Index, tuple[str, int]]:
    """The elements without a column that a symmetry of the whole array joins to one with."""
    shape, flat = values.shape[:-1], values.reshape(-1, values.shape[-1])
    inside = {x: owner for x, owner in owners.items() if len(x) == len(shape)}
    inside = {x: owner for x, owner in inside.items() if np.less(x, shape).all()}
    known = {int(np.ravel_multi_index(x, shape)): owner for x, owner in inside.items()}
    traced = set(known)
    for image in _symmetries(shape):
        sign = next((sign for sign in (1, -1) if (flat[image] == sign * flat).all()), 0)
        moved = {int(image[at]): owner for at, owner in known.items() if image[at] != at}
        if sign and moved.keys().isdisjoint(known):
            known |= {at: (column, sign * old) for at, (column, old) in moved.items()}
    added = known.keys() - traced
    return {tuple(map(int, np.unravel_index(at, shape))): known[at] for at in sorted(added)}


def _symmetries(shape: Index) -> Iterator[NDArray[np.intp]]:
    """Each element's image, under the usual ways to exchange the colours or the wings."""
    cells = np.arange(np.prod(shape)).reshape(shape)
    has_squares = shape[-1] == 64 or shape[-2:] == (8, 8)
    if len(shape) > (2 if shape[-2:] == (8, 8) else 1 if has_squares else 0):
        for order in _colour_swaps(shape[0]):
            yield cells[order].ravel()
            if has_squares:
                yield cells[order].ravel() ^ 56
    if has_squares or shape[-1] == 8:
        yield cells.ravel() ^ 7


def _colour_swaps(length: int) -> Iterator[NDArray[np.intp]]:
    """The colours fill a half each, or alternate, perhaps beside an entry for an empty square."""
    half = length // 2
    for start in range(1 + length % 2) if half else ():
        pieces = np.arange(2 * half)
        for swapped in ((pieces + half) % (2 * half), pieces ^ 1):
            order = np.arange(length)
            order[start : start + 2 * half] = start + swapped
            yield order
