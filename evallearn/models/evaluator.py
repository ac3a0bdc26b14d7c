"""A model bound for compiled code: its features' addresses and its integer weights."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import (
    MAX_SCORE,
    WEIGHT_UNIT,
    blend,
    blended_units,
    opening_share,
    packed_score,
    scaled_score,
    scaling_factor,
)
from evallearn.features.matrix import FeatureCall, FeatureCalls, call_fields, scaling_calls_of
from evallearn.features.registry import Feature
from evallearn.features.terms import Record
from evallearn.games import Board, Game
from evallearn.models.fusion import scoring_calls
from evallearn.models.headroom import lay_out, unpacked
from evallearn.models.pair_sum import PairSum, new_pair_sum
from evallearn.native import Pointer, Struct, inline, kernel
from evallearn.native.primitives import call, elements_from, local, prefetch, shifted, word_at

_CACHE_ENTRIES = 1 << 13


class _CacheEntry(Struct):
    key: int
    total: int


class _CachedGroup(Struct):
    """The features from `first` up to `end`, whose sum depends only on one key of the board."""

    first: int
    end: int
    key_offset: int
    entries: Pointer[_CacheEntry]

    def entry(self, board: Board) -> _CacheEntry:
        return self.entries[word_at(board, self.key_offset) & (_CACHE_ENTRIES - 1)]


class Evaluator(FeatureCalls):
    """Holds caches, so each thread needs its own."""

    calls: Pointer[FeatureCall]
    weights: Pointer[int]
    uncached_count: int
    groups: Pointer[_CachedGroup]
    group_count: int
    pair_sums: Pointer[PairSum]
    pair_sum_count: int
    scaling_calls: Pointer[FeatureCall]
    scaling_count: int
    calls_python: int  # 1 if its features or the rules do, so that each node is slow

    def _scaled(self, board: Board, total: int) -> int:
        unscaled, scaling = blended_units(total, board.phase, self.full_phase), 0
        for index in range(self.scaling_count):
            each = self.scaling_calls[index]
            weights = elements_from(self.weights, each.offset)
            scaling += call(each.address, board, weights, 0, int(unscaled < 0))
        return scaled_score(unscaled, blended_units(scaling, board.phase, self.full_phase))

    def _sum(self, board: Board, first: int, end: int) -> int:
        total = 0
        for index in range(first, end):
            each = self.calls[index]
            total += call(each.address, board, elements_from(self.weights, each.offset), 0)
        return total

    def score(self, board: Board) -> int:
        """The static score for the first player."""
        self.prepare(board)
        return self.prepared_score(board, 0)

    @inline
    def prepare(self, board: Board) -> None:
        """Write the board's scratch fields."""
        for index in range(self.group_count):
            prefetch(self.groups[index].entry(board))
        if self.prepare_address:
            call(self.prepare_address, board)

    def prepared_score(self, board: Board, plies: int) -> int:
        """`plies` is how many of the boards before it on its stack are its ancestors."""
        total = self._sum(board, 0, self.uncached_count)
        for index in range(self.pair_sum_count):
            total += call(self.pair_sums[index].address, board, self.pair_sums[index], plies)
        for index in range(self.group_count):
            group = self.groups[index]
            key, entry = word_at(board, group.key_offset), group.entry(board)
            if entry.key != key:
                entry.key, entry.total = key, self._sum(board, group.first, group.end)
            total += entry.total
        if self.scaling_count:
            return self._scaled(board, total)
        return packed_score(total, board.phase, self.full_phase)


def calls_python(game: Game, features: Sequence[Feature]) -> bool:
    """Whether a search would run Python, which only one thread can do at a time."""
    return not game.is_compiled or any(each.uncompiled for each in features)


def bind_evaluator(
    game: Game, features: Sequence[Feature], packed_weights: NDArray[np.int64], fused: bool
) -> Evaluator:
    """The first use may compile the features; `fused`, also together, which is faster to run."""
    layout = lay_out(features, packed_weights)
    if layout is None:
        return _bind_large(game, features, packed_weights)
    calls = scoring_calls(layout.beside_pairs if fused else layout.offsets, fused)
    pair_sums = [new_pair_sum(game, table) for table in layout.pair_weights] if fused else []
    caches = [each.cache for each in calls]
    groups = [
        _CachedGroup(
            first=caches.index(name),
            end=caches.index(name) + caches.count(name),
            key_offset=game.board_type.fields[field].offset,
            entries=_empty_cache(),
        )
        for name, field in game.cache_keys.items()
        if name in caches
    ]
    evaluator = Evaluator(
        **call_fields(game, features),
        calls=np.array([(each.address, each.offset) for each in calls], np.int64),
        weights=layout.weights,
        uncached_count=caches.count(None),
        groups=np.array([group.to_row() for group in groups], np.uint8),
        group_count=len(groups),
        pair_sums=np.array([each.to_row() for each in pair_sums], np.uint8),
        pair_sum_count=len(pair_sums),
        scaling_calls=scaling_calls_of(features, list(layout.offsets.values())),
        scaling_count=sum(each.scales for each in features),
        calls_python=calls_python(game, features),
    )
    evaluator.keep_alive([groups, pair_sums])
    return evaluator


class _LargeModel(FeatureCalls):
    """A model whose totals might not fit in packed integers."""

    pairs: Pointer[float]  # each entry's two weights, in points

    def weighted_sum(self, board: Board, record: Record) -> float:
        opening, endgame = 0.0, 0.0
        for term in range(record.count):
            opening += record.values[term] * self.pairs[2 * record.indices[term]]
            endgame += record.values[term] * self.pairs[2 * record.indices[term] + 1]
        return float(blend(opening_share(board.phase, self.full_phase), opening, endgame))


@kernel
def _large_total(board: Board, model: _LargeModel, unused: int) -> int:
    """Stands in for all the features: it sums in reals, and packs the clipped score."""
    record = local(Record)
    model.record_terms(board, record)
    score = model.weighted_sum(board, record)
    model.record_scaling(board, int(score < 0), record)
    score *= scaling_factor(model.weighted_sum(board, record))
    units = round(min(max(score, -MAX_SCORE), MAX_SCORE) * WEIGHT_UNIT)
    return int((units << 32) + units)


def _bind_large(game: Game, features: Sequence[Feature], packed: NDArray[np.int64]) -> Evaluator:
    fields = call_fields(game, features)
    model = _LargeModel(**fields, pairs=unpacked(packed))
    evaluator = Evaluator(
        **fields,
        calls=FeatureCall(address=_large_total.address).to_row(),
        weights=model.to_row().view(np.int64),
        uncached_count=1,
        calls_python=calls_python(game, features),
    )
    evaluator.keep_alive(model)
    return evaluator


def _empty_cache() -> NDArray[np.int64]:
    """Each entry starts with a key that belongs in another, so that nothing matches it."""
    entries = np.zeros((_CACHE_ENTRIES, 2), np.int64)
    entries[0, 0] = 1
    return entries


@kernel
def score_boards(
    evaluator: Evaluator, boards: Board, board_size: int, total: int, scores: Pointer[int]
) -> None:
    for index in range(total):
        scores[index] = evaluator.score(shifted(boards, index * board_size))
