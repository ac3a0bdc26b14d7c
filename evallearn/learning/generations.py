"""One generation after another: self-play, then a fit over the latest rows."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.errors import InputError
from evallearn.execution import Execution
from evallearn.learning.growth import GROWTH_FIT_STEPS, grown_features
from evallearn.learning.recipe import (
    FIT_STEPS,
    HEAD_START,
    MOST_WINDOW_BYTES,
    Plan,
    Recipe,
    departures,
    plan,
)
from evallearn.learning.ridges import (
    Ridges,
    first_ridges,
    fit_with,
    size_on_trial,
    try_other_ridges,
)
from evallearn.learning.run import Run
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.native.random import combine
from evallearn.outputs.folder import output_folder, write_manifest
from evallearn.players import Player, RandomPlayer, SearchPlayer
from evallearn.run_folder import RunFolder
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.storage import read_text, write_text
from evallearn.training.fit import model_error
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.fit import FitSettings

_REHEARSAL_PLIES = 10


@dataclass(frozen=True)
class LearnSettings:
    recipe: Recipe
    method: str = "logistic"
    label: str = "td"
    seed: int = 0
    start: str | None = None  # the fingerprint of the model that the run began from
    grows: bool = False  # whether the rich set takes over, once there are rows enough

    def __post_init__(self) -> None:
        Labelling(self.label)

    def describe(self) -> dict[str, Any]:
        """As run.json has them. Of the recipe, it has only what departs from the default."""
        changed = departures(replace(self.recipe, ridge=None))
        fit = {"method": self.method, "label": self.label, "ridge": self.recipe.ridge}
        described = {"start": self.start, **fit, "seed": self.seed}
        return described | {key: x for key, x in (("recipe", changed), ("grows", self.grows)) if x}


def stored_recipe(run: Run) -> Recipe:
    """The recipe that a run was begun with."""
    try:
        return Recipe(ridge=run.settings.get("ridge"), **run.settings.get("recipe", {}))
    except TypeError as error:
        raise InputError(f"the recipe of {run.path} is damaged: {error}") from None


class Learner:
    def __init__(self, model: Model, settings: LearnSettings, execution: Execution) -> None:
        self.model = model
        self.history: list[dict[str, Any]] = []  # a summary of each finished generation
        self.fit_cpu_seconds = 0.0  # of the latest generation
        self._settings, self._execution = settings, execution
        self._jobs, self._scheduler = execution.threads, execution.scheduler
        self._fit = FitSettings(settings.method, jobs=self._jobs, max_steps=FIT_STEPS)
        self._ridges = first_ridges(model, settings.recipe.ridge)
        self._head_start = HEAD_START if model.weights.any() else 0
        self._window: deque[Block] = deque()
        names = [each.name for each in model.features]
        self._described = {"game": model.game.name, "features": names, **settings.describe()}

    @property
    def seconds_spent(self) -> float:
        return float(sum(each["play_seconds"] + each["fit_seconds"] for each in self.history))

    @contextmanager
    def claim_folder(self, path: Path) -> Iterator[RunFolder]:
        """Hold the run's folder, ready to carry on after any generations that it has."""
        self._rehearse()
        with output_folder(path, "run", self._described, self._execution) as claimed:
            self._folder = RunFolder(claimed.path)
            self._restore(Run(claimed.path))
            yield self._folder

    def write_manifest(self, **results: Any) -> None:
        path = self._folder.path
        write_manifest(path, "run", self._described, generations=self.history, **results)

    def _rehearse(self) -> None:
        """Play and extract one quick game, so that compiling and its errors come before the run."""
        self._fit.load_solver()
        conditions = Conditions(max_plies=_REHEARSAL_PLIES)
        job = SelfPlayJob(self.model.game, SearchPlayer(self.model), Limit(depth=1), conditions, 0)
        self._extract(0, list(play_series(job, 1, 1, None, 1, self._scheduler)))

    def _restore(self, run: Run) -> None:
        self.history += run.history
        if self.history:
            self.model = run.model(len(self.history) - 1)
            self._set_ridges(self.history[-1].get("ridges", {}))
            self._fill_window()

    def _set_ridges(self, known: Ridges) -> None:
        self._ridges = first_ridges(self.model, self._settings.recipe.ridge) | known

    def _fill_window(self) -> None:
        """Extract the latest rows from the stored games, with the present model's features."""
        run, rows = Run(self._folder.path), [each["rows"] for each in self.history]
        self._window.clear()
        for number in reversed(range(len(rows))):
            is_full = self._window_bytes() > MOST_WINDOW_BYTES
            if is_full or sum(rows[number + 1 :]) >= self._window_rows(sum(rows)):
                break
            self._window.extendleft(self._extract(number, run.games(number).batches())[::-1])
        self._trim_window(sum(rows))

    def _grow(self) -> None:
        """Take up the rich set, if the window now has rows enough for it."""
        features = grown_features(self.model, sum(map(len, self._window)))
        if features is not None:
            self.model = self.model.with_features(features)
            self._set_ridges(self._ridges)
            self._fill_window()
            settings = replace(self._fit, max_steps=GROWTH_FIT_STEPS)
            self.model = as_stored(fit_with(self._ridges, self.model, self._window, settings))

    def step(self, is_out_of_time: Callable[[], bool]) -> None:
        """Run the next generation, and store it. Self-play asks after each game whether to stop."""
        number, began, cpu_began = len(self.history), time.monotonic(), time.process_time()
        if self._settings.grows:
            self._grow()
        games = self._play(number, is_out_of_time)
        played, cpu_played = time.monotonic(), time.process_time()
        blocks = self._extract(number, [games])
        entry: dict[str, Any] = {
            "games": len(games),
            "positions": games.positions,
            "rows": sum(map(len, blocks)),
            "nodes": self._plan(number).limit.nodes,
            "draw_share": float((games.results == 0.5).mean()),
            "holdout_mse": model_error(self.model, blocks, self._jobs),  # it has not seen them yet
        }
        size = size_on_trial(self._ridges, self.history)
        if self._settings.recipe.ridge is None and size and self._window and blocks:
            self._ridges = try_other_ridges(
                self._ridges, size, self.model, self._window, blocks, self._fit
            )
        self._window += blocks
        entry["is_crowded"] = self._window_bytes() > MOST_WINDOW_BYTES
        self._trim_window(entry["rows"] + sum(each["rows"] for each in self.history))
        if self._window:
            self.model = as_stored(fit_with(self._ridges, self.model, self._window, self._fit))
        entry["train_mse"] = model_error(self.model, blocks, self._jobs)
        saved = self._folder.generation_model_file(number)
        self.model.save(saved)
        write_text(self._folder.model_file, read_text(saved))
        self.fit_cpu_seconds = time.process_time() - cpu_played
        seconds = {
            "play_seconds": played - began,
            "fit_seconds": time.monotonic() - played,
            "cpu_seconds": time.process_time() - cpu_began,
        }
        self.history.append(entry | {"ridges": self._ridges} | seconds)
        self.write_manifest()

    def _plan(self, number: int) -> Plan:
        crowded = sum(each.get("is_crowded", False) for each in self.history[:number])
        return plan(self._settings.recipe, self.model.game, number + self._head_start, crowded)

    def _play(self, number: int, is_out_of_time: Callable[[], bool]) -> GameBatch:
        game, knows_nothing = self.model.game, not self.model.weights.any()
        player: Player = RandomPlayer() if knows_nothing else SearchPlayer(self.model)
        planned, seed = self._plan(number), combine(self._settings.seed, number)
        conditions = self_play_conditions(game, 0 if knows_nothing else planned.exploration)
        job = SelfPlayJob(
            game, player, planned.limit, conditions, seed, short_openings=planned.short_openings
        )
        folder, batches = self._folder.generation(number), []
        with (
            output_folder(folder, "dataset", job.settings(), Execution(resume=True)),
            closing(
                play_series(job, planned.games, job.task_size, folder, self._jobs, self._scheduler)
            ) as series,
        ):
            for batch in series:
                batches.append(batch)
                if is_out_of_time():
                    break
        return GameBatch.concatenate(batches)

    def _extract(self, number: int, batches: Iterable[GameBatch]) -> list[Block]:
        td_lambda = self._plan(number).td_lambda
        labelling = Labelling(self._settings.label, td_lambda, seed=self._settings.seed)
        maker = RowMaker(self.model.game, self.model.features, labelling)
        games = GameBatch.concatenate(list(batches))  # the same blocks, however it was sharded
        return [block for block, _ in make_blocks(maker, [games], self._jobs) if len(block)]

    def _window_rows(self, rows_so_far: int) -> int:
        """How many of the latest rows each fit sees. Older ones came from a weaker player."""
        return int(self._settings.recipe.window * rows_so_far)

    def _window_bytes(self) -> int:
        return sum(block.rows.nbytes for block in self._window)

    def _trim_window(self, rows_so_far: int) -> None:
        rows = sum(map(len, self._window))
        size = self._window_bytes()
        while len(self._window) > 1 and (
            rows - len(self._window[0]) >= self._window_rows(rows_so_far)
            or size > MOST_WINDOW_BYTES
        ):
            oldest = self._window.popleft()
            rows, size = rows - len(oldest), size - oldest.rows.nbytes
