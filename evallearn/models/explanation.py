"""`explain`: one position's score, term by term."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evallearn.display import html_table
from evallearn.features.declaration import feature_offsets
from evallearn.features.form import (
    blend,
    expected_result,
    opening_share,
    scaling_factor,
    scaling_worth,
)
from evallearn.features.matrix import record_scaling, record_terms
from evallearn.features.registry import Feature
from evallearn.features.terms import Record
from evallearn.games import Game, Position
from evallearn.games.position_text import as_position
from evallearn.models.model import Model
from evallearn.models.opening import open_model
from evallearn.storage import PathLike

_LEAST_SHOWN = 0.05  # points
_ENTRIES_SHOWN = 32  # of one feature


@dataclass(frozen=True)
class Entry:
    """One weight that a side collects."""

    name: str
    side: int
    value: float
    weight: float  # blended for the position's phase
    points: float  # for that side


@dataclass(frozen=True)
class Term:
    """What one feature adds to a score.

    The features that scale the score share the points that they gain or lose the side ahead.
    """

    feature: str
    sides: tuple[float, float]  # each side's own points
    total: float  # the first player's minus the second's
    entries: list[Entry]
    factor: float | None = None  # by which it multiplies the score, if it is one that scales


def _largest_first(points: Mapping[str, Sequence[float]]) -> list[tuple[str, Sequence[float]]]:
    shown = [(name, pair) for name, pair in points.items() if max(map(abs, pair)) >= _LEAST_SHOWN]
    return sorted(shown, key=lambda item: -abs(item[1][0] - item[1][1]))


@dataclass(frozen=True)
class Explanation:
    """The totals add up to `score`, but for its rounding. Both are the first player's."""

    position: Position
    score: int
    expected: float  # result, from 0 to 1
    opening_share: float  # the endgame weights get the rest
    terms: list[Term]
    factor: float = 1.0  # by which the features that scale have multiplied the others' sum

    @property
    def sentence(self) -> str:
        first = self.position.game.side_names[0]
        found = (
            f"Score {self.score:+} for {first}, who can expect {self.expected:.0%} of the points."
        )
        if self.factor != 1:
            found += f" It is scaled by {self.factor:.2f}."
        if self.position.is_over():
            return f"{found} The game is over, so a search would not use this score."
        return found

    def table(self, entries: bool = False) -> list[tuple[str, ...]]:
        """A header, each feature (and with `entries`, its weights), and the sum.

        The largest come first. Those that give nothing to either side are left out.
        """

        def row(name: str, first: float, second: float) -> tuple[str, ...]:
            return name, f"{first:.1f}", f"{second:.1f}", f"{first - second:+z.1f}"

        rows: list[tuple[str, ...]] = [("term", *self.position.game.side_names, "net")]
        terms = {term.feature: term for term in self.terms}
        for name, sides in _largest_first({name: term.sides for name, term in terms.items()}):
            term = terms[name]
            rows.append(
                row(name + ("" if term.factor is None else f" × {term.factor:.2f}"), *sides)
            )
            points: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
            for entry in term.entries if entries else ():
                points[entry.name][entry.side] = entry.points
            shown = [(x, pair) for x, pair in _largest_first(points) if x != name]
            rows += [row(f"  {x}", *pair) for x, pair in shown[:_ENTRIES_SHOWN]]
            if rest := [pair for _, pair in shown[_ENTRIES_SHOWN:]]:
                rows.append(row(f"  {len(rest)} others", *np.sum(rest, axis=0)))
        return [*rows, row("total", *(sum(x.sides[side] for x in self.terms) for side in range(2)))]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "position": str(self.position),
            "sides": list(self.position.game.side_names),
            "terms": [asdict(term) for term in self.terms],
        }

    def _repr_html_(self) -> str:
        header, *rows = self.table()
        return self.position._repr_html_() + html_table(self.sentence, rows, header)


def explain(
    model: Model | PathLike,
    position: Position | str | None = None,
    *,
    game: str | Game | None = None,
) -> Explanation:
    """Break a static score into what each feature gives each side.

    Args:
        model: A model, its file, or a name such as "default".
        position: By default, the game's start.
        game: The game that a name refers to; by default the position's, or else chess.

    Returns:
        The score, and each feature's part in it.

    Raises:
        InputError: The model or the position cannot be read, or they are of different games.
    """
    model = open_model(model, position.game if isinstance(position, Position) else game)
    position = as_position(model.game, position)
    record, board = Record(), model.game.read_many([str(position)])
    evaluator = model.bind()
    record_terms(evaluator, board, record)
    values: defaultdict[tuple[int, int], float] = defaultdict(float)
    for term in range(record.count):
        side = record.sides[term]
        values[record.indices[term], side] += record.values[term] * (1 - 2 * side)
    share = opening_share(position.board.phase, model.game.full_phase)
    blended = blend(share, *model.weights.T).tolist()
    unscaled = sum(x * blended[row] * (1 - 2 * side) for (row, side), x in values.items())
    leader, scaling = int(unscaled < 0), 0.0
    record_scaling(evaluator, board, leader, record)
    for term in range(record.count):
        values[record.indices[term], leader] += record.values[term]
        scaling += record.values[term] * blended[record.indices[term]]
    worth = float(scaling_worth(abs(unscaled), np.float64(scaling)))

    def term_of(feature: Feature, offset: int) -> Term:
        unit = worth if feature.scales else 1
        entries = [
            Entry(feature.label(row - offset), side, x, blended[row], x * blended[row] * unit)
            for (row, side), x in sorted(values.items())
            if offset <= row < offset + feature.size
        ]
        factor = (
            scaling_factor(sum(x.value * x.weight for x in entries)) if feature.scales else None
        )
        first, second = (sum((x.points for x in entries if x.side == s), 0.0) for s in range(2))
        return Term(feature.name, (first, second), first - second, entries, factor)

    score = model.score(position)
    terms = list(map(term_of, model.features, feature_offsets(model.features)))
    expected = float(expected_result(score, model.link))
    return Explanation(position, score, expected, share, terms, scaling_factor(scaling))
