"""What can be discovered: a count over an intersection of sets, or a pattern of cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evallearn.errors import InputError, require_range, unknown_name
from evallearn.features.square_sets import SquareSet, for_the_enemy
from evallearn.games import Game

Sets = Mapping[str, SquareSet]  # by name

MOST_FACTORS = 4
HIGHEST_COUNT = 6  # that a table by the count tells apart

_LONGEST_NAME = 54
_FILLER = {"a", "an", "and", "are", "kind", "of", "our", "the", "there"}


class Factor(NamedTuple):
    """One set, of the side being described or of its enemy; or the squares outside that set."""

    name: str
    is_enemy: bool = False
    is_negated: bool = False

    def phrase(self, sets: Sets) -> str:
        return for_the_enemy(sets[self.name].phrase) if self.is_enemy else sets[self.name].phrase


@dataclass(frozen=True)
class SetTerm:
    """The number of squares that are in all of its factors.

    With `members`, it is a table with that number for each of them as one more factor. With
    `most`, it is a table with an entry for each number up to `most`, which stands for more too.
    """

    factors: tuple[Factor, ...]
    members: tuple[Factor, ...] = ()
    most: int = 0

    @property
    def size(self) -> int:
        """How many entries are searched. That for a count of 0 follows from the others."""
        return len(self.members) or self.most or 1

    @property
    def set_names(self) -> set[str]:
        return {each.name for each in (*self.factors, *self.members)}

    def intersections(self) -> list[tuple[Factor, ...]]:
        return [(*self.factors, each) for each in self.members] or [self.factors]

    def labels(self) -> list[str]:
        """The names of its table's entries; none if it is a single number."""
        counts = [*map(str, range(self.most)), f"{self.most} or more"] if self.most else []
        return counts or [each.name.replace("_", " ") for each in self.members]

    def for_the_enemy(self) -> "SetTerm":
        """The same term with the sides swapped, whose weights are this one's negated."""
        factors, members = (
            tuple(each._replace(is_enemy=not each.is_enemy) for each in group)
            for group in (self.factors, self.members)
        )
        return SetTerm(factors, members, self.most)

    def sentence(self, sets: Sets) -> str:
        squares = [each for each in self.factors if not sets[each.name].is_condition]
        has_subject = bool(squares) and _is_subject(squares[0], sets)
        subject = squares.pop(0).phrase(sets) if has_subject else "squares"
        qualities = [_quality(each, sets, has_subject) for each in squares]
        parts = [f"{subject} {_listed(qualities)}" if qualities else subject]
        if self.members:
            table = str(sets[self.members[0].name].table)
            is_swapped = self.members[0].is_enemy
            parts.append(f"by {for_the_enemy(table) if is_swapped else table}")
        if self.most:
            parts.append("by how many there are")
        for each in self.factors:
            if sets[each.name].is_condition:
                parts.append(f"{'unless' if each.is_negated else 'when'} {each.phrase(sets)}")
        text = ", ".join(parts)
        return f"{text[0].upper()}{text[1:]}."

    def clauses(self, sets: Sets) -> list[str]:
        """The parts of its sentence, as parts of a name."""
        sentence = self.sentence(sets).removeprefix("Squares").replace("how many", "count")
        return [_as_name(clause) for clause in re.split(", | and ", sentence.replace("'s", ""))]


@dataclass(frozen=True)
class PatternTerm:
    """A table of the arrangements of the pieces on some cells."""

    cells: tuple[str, ...]
    anywhere: bool = False

    def sentence(self, sets: Sets) -> str:
        elsewhere = ", wherever that shape lies" if self.anywhere else ""
        return f"The arrangement of the pieces on {_listed(self.cells)}{elsewhere}."

    def clauses(self, sets: Sets) -> list[str]:
        return [_as_name(f"pattern {self.cells[0]} to {self.cells[-1]}")]


Term = SetTerm | PatternTerm


def _as_name(text: str) -> str:
    return "_".join(x for x in re.findall(r"[a-z0-9]+", text.lower()) if x not in _FILLER)


def _is_subject(factor: Factor, sets: Sets) -> bool:
    return sets[factor.name].is_of_pieces and not factor.is_negated


def _quality(factor: Factor, sets: Sets, of_pieces: bool) -> str:
    link = ("among " if of_pieces else "holding ") if sets[factor.name].is_of_pieces else ""
    return f"{'not ' if factor.is_negated else ''}{link}{factor.phrase(sets)}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def in_reading_order(term: SetTerm, sets: Sets, one_sided: Iterable[str]) -> SetTerm:
    """The one form of a term: pieces first and ours if possible, then squares, then conditions.

    The `one_sided` sets are the same for both sides, so they are never said to be the enemy's.
    """
    order, same = {name: place for place, name in enumerate(sets)}, set(one_sided)

    def place(factor: Factor) -> tuple[object, ...]:
        found = sets[factor.name]
        kind = found.is_condition, factor.is_negated, not found.is_of_pieces
        return *kind, order[factor.name], factor.is_enemy

    def tidied(whole: SetTerm) -> SetTerm:
        factors, members = (
            tuple(each._replace(is_enemy=False) if each.name in same else each for each in group)
            for group in (whole.factors, whole.members)
        )
        return SetTerm(tuple(sorted(factors, key=place)), members, whole.most)

    def enemies(whole: SetTerm) -> list[bool]:
        has_subject = bool(whole.factors) and _is_subject(whole.factors[0], sets)
        groups = (whole.factors, whole.members) if has_subject else (whole.members, whole.factors)
        return [each.is_enemy for group in groups for each in group]

    return min(tidied(term), tidied(term.for_the_enemy()), key=enemies)


def name_for(term: Term, sets: Sets, taken: Iterable[str]) -> str:
    """A function's name, made from as many parts of the term's sentence as fit."""
    stem, *others = list(filter(None, term.clauses(sets))) or ["squares"]
    for clause in others:
        stem += f"_{clause}" if len(stem) + len(clause) < _LONGEST_NAME else ""
    stem = stem if "_" in stem and stem[0].isalpha() else f"count_{stem}"  # so it is no keyword
    stem, used = stem[:_LONGEST_NAME], set(taken)
    names = (f"{stem}_{number}" if number > 1 else stem for number in range(1, len(used) + 2))
    return next(name for name in names if name not in used)


def term_from_json(document: Mapping[str, Any], game: Game, sets: Sets) -> Term:
    """It becomes source code, so it may hold nothing but known names and numbers."""
    if "cells" in document:
        for cell in set(document["cells"]) - set(game.cell_names):
            raise unknown_name("cell", str(cell), game.cell_names)
        return PatternTerm(tuple(document["cells"]), bool(document["anywhere"]))
    factors, members = (
        tuple(Factor(name, bool(enemy), bool(negated)) for name, enemy, negated in document[key])
        for key in ("factors", "members")
    )
    term = SetTerm(factors, members, int(document["most"]))
    require_range("a table's highest count", term.most, 0, HIGHEST_COUNT)
    if missing := term.set_names - set(sets):
        raise InputError(f"it uses the set {min(missing)!r}; load the plugin that declares it")
    return term
