"""Test positions for someone who ports a model, with what each feature adds to their scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.declaration import feature_offsets
from evallearn.features.form import Floats
from evallearn.features.matrix import extract_rows
from evallearn.features.samples import sample_boards
from evallearn.formats.weights import csv_text
from evallearn.models import Model

_CANDIDATES = 6000


@dataclass(frozen=True)
class PortChecks:
    """Sums of count times exported weight: the first player's minus the second's.

    For a feature that scales the score, they are those of the side that is ahead.
    """

    model: Model
    positions: list[str]
    phases: NDArray[np.int64]
    sums: Floats  # by position, feature and column of weights
    scores: Floats  # in points, before any rounding

    @staticmethod
    def of(model: Model, unit: int, count: int) -> "PortChecks":
        """Positions from random games. Each is the one that uses the most entries not yet used."""
        game, boards = model.game, sample_boards(model.game)
        texts = list(dict.fromkeys(game.write_many(boards)))[:_CANDIDATES]
        boards = game.read_many(texts)
        rows = extract_rows(game, model.features, boards)
        offsets = feature_offsets(model.features)
        weights = np.rint(model.weights * unit)
        sums_by_phase = rows.entries() @ weights
        phases = np.rint(rows.phases * game.full_phase).astype(np.int64)
        # Whole numbers, as a port has: rounding must not decide which side is ahead.
        shares = [phases, game.full_phase - phases] if model.form.tapered else [[1], [0]]
        leaders = rows.leaders_rows((sums_by_phase * np.transpose(shares)).sum(axis=1))
        counted = rows.entries() + leaders.entries()
        chosen = _covering(counted.copy(), np.diff(offsets), min(count, len(texts)))
        entries = counted[chosen]
        sums = np.zeros((len(chosen), len(model.features), 2))
        for number, span in enumerate(map(slice, offsets, offsets[1:])):
            sums[:, number] = entries[:, span].astype(np.float64) @ weights[span]
        scores = rows.take(chosen).scores(weights / unit)
        used = sums[..., : len(model.form.columns)]
        return PortChecks(model, [texts[number] for number in chosen], phases[chosen], used, scores)

    def notes(self, count: int) -> Iterator[str]:
        """The first few positions, as sentences for an exported file."""
        parts = " / ".join(self.model.form.columns)
        yield f"Test positions, with each feature's sum of count * weight ({parts}), unless 0."
        for number, position in enumerate(self.positions[:count]):
            sums = (
                f"{each.name} {'/'.join(map(_number, pair))}"
                for each, pair in zip(self.model.features, self.sums[number], strict=True)
                if pair.any()
            )
            phase = f"phase {self.phases[number]}, " if self.model.form.tapered else ""
            yield f"Position {number + 1}: {position}"
            yield f"It has {phase}score {self.scores[number]:z.2f}: {', '.join(sums) or 'none'}."

    def csv(self) -> str:
        names = self.model.form.column_names(each.name for each in self.model.features)
        rows = [["position", "phase", "score", *names]]
        checks = zip(self.positions, self.phases, self.scores, self.sums, strict=True)
        for position, phase, score, sums in checks:
            rows.append([position, str(phase), f"{score:z.2f}", *map(_number, sums.ravel())])
        return csv_text(rows)


def _number(value: float) -> str:
    return f"{value:z.2f}".removesuffix(".00")


def _covering(entries: Any, sizes: NDArray[np.int64], count: int) -> NDArray[np.intp]:
    """Each feature counts alike, however many entries it has; a used entry then counts for less."""
    present, worth = (entries != 0).astype(np.float32), np.repeat(1 / sizes, sizes)
    chosen: list[int] = []
    for _ in range(count):
        gains = present @ worth
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        worth[present[chosen[-1:]].indices] /= 4
    return np.array(chosen, np.intp)
