"""Searching the intersections of a game's sets for counts that explain the model's errors.

Every pair is scored by its evidence: the squared slope of the loss by its two weights, over that
slope's variance between groups of games. A varied choice of the best is then extended by each
factor, and so on. The result is a shortlist, which `selection` judges.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.native import Array, Int8, Pointer, Struct, kernel, sized
from evallearn.native.bits import count
from evallearn.native.primitives import elements_from, local
from evallearn.native.threads import map_threads
from evallearn.tools.discovery.columns import SetColumns, Words
from evallearn.tools.discovery.residuals import Residuals, newton_gains
from evallearn.tools.discovery.terms import (
    HIGHEST_COUNT,
    MOST_FACTORS,
    Factor,
    SetTerm,
    in_reading_order,
)

Intersection = tuple[Factor, ...]

_LEAST_VARIANCE = 0.05
_BEAMS = (110, 70, 0)  # how many of the best are extended, of those with two factors, three...
_LISTED = (90, 130, 70)  # and how many are put on the shortlist
_TABLES_LISTED, _COUNT_TABLES_LISTED = 16, 20  # the first is for each number of factors
_CLEARLY_BETTER = 1.1  # than the term that it extends
_NOISE_PER_ENTRY = 3.0  # a little more than the evidence that two weights show by chance
_TILE = 256  # rows: a few games, whose sets all stay in the processor's cache
_UNIT = 1 << 24  # sums are of integers, which the compiler may reorder into vectors
_CODES = MOST_FACTORS + 1


class _Tile(Struct):
    """An intersection for each side, in some consecutive rows."""

    rows: int  # in a whole line of `columns`
    length: int
    columns: Pointer[int]  # from the tile's first row
    first: Array[int] = sized(_TILE)
    second: Array[int] = sized(_TILE)

    def line(self, code: int, side: int) -> Pointer[int]:
        return elements_from(self.columns, (code >> 1 ^ side) * self.rows)

    def intersect(self, codes: Pointer[int]) -> None:
        length, place = self.length, 0
        for row in range(length):
            self.first[row], self.second[row] = -1, -1
        while codes[place] >= 0:
            first, second = self.line(codes[place], 0), self.line(codes[place], 1)
            negation = -(codes[place] & 1)
            for row in range(length):
                self.first[row] &= first[row] ^ negation
                self.second[row] &= second[row] ^ negation
            place += 1


def _add_slopes(tile: _Tile, code: int, slopes: Pointer[int], sums: Pointer[float]) -> None:
    """Add the tile's slope by each of two weights, and then their three products."""
    first, second, negation = tile.line(code, 0), tile.line(code, 1), -(code & 1)
    opening, endgame, rows = 0, 0, tile.rows
    for row in range(tile.length):
        value = count(tile.first[row] & (first[row] ^ negation))
        value -= count(tile.second[row] & (second[row] ^ negation))
        opening += value * slopes[row]
        endgame += value * slopes[rows + row]
    early, late = opening / _UNIT, endgame / _UNIT
    sums[0], sums[1] = sums[0] + early, sums[1] + late
    sums[2], sums[3], sums[4] = sums[2] + early**2, sums[3] + early * late, sums[4] + late**2


@kernel
def _sum_extensions(
    columns: Pointer[int],
    slopes: Pointer[int],
    rows: int,
    parents: Pointer[int],
    parent_count: int,
    codes: Pointer[int],
    code_count: int,
    sums: Pointer[float],
) -> None:
    """Add to the five sums of each parent with each factor."""
    tile = local(_Tile)
    for start in range(0, rows, _TILE):
        tile.rows, tile.length = rows, min(rows - start, _TILE)
        tile.columns = elements_from(columns, start)
        for parent in range(parent_count):
            tile.intersect(elements_from(parents, parent * _CODES))
            for index in range(code_count):
                own = elements_from(sums, 5 * (parent * code_count + index))
                _add_slopes(tile, codes[index], elements_from(slopes, start), own)


@kernel
def _count_squares(
    columns: Pointer[int], rows: int, codes: Pointer[int], total: int, counts: Pointer[Int8]
) -> None:
    tile = local(_Tile)
    for start in range(0, rows, _TILE):
        tile.rows, tile.length = rows, min(rows - start, _TILE)
        tile.columns = elements_from(columns, start)
        for index in range(total):
            tile.intersect(elements_from(codes, index * _CODES))
            first = elements_from(counts, 2 * index * rows + start)
            for row in range(tile.length):
                first[row], first[rows + row] = count(tile.first[row]), count(tile.second[row])


def load_kernels() -> None:
    _sum_extensions.load()
    _count_squares.load()


class TermValues:
    """The values of some terms' entries: the first player's, less the second's."""

    def __init__(self, terms: Sequence[SetTerm], sets: SetColumns) -> None:
        self._terms = terms
        self._codes = sets.codes([each for term in terms for each in term.intersections()])

    def counts(self, columns: Words) -> NDArray[np.int8]:
        """By intersection, side and row."""
        counts = np.empty((len(self._codes), 2, columns.shape[1]), np.int8)
        _count_squares(columns, columns.shape[1], self._codes, len(self._codes), counts)
        return counts

    def __call__(self, columns: Words) -> NDArray[np.int8]:
        """A line for each entry."""
        counts, start = self.counts(columns), 0
        lines = [np.zeros((0, columns.shape[1]), np.int8)]
        for term in self._terms:
            own = counts[start : start + (len(term.members) or 1)]
            start += len(own)
            if term.most:
                numbers = np.arange(1, term.most + 1, dtype=np.int8)[:, None, None]
                own = (np.minimum(own, term.most) == numbers).view(np.int8)
            lines.append(own[:, 0] - own[:, 1])
        return np.concatenate(lines)


@dataclass(frozen=True)
class _Scored:
    term: SetTerm
    gain: float


class SetSearch:
    def __init__(self, sets: SetColumns, parts: Sequence[Residuals], jobs: int) -> None:
        self._sets, self._parts, self._jobs = sets, parts, jobs
        members = [
            Factor(name, is_enemy)
            for name, each in sets.sets.items()
            for is_enemy in (False, True)
            if each.table and not (is_enemy and name in sets.one_sided)
        ]
        self._distinct = sets.factors()
        self._factors = list(dict.fromkeys(self._distinct + members))
        self._tables: dict[tuple[str | None, bool], list[int]] = {}
        for each in members:
            key = sets.sets[each.name].table, each.is_enemy
            self._tables.setdefault(key, []).append(self._factors.index(each))

    def shortlist(self) -> list[SetTerm]:
        """Terms that may be worth their time, with no two the same."""
        own = [each for each in self._distinct if not each.is_enemy]
        parents = [_Scored(SetTerm(()), 0), *(_Scored(SetTerm((each,)), 0) for each in own)]
        counts: list[_Scored] = []
        tables: list[_Scored] = []
        for beam, listed in zip(_BEAMS, _LISTED, strict=True):
            sums = self._sums([each.term.factors for each in parents])
            gains = newton_gains(sums, _LEAST_VARIANCE)
            tables += self._varied(self._table_terms(parents, sums, gains), _TABLES_LISTED)
            ranked = self._varied(self._count_terms(parents, gains), max(beam, listed))
            counts += ranked[:listed]
            longer = len(parents[-1].term.factors) + 1
            parents = [x for x in ranked if len(x.term.factors) == longer][:beam]
            if not parents:
                break
        best = [self._simplest(x.term) for x in sorted(counts, key=lambda x: -x.gain)]
        terms = [*best, *(each.term for each in tables), *self._by_count(best)]
        return [term for term in dict.fromkeys(terms) if self._would_pass_vetting(term)]

    def _sums(self, parents: Sequence[Intersection]) -> Floats:
        """By parent and factor, the five sums of `_add_slopes` for their intersection."""
        parent_codes = self._sets.codes(parents)
        codes = np.array([self._sets.code(each) for each in self._factors], np.int64)

        def work(part: Residuals) -> Floats:
            sums = np.zeros((len(parents), len(codes), 5))
            slopes = np.rint(part.shares * part.slopes * _UNIT).astype(np.int64)
            _sum_extensions(
                part.part.sets, slopes, len(part), parent_codes, len(parents), codes, len(codes),
                sums,
            )  # fmt: skip
            return sums

        total: Floats = functools.reduce(np.add, map_threads(work, self._parts, self._jobs))
        return total

    def _is_a_count(self, factors: Intersection) -> bool:
        """Whether the factors pick out squares, and not the same ones in every position."""
        squares = [each for each in factors if not self._sets.sets[each.name].is_condition]
        is_bounded = any(not each.is_negated for each in squares)
        return is_bounded and any(each.name not in self._sets.fixed for each in squares)

    def _tidy(self, term: SetTerm) -> SetTerm:
        return in_reading_order(term, self._sets.sets, self._sets.one_sided)

    def _count_terms(self, parents: Sequence[_Scored], gains: Floats) -> Iterable[_Scored]:
        """Each parent's best few extensions."""
        for parent, line in zip(parents, gains[:, : len(self._distinct)], strict=True):
            for index in np.argsort(-line)[: 6 if parent.term.factors else None].tolist():
                factors = (*parent.term.factors, self._factors[index])
                is_new = len(set(factors)) == len(factors) and self._is_a_count(factors)
                if is_new and line[index] > _CLEARLY_BETTER * parent.gain:
                    yield _Scored(self._tidy(SetTerm(factors)), float(line[index]))

    def _table_terms(
        self, parents: Sequence[_Scored], sums: Floats, gains: Floats
    ) -> Iterable[_Scored]:
        """Each parent split by each table of sets, less the entries that it never has."""
        for parent, own_sums, line in zip(parents, sums, gains, strict=True):
            fixed = {(self._sets.sets[x.name].table, x.is_enemy) for x in parent.term.factors}
            for indices in (x for table, x in self._tables.items() if table not in fixed):
                seen = [x for x in indices if own_sums[x, 2] + own_sums[x, 4] > 0]
                gain = line[seen].sum() - _NOISE_PER_ENTRY * len(seen)
                members = tuple(self._factors[index] for index in seen)
                is_table = len(seen) > 1 and self._is_a_count(parent.term.factors + members)
                if is_table and gain > _CLEARLY_BETTER * parent.gain:
                    yield _Scored(self._tidy(SetTerm(parent.term.factors, members)), float(gain))

    def _varied(self, found: Iterable[_Scored], wanted: int) -> list[_Scored]:
        """The best, with a handicap for each set that those before it have used.

        Otherwise they would all be variants of the one best idea.
        """
        left = list({round(each.gain, 6): each for each in found}.values())  # equal ones are alike
        names = list(self._sets.sets)
        uses = np.array([[x in each.term.set_names for x in names] for each in left], float)
        gains, used, chosen = np.array([each.gain for each in left]), np.zeros(len(names)), []
        for _ in range(min(wanted, len(left))):
            crowding = (uses * used).max(axis=1)
            best = int(np.argmax(gains / (1 + crowding)))
            chosen.append(left[best])
            gains[best], used = -np.inf, used + uses[best]
        return chosen

    def _simplest(self, term: SetTerm) -> SetTerm:
        """The term without any factor that changes nothing."""
        for factor in reversed(term.factors):
            shorter = SetTerm(tuple(each for each in term.factors if each != factor))
            if self._is_a_count(shorter.factors):
                values = TermValues([term, shorter], self._sets)
                samples = self._sets.sample, self._parts[0].part.sets
                if all(np.array_equal(*values.counts(columns)) for columns in samples):
                    term = shorter
        return self._tidy(term)

    def _by_count(self, terms: Sequence[SetTerm]) -> list[SetTerm]:
        """Tables for the best terms whose counts vary enough."""
        if not terms:
            return []
        counts = TermValues(terms, self._sets).counts(self._parts[0].part.sets)
        highest = np.minimum(np.quantile(counts, 0.995, axis=(1, 2)), HIGHEST_COUNT + 2).astype(int)
        tables = [
            SetTerm(term.factors, most=min(most, HIGHEST_COUNT))
            for term, most in zip(terms, highest.tolist(), strict=True)
            if 2 <= most < HIGHEST_COUNT + 2
        ]
        return tables[:_COUNT_TABLES_LISTED]

    def _would_pass_vetting(self, term: SetTerm) -> bool:
        """A feature must be seen in the game's sample of random positions."""
        return bool(TermValues([term], self._sets)(self._sets.sample).any())
