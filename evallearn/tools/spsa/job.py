"""The games of a tuning. The players stay seated, and each pair changes only their parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evallearn.datasets import GameBatch, GameRecord
from evallearn.matches.job import DECIDED, MatchJob
from evallearn.native.random import combine
from evallearn.tools.spsa.ascent import Perturbation
from evallearn.tools.spsa.parameters import Parameter


@dataclass(frozen=True)
class StepGames:
    """Game numbers, with the values that they are played around.

    Workers share it out as they do a range, so the values travel with each task.
    """

    numbers: range
    values: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[int]:
        return iter(self.numbers)

    def __getitem__(self, part: slice) -> "StepGames":
        return StepGames(self.numbers[part], self.values)


@dataclass(frozen=True, kw_only=True)
class SpsaJob(MatchJob):
    """A match of a player against itself. Only each game's result and ending are kept."""

    parameters: tuple[Parameter, ...]

    def play(self, runner: Any, numbers: Any) -> GameBatch:
        records = []
        for number in numbers:
            pair, swapped = number // 2, number % 2 == 1
            if not swapped:
                perturbation = Perturbation.of(self.parameters, self.seed, pair)
                for player, sign in enumerate((1, -1)):
                    values = perturbation.applied(self.parameters, numbers.values, sign)
                    runner.set_parameters(player, values)
            seed = combine(self.seed, pair)
            record, _ = runner.play(runner.opening(pair), self.conditions, seed, swapped)
            # Both players found the same side far ahead, so neither's own score is trusted.
            result = float(record.scores[-1] > 0) if record.ending == DECIDED else record.result
            records.append(GameRecord("", result=result, ending=record.ending))
        return GameBatch.of(records)
