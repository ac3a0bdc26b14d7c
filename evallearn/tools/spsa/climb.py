"""Playing a tuning's steps until its time or its pairs are spent."""

import copy
import math
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, cast

from evallearn.errors import InputError, argument, require_range
from evallearn.formats.endings import is_forfeit
from evallearn.matches.match import MAX_PAIRS
from evallearn.progress import progress_bar
from evallearn.selfplay.workers import Workers
from evallearn.tools.spsa.ascent import Ascent
from evallearn.tools.spsa.job import SpsaJob, StepGames

DEFAULT_MINUTES = 10
OPENINGS_READ = 20_000  # of a user's file; one that comes again is played with other values

_VERDICT_SHARE = 0.2  # of the minutes, or of the pairs
_SAVE_SECONDS = 2
_SHOWN_IN_PROGRESS = 4
_LAYOUT = "{desc} {percentage:3.0f}%|{bar:10}| {elapsed}{postfix}"


@dataclass(frozen=True)
class TuningLength:
    """The tuning ends at whichever of the two it reaches. The verdict's share is beyond them."""

    pairs: float
    seconds: float

    @staticmethod
    def of(minutes: float | None, pairs: int | None) -> "TuningLength":
        if pairs is None:
            minutes = DEFAULT_MINUTES if minutes is None else minutes
            require_range("minutes", minutes, 0.001, 10**6)
            return TuningLength(math.inf, 60 * minutes * (1 - _VERDICT_SHARE))
        if minutes is not None:
            raise InputError(f"give either {argument('minutes')} or {argument('pairs')}, not both")
        require_range("pairs", pairs, 1, MAX_PAIRS)
        return TuningLength(pairs, math.inf)

    def share_used(self, ascent: Ascent) -> float:
        return max(ascent.pairs / self.pairs, ascent.seconds / self.seconds)

    def for_verdict(self) -> dict[str, Any]:
        scale = _VERDICT_SHARE / (1 - _VERDICT_SHARE)
        if math.isinf(self.pairs):
            return {"pairs": OPENINGS_READ, "seconds": scale * self.seconds}
        return {"pairs": math.ceil(scale * self.pairs)}


@dataclass(frozen=True)
class Climb:
    job: SpsaJob
    workers: Workers
    length: TuningLength
    threads: int

    def run(self, ascent: Ascent, save: Callable[[Ascent], None], progress: bool) -> None:
        """Advance `ascent`, and save it now and then, and at the end however that comes."""
        counted, saved_at = copy.copy(ascent), time.monotonic()
        try:
            with (
                progress_bar(progress, 1, "", "spsa", bar_format=_LAYOUT) as bar,
                closing(self._play(ascent)) as batches,
            ):
                for _ in batches:
                    counted = copy.copy(ascent)  # Ctrl-C may catch the next half counted
                    bar.set_postfix_str(self._status(ascent), refresh=False)
                    bar.update(min(self.length.share_used(ascent), 1) - bar.n)
                    if time.monotonic() - saved_at >= _SAVE_SECONDS:
                        save(counted)
                        saved_at = time.monotonic()
        finally:
            save(counted)

    def _play(self, ascent: Ascent) -> Generator[None, None, None]:
        """Yields whenever more pairs have been counted."""
        parameters, seed = self.job.parameters, self.job.seed
        began = time.monotonic() - ascent.seconds
        while self.length.share_used(ascent) < 1:
            numbers = range(2 * ascent.pairs, 2 * int(min(ascent.step_end, self.length.pairs)))
            games = cast(range, StepGames(numbers, tuple(ascent.values)))
            with closing(self.workers.play(games, 2)) as batches:
                for batch in batches:
                    ascent.forfeits += sum(map(is_forfeit, batch.endings))
                    for first, second in batch.results.reshape(-1, 2).tolist():
                        ascent.add(parameters, seed, 2 * (first - second), self.threads)
                    ascent.seconds = time.monotonic() - began
                    yield
                    if self.length.share_used(ascent) >= 1:
                        return

    def _status(self, ascent: Ascent) -> str:
        shown = zip(self.job.parameters[:_SHOWN_IN_PROGRESS], ascent.values, strict=False)
        values = (f"{each.name} {each.rounded(value):g}" for each, value in shown)
        return ", ".join([f"{ascent.pairs:,} pairs", *values])
