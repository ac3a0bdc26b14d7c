"""A model bound for compiled code: its features' addresses and its integer weights."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evallearn.features.feature import Feature
from evallearn.features.terms import WEIGHT_UNIT, Record, endgame_part, opening_part
from evallearn.games import Board, Game
from evallearn.native import Pointer, Struct, kernel
from evallearn.native.bits import divide
from evallearn.native.primitives import call, elements_from, prefetch, shifted, word_at

SCALE = 400 / math.log(10)  # a score of 400 means odds of ten to one, as with Elo
MAX_SCORE = 20_000

_CACHE_ENTRIES = 1 << 13


class _FeatureCall(Struct):
    address: int
    offset: int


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


class Evaluator(Struct):
    """Holds caches, so each thread needs its own."""

    prepare_address: int
    full_phase: int
    weights: Pointer[int]
    calls: Pointer[_FeatureCall]
    call_count: int
    uncached_count: int
    groups: Pointer[_CachedGroup]
    group_count: int

    def _sum(self, board: Board, first: int, end: int) -> int:
        total = 0
        for index in range(first, end):
            each = self.calls[index]
            total += call(each.address, board, elements_from(self.weights, each.offset), 0)
        return total

    def score(self, board: Board) -> int:
        """The static score for the first player. It writes the board's scratch fields."""
        for index in range(self.group_count):
            prefetch(self.groups[index].entry(board))
        if self.prepare_address:
            call(self.prepare_address, board)
        total = self._sum(board, 0, self.uncached_count)
        for index in range(self.group_count):
            group = self.groups[index]
            key, entry = word_at(board, group.key_offset), group.entry(board)
            if entry.key != key:
                entry.key, entry.total = key, self._sum(board, group.first, group.end)
            total += entry.total
        blended = opening_part(total)
        if self.full_phase:
            endgame = endgame_part(total) * (self.full_phase - board.phase)
            blended = divide(blended * board.phase + endgame, self.full_phase)
        return min(max(divide(blended, WEIGHT_UNIT), -MAX_SCORE), MAX_SCORE)

    def opening_share(self, board: Board) -> float:
        """How much the opening weights count, from 0 to 1; the endgame weights get the rest."""
        return board.phase / self.full_phase if self.full_phase else 1.0

    def record_terms(self, board: Board, record: Record) -> None:
        if self.prepare_address:
            call(self.prepare_address, board)
        record.count = 0
        for index in range(self.call_count):
            record.offset = self.calls[index].offset
            call(self.calls[index].address, board, 0, record)


def feature_offsets(features: Sequence[Feature]) -> list[int]:
    """Where each feature's entries start, and then their total."""
    return [0, *itertools.accumulate(each.size for each in features)]


def bind_evaluator(
    game: Game, features: Sequence[Feature], packed_weights: NDArray[np.int64] | None
) -> Evaluator:
    """Without weights, it can only record terms. The first use may compile the features."""
    offsets = dict(zip(features, feature_offsets(features), strict=False))
    ordered = sorted(features, key=lambda each: each.depends_on or "")
    calls = _FeatureCall.allocate(len(ordered))
    for index, each in enumerate(ordered):
        calls[index] = _FeatureCall(address=each.kernel.address, offset=offsets[each]).to_row()

    caches = [each.depends_on for each in ordered]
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
    prepares = "prepare" in game.kernels and any(each.uses_scratch for each in features)
    evaluator = Evaluator(
        prepare_address=game.kernels["prepare"].address if prepares else 0,
        full_phase=game.full_phase,
        weights=packed_weights,
        calls=calls,
        call_count=len(ordered),
        uncached_count=caches.count(None),
        groups=np.array([group.to_row() for group in groups], np.uint8),
        group_count=len(groups),
    )
    evaluator.keep_alive(groups)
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


@kernel
def record_terms(evaluator: Evaluator, board: Board, record: Record) -> None:
    evaluator.record_terms(board, record)
