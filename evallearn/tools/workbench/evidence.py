"""What `try` and `ablate` share: rows to fit, and the gain that a model shows on a holdout."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from evallearn.datasets import Dataset, GameBatch
from evallearn.errors import InputError, require_range
from evallearn.execution import Execution
from evallearn.features import Feature
from evallearn.formats.sources import open_source
from evallearn.models import Model
from evallearn.models.calibration import scaled
from evallearn.native.random import combine
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.storage import PathLike
from evallearn.tools.reports.sample import first_games
from evallearn.tools.reports.survey import latest_batches
from evallearn.training.fit import model_error
from evallearn.training.health import Health
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from evallearn.training.memory import affordable_positions
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.fit import FitSettings, Parameters, errors_by_game

DEFAULT_MINUTES = 5.0
SELF_PLAY_SHARE, TIMING_SHARE = 0.1, 0.05  # of the time given
LEAST_MATCH_SHARE = 0.3  # even where the rest has overrun

_SELF_PLAY_LIMIT = Limit(nodes=200)
_TD_LAMBDA = 0.92  # longer than in training: the base's own scores know nothing of a new feature
_HOLDOUT = 0.2
_MOST_POSITIONS = 3_000_000
_FEWEST_GAMES, _MOST_GAMES = 100, 10**6
_MOST_ATTEMPTS = 3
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

    def gather(
        self, player: Model, described: Model, frozen: Sequence[Feature] = (),
        is_enough: Callable[["Evidence"], bool] | None = None,
    ) -> "Evidence":  # fmt: skip
        """Rows of the features of `described`. Any self-play is by `player`.

        The terms of the `frozen` features are folded into one, which saves memory and time.
        Self-play by the clock goes on for up to three times as long, until the rows are enough.
        """
        labelling = Labelling(self.label, _TD_LAMBDA, seed=self.execution.seed)
        maker = RowMaker(
            player.game, described.features, labelling, holdout=_HOLDOUT, seed=self.execution.seed
        )
        is_timed = self.data is None and self.games is None
        evidence, health = Evidence([], [], 0, self.execution.threads), Health()
        are_folded = [each in frozen and not each.scales for each in described.features]
        folded = np.repeat(are_folded, [each.size for each in described.features])
        most = affordable_positions(
            [x for x in described.features if x not in frozen], _MOST_POSITIONS
        )

        def fold(block: Block) -> Block:
            return replace(block, rows=block.rows.folded(described.weights, folded))

        for attempt in range(_MOST_ATTEMPTS if is_timed and is_enough else 1):
            if self.data is None:
                batches = self._played(player, attempt)
            else:
                batches = latest_batches(open_source(self.data, player.game))
            with closing(batches):
                games = first_games(batches, most)
            parts = [list(map(fold, x)) for x in make_blocks(maker, [games], evidence.jobs, health)]
            fitted, held_out = ([x[side] for x in parts if len(x[side])] for side in range(2))
            evidence = Evidence(
                evidence.fitted + fitted, evidence.held_out + held_out, evidence.games + len(games),
                evidence.jobs, health.unknown_rows_per_game(labelling),
            )  # fmt: skip
            if not fitted or sum(len(np.unique(x.games)) for x in evidence.held_out) < 2:
                raise InputError(
                    f"{len(games):,} games give too few rows with the label {self.label!r} to fit "
                    "some and hold out others"
                )
            health.require_sound_labels()
            if evidence.rows >= most / 2 or not is_enough or is_enough(evidence):
                break
        return evidence

    def _played(self, model: Model, attempt: int) -> Generator[GameBatch, None, None]:
        game = model.game
        conditions = self_play_conditions(game)
        seed = combine(self.execution.seed, attempt) if attempt else self.execution.seed
        job = SelfPlayJob(game, SearchPlayer(model), _SELF_PLAY_LIMIT, conditions, seed)
        total, played, deadline = self.games or _MOST_GAMES, 0, math.inf
        series = play_series(job, total, job.task_size, None, self.execution)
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


@dataclass(frozen=True, eq=False)
class Evidence:
    fitted: list[Block]
    held_out: list[Block]
    games: int
    jobs: int
    rows_per_game: float = 1  # that are assumed to share one, if the games are not known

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
        start = Parameters(model.form, model.weights)
        errors = errors_by_game(start, [control.weights, model.weights], self.held_out, self.jobs)
        before, after = errors[:, errors[0] > 0]
        total, saved = max(float(before.sum()), 1e-12), before - after
        share = float(saved.sum()) / total
        deviation = float(np.std(saved - share * before, ddof=1)) if len(saved) > 1 else 0
        error = deviation * math.sqrt(len(saved) * self.rows_per_game) / total
        return Gain(share, error, total / sum(map(len, self.held_out)))


def rehearse(model: Model) -> None:
    """Vet and compile what a trial of this model needs before its clock starts."""
    FitSettings().load_solver()
    conditions = Conditions(max_plies=_REHEARSAL_PLIES)
    job = SelfPlayJob(model.game, SearchPlayer(model), Limit(depth=1), conditions, 0)
    maker = RowMaker(model.game, model.features, Labelling("td"))
    list(make_blocks(maker, play_series(job, 1, 1, None, Execution(jobs=1)), 1))
