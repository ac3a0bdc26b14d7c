"""Making sure, before a model is bound, that its packed totals cannot overflow.

A feature adds at most its largest weight times the sum of its values' sizes. That sum is known for
a built-in feature or a grid's pattern. A user's gets a limit, which it checks in every position.
"""

import functools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.features.declaration import feature_offsets
from evallearn.features.form import WEIGHT_UNIT, Floats
from evallearn.features.registry import Feature
from evallearn.features.terms import MAX_TERMS
from evallearn.models.folding import folded_weights
from evallearn.models.pair_weights import pair_weights

_USUAL_MAGNITUDE = 1024
_CAPACITY = 0.999 * (1 << 31) / WEIGHT_UNIT  # points in half of a packed total
_LEEWAY = 256  # a user's feature has room for twice the most that vetting saw, and this much more


@dataclass(frozen=True)
class Layout:
    """Packed weights as features are handed them: a user's follow its limit; a pattern's, 0."""

    weights: NDArray[np.int64]
    offsets: dict[Feature, int]

    @functools.cached_property
    def pair_weights(self) -> list[NDArray[np.int64]]:
        """The tables of the pair features. The first has the pairwise features folded in."""
        tables = pair_weights(self.weights, self.offsets)
        pairwise = {each: offset for each, offset in self.offsets.items() if each.is_pairwise}
        if tables and pairwise:
            game = next(iter(pairwise)).game
            tables[0] += folded_weights(game, self.weights, pairwise)[:, :, None]
        return tables

    @property
    def beside_pairs(self) -> dict[Feature, int]:
        """The offsets of the features that `pair_weights` leaves to be called."""
        return {
            each: offset
            for each, offset in self.offsets.items()
            if each.pair is None and not (each.is_pairwise and self.pair_weights)
        }


_layouts: dict[int, Layout | None] = {}  # by the id of a model's packed weights, while they live


def built_in_magnitude(feature: Feature) -> int:
    """The most that a built-in feature's values come to, net of the other side's."""
    return _USUAL_MAGNITUDE if feature.pair is None else MAX_TERMS


def unpacked(packed: NDArray[np.int64]) -> Floats:
    """Packed weights as pairs, in points."""
    opening = (packed + (1 << 31)) >> 32
    return np.stack([opening, packed - (opening << 32)], axis=1, dtype=np.float64) / WEIGHT_UNIT


def lay_out(features: Sequence[Feature], packed: NDArray[np.int64]) -> Layout | None:
    """The layout of one model's weights, or None if they are too large to be summed packed."""
    if id(packed) not in _layouts:
        _layouts[id(packed)] = _new_layout(features, packed)
        weakref.finalize(packed, _layouts.pop, id(packed), None)
    return _layouts[id(packed)]


def _new_layout(features: Sequence[Feature], packed: NDArray[np.int64]) -> Layout | None:
    offsets = feature_offsets(features)
    tables = dict(zip(features, np.split(packed, offsets[1:]), strict=False))
    largest = {each: float(np.abs(unpacked(table)).max()) for each, table in tables.items()}
    users = [each for each in features if not each.is_built_in]
    usual = {each: each.vet().magnitude for each in users}
    allowed = {each: 2 * usual[each] + _LEEWAY for each in users if each.pattern is None}
    known = {x: usual.get(x, built_in_magnitude(x)) for x in features if x not in allowed}
    room = _CAPACITY - sum(known[each] * largest[each] for each in known)
    needed = sum(2 * allowed[each] * max(largest[each], 1 / WEIGHT_UNIT) for each in allowed)
    if room <= needed:
        return None
    limits = [int(allowed[each] * room / needed) if each in allowed else 0 for each in users]
    starts = [offsets[features.index(each)] for each in users]
    shifts = np.cumsum([not each.is_built_in for each in features]).tolist()
    moved = {x: at + shift for x, at, shift in zip(features, offsets, shifts, strict=False)}
    return Layout(np.insert(packed, np.array(starts, int), np.array(limits, int)), moved)
