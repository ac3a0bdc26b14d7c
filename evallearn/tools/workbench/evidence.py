"""What `try` and `ablate` share: rows to fit, and the gain that a model shows on a holdout."""

import math
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import Dataset, GameBatch
from evallearn.errors import InputError, require_range
from evallearn.execution import Execution
from evallearn.formats.sources import open_source
from evallearn.models import Model
from evallearn.models.calibration import scaled
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.storage import PathLike
from evallearn.tools.reports.survey import latest_batches
from evallearn.training.fit import model_error
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.fit import FitSettings

DEFAULT_MINUTES = 5.0
SELF_PLAY_SHARE, TIMING_SHARE = 0.15, 0.08  # of the time given
LEAST_MATCH_SHARE = 0.3  # even where the rest has overrun

_SELF_PLAY_LIMIT = Limit(nodes=200)
_TD_LAMBDA = 0.92  # longer than in training: the base's own scores know nothing of a new feature
_HOLDOUT = 0.2
_MOST_POSITIONS = 3_000_000
_FEWEST_GAMES, _MOST_GAMES = 100, 10**6
_REHEARSAL_PLIES = 4
_SCALES = (0.25, 2.0)


@dataclass(frozen=True)
class RowSource:
    """Where rows come from: `data`; or self-play, for so many `games` or else for `seconds`."""

    data: Dataset | PathLike | None
    games: int | None
    seconds: float
    label: str
    execution: Execution

    def __post_init__(self) -> None:
        Labelling(self.label)
        if self.games is not None:
            require_range("games", self.games, 1, _MOST_GAMES)
            if self.data is not None:
                raise InputError("give either data or a number of games to play, not both")

    def gather(self, player: Model, described: Model) -> "Evidence":
        """Rows of the features of `described`. Any self-play is by `player`."""
        batches = self._played(player) if self.data is None else self._stored(player, self.data)
        kept, positions = [], 0
        with closing(batches):
            for batch in batches:
                kept.append(batch)
                positions += batch.positions
                if positions >= _MOST_POSITIONS:
                    break
        games = GameBatch.concatenate(kept)
        labelling = Labelling(self.label, _TD_LAMBDA, seed=self.execution.seed)
        maker = RowMaker(
            player.game, described.features, labelling, holdout=_HOLDOUT, seed=self.execution.seed
        )
        parts = list(make_blocks(maker, [games], self.execution.threads))
        fitted, held_out = ([x[side] for x in parts if len(x[side])] for side in range(2))
        if not fitted or sum(len(np.unique(block.games)) for block in held_out) < 2:
            raise InputError(
                f"{len(games):,} games give too few rows with the label {self.label!r} to fit "
                "some and hold out others"
            )
        return Evidence(fitted, held_out, len(games), self.execution.threads)

    def _stored(self, model: Model, data: Dataset | PathLike) -> Generator[GameBatch, None, None]:
        source = open_source(data, model.game)
        yield from latest_batches(source)

    def _played(self, model: Model) -> Generator[GameBatch, None, None]:
        game = model.game
        conditions = self_play_conditions(game)
        job = SelfPlayJob(
            game, SearchPlayer(model), _SELF_PLAY_LIMIT, conditions, self.execution.seed
        )
        total, played, deadline = self.games or _MOST_GAMES, 0, math.inf
        series = play_series(
            job, total, job.task_size, None, self.execution.threads, self.execution.scheduler
        )
        with (
            closing(series),
            progress_bar(self.execution.progress, self.games, "game", "self-play") as bar,
        ):
            for batch in series:
                deadline = min(deadline, time.monotonic() + self.seconds)
                played += len(batch)
                bar.update(len(batch))
                yield batch
                if self.games is None and played >= _FEWEST_GAMES and time.monotonic() > deadline:
                    return


@dataclass(frozen=True)
class Gain:
    """The share of the holdout's squared error that a model removes, and its standard error."""

    share: float
    error: float  # clustered by game
    control_mse: float


@dataclass(frozen=True)
class Evidence:
    fitted: list[Block]
    held_out: list[Block]
    games: int
    jobs: int

    @property
    def rows(self) -> int:
        return sum(map(len, self.fitted))

    def best_scale(self, model: Model) -> float:
        """The factor on its scores with which the model predicts these labels best.

        Without it, a feature would get the credit for mending a base that is merely too sure.
        """
        from scipy.optimize import minimize_scalar

        def error_at(scale: float) -> float | None:
            return model_error(scaled(model, scale), self.fitted, self.jobs)

        if not model.weights.any():
            return 1.0
        return float(minimize_scalar(error_at, bounds=_SCALES, options={"xatol": 2e-3}).x)

    def gain(self, model: Model, control: Model) -> Gain:
        """Both must have the features that the rows have."""
        before, after = self._errors_by_game(control), self._errors_by_game(model)
        total, saved = max(float(before.sum()), 1e-12), before - after
        share = float(saved.sum()) / total
        error = float(np.std(saved - share * before, ddof=1)) * math.sqrt(len(saved)) / total
        return Gain(share, error, total / sum(map(len, self.held_out)))

    def _errors_by_game(self, model: Model) -> NDArray[np.float64]:
        sums = []
        for block in self.held_out:
            predicted = model.predict_rows(block.rows)
            games = np.unique(block.games, return_inverse=True)[1]
            sums.append(np.bincount(games, (predicted - block.labels) ** 2))
        return np.concatenate(sums)


def rehearse(model: Model) -> None:
    """Vet and compile what a trial of this model needs before its clock starts."""
    FitSettings(model.link).load_solver()
    conditions = Conditions(max_plies=_REHEARSAL_PLIES)
    job = SelfPlayJob(model.game, SearchPlayer(model), Limit(depth=1), conditions, 0)
    maker = RowMaker(model.game, model.features, Labelling("td"))
    list(make_blocks(maker, play_series(job, 1, 1, None, 1), 1))
