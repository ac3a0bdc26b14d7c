"""One generation after another: self-play, then a fit over the latest rows."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.fitting.blocks import Block
from evallearn.fitting.fit import FitSettings
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.native.random import combine
from evallearn.players import Player, RandomPlayer, SearchPlayer
from evallearn.run_folder import RunFolder
from evallearn.runs.folder import output_folder
from evallearn.runs.run import Run
from evallearn.runs.runner import Conditions
from evallearn.runs.series import play_series
from evallearn.search.limit import Limit
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.storage import read_text, write_text
from evallearn.training.fit import fit_model, model_error
from evallearn.training.labels import Labelling
from evallearn.training.reading import make_blocks
from evallearn.training.rows import RowMaker
from evallearn.workflows.learning import recipe

_REHEARSAL_PLIES = 10


@dataclass(frozen=True)
class LearnSettings:
    method: str
    label: str
    ridge: float
    seed: int

    def __post_init__(self) -> None:
        Labelling(self.label)


class Learner:
    def __init__(
        self,
        model: Model,
        settings: LearnSettings,
        folder: RunFolder,
        jobs: int,
        scheduler: str | None = None,
    ) -> None:
        self.model = model
        self.history: list[dict[str, Any]] = []  # a summary of each finished generation
        self._settings, self._folder, self._jobs = settings, folder, jobs
        self._scheduler = scheduler
        self._fit = FitSettings(settings.method, settings.ridge, jobs, max_steps=recipe.FIT_STEPS)
        self._head_start = recipe.HEAD_START if model.weights.any() else 0
        self._window: deque[Block] = deque()

    @property
    def seconds_spent(self) -> float:
        return float(sum(each["play_seconds"] + each["fit_seconds"] for each in self.history))

    def rehearse(self) -> None:
        """Play and extract one quick game, so that compiling and its errors come before the run."""
        self._fit.load_solver()
        conditions = Conditions(max_plies=_REHEARSAL_PLIES)
        job = SelfPlayJob(self.model.game, SearchPlayer(self.model), Limit(depth=1), conditions, 0)
        self._extract(0, list(play_series(job, 1, 1, None, 1, self._scheduler)))

    def restore(self, run: Run) -> None:
        """Carry on after the generations that the run has finished."""
        history = run.history
        for number, entry in enumerate(history):
            self.history.append(entry)
            later_rows = sum(later["rows"] for later in history[number + 1 :])
            if later_rows < recipe.window_rows(sum(each["rows"] for each in history)):
                self._window += self._extract(number, run.games(number).batches())
        if history:
            self.model = run.model(len(history) - 1)

    def step(self, deadline: float, on_games: Callable[[], None]) -> None:
        """Run the next generation. Self-play is cut short at the monotonic `deadline`."""
        number, began = len(self.history), time.monotonic()
        plan = recipe.plan(number + self._head_start)
        games = self._play(number, plan, deadline, on_games)
        played = time.monotonic()
        blocks = self._extract(number, [games])
        entry: dict[str, Any] = {
            "games": len(games),
            "positions": games.positions,
            "rows": sum(map(len, blocks)),
            "nodes": plan.limit.nodes,
            "draw_share": float((games.results == 0.5).mean()),
            "holdout_mse": model_error(self.model, blocks, self._jobs),  # it has not seen them yet
        }
        self._window += blocks
        self._trim_window(entry["rows"] + sum(each["rows"] for each in self.history))
        if self._window:
            self.model = as_stored(fit_model(self.model, self._window, self._fit))
        entry["train_mse"] = model_error(self.model, blocks, self._jobs)
        saved = self._folder.generation_model_file(number)
        self.model.save(saved)
        write_text(self._folder.model_file, read_text(saved))
        seconds = {"play_seconds": played - began, "fit_seconds": time.monotonic() - played}
        self.history.append(entry | seconds)

    def _play(
        self, number: int, plan: recipe.Plan, deadline: float, on_games: Callable[[], None]
    ) -> GameBatch:
        game, knows_nothing = self.model.game, not self.model.weights.any()
        player: Player = RandomPlayer() if knows_nothing else SearchPlayer(self.model)
        conditions = self_play_conditions(game, 0 if knows_nothing else recipe.EXPLORATION)
        job = SelfPlayJob(
            game, player, plan.limit, conditions, combine(self._settings.seed, number)
        )
        folder, batches = self._folder.generation(number), []
        with (
            output_folder(folder, "dataset", job.settings(), force=False, resume=True),
            closing(
                play_series(job, plan.games, job.task_size, folder, self._jobs, self._scheduler)
            ) as series,
        ):
            for batch in series:
                batches.append(batch)
                on_games()
                if time.monotonic() >= deadline:
                    break
        return GameBatch.concatenate(batches)

    def _extract(self, number: int, batches: Iterable[GameBatch]) -> list[Block]:
        td_lambda = recipe.plan(number + self._head_start).td_lambda
        labelling = Labelling(self._settings.label, td_lambda, seed=self._settings.seed)
        maker = RowMaker(self.model.game, self.model.features, labelling)
        games = GameBatch.concatenate(list(batches))  # the same blocks, however it was sharded
        return [block for block, _ in make_blocks(maker, [games], self._jobs) if len(block)]

    def _trim_window(self, rows_so_far: int) -> None:
        rows = sum(map(len, self._window))
        size = sum(block.rows.nbytes for block in self._window)
        while len(self._window) > 1 and (
            rows - len(self._window[0]) >= recipe.window_rows(rows_so_far)
            or size > recipe.MOST_WINDOW_BYTES
        ):
            oldest = self._window.popleft()
            rows, size = rows - len(oldest), size - oldest.rows.nbytes
