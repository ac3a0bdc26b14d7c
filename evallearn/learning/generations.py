"""One generation after another: self-play, then a fit over the latest rows."""

import functools
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.errors import InputError
from evallearn.execution import Execution
from evallearn.features.registry import LARGE_ROWS, select_features
from evallearn.learning.recipe import (
    EXACT_TERMS,
    FIT_STEPS,
    HEAD_START,
    Plan,
    Recipe,
    departures,
    plan,
    window_rows,
)
from evallearn.learning.run import Run
from evallearn.models import Model
from evallearn.models.evaluator import calls_python
from evallearn.models.model import as_stored
from evallearn.native.random import combine
from evallearn.native.threads import result_of
from evallearn.outputs.contents import read_manifest
from evallearn.outputs.folder import output_folder, write_manifest
from evallearn.players import Player, RandomPlayer, SearchPlayer
from evallearn.run_folder import RunFolder
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.storage import read_text, write_text
from evallearn.training.fit import fit_model, model_error, model_parameters
from evallearn.training.labelled_rows import LabelledGames, RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import label_games
from evallearn.training.memory import Memory, release_freed_memory
from evallearn.training.ridges import adjusted_ridges, first_ridges, refining_ridges
from evallearn.training.solver.blocks import (
    Block,
    BlockStore,
    Selection,
    row_count,
    sample_of,
    term_count,
)
from evallearn.training.solver.fit import FitSettings

_UNSEEN_TERMS = 3e7  # of a generation's new rows, by which the ridges and the errors are judged
_RIDGES_EVERY = 5  # generations, while their games cost little beside a fit
_REHEARSAL_PLIES = 10


@dataclass(frozen=True)
class LearnSettings:
    recipe: Recipe
    method: str = "logistic"
    label: str = "td"
    seed: int = 0
    start: str | None = None  # the fingerprint of the model that the run began from
    grows: bool = False  # whether the default set's large tables join, once there are rows enough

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


@dataclass(frozen=True)
class _Played:
    games: GameBatch
    seconds: float


class Learner:
    """Plays and fits one generation after another.

    The window holds games and labels, and makes their features as the fit reads them. Later
    generations are played during the fit before them, by the model from before that fit.

    A trained starting model is every fit's prior: it stands for the games that made it.
    """

    def __init__(
        self, model: Model, settings: LearnSettings, execution: Execution,
        memory: str | float | None = None,
    ) -> None:  # fmt: skip
        self.model = self._previous = model
        self.history: list[dict[str, Any]] = []  # a summary of each finished generation
        self.fit_cpu_seconds = 0.0  # of the latest generation
        self._settings, self._execution = settings, execution
        is_slow = calls_python(model.game, model.features)
        self._memory = Memory.of(memory, 1 if is_slow else execution.threads)
        self._prior = model if model.weights.any() else None
        self._ridges_every = 1 if is_slow or self._prior is not None else _RIDGES_EVERY
        self._fit = FitSettings(
            settings.method, 0, self._memory.threads, self._memory.solver, FIT_STEPS,
            exact_terms=EXACT_TERMS,
        )  # fmt: skip
        self._head_start = 0 if self._prior is None else HEAD_START
        self._window = BlockStore(self._memory.games)
        self._next: Future[_Played] | None = None
        self._stopping = threading.Event()
        names = [each.name for each in model.features]
        self._described = {"game": model.game.name, "features": names, **settings.describe()}

    @property
    def seconds_spent(self) -> float:
        return float(
            sum(x.get("seconds", x["play_seconds"] + x["fit_seconds"]) for x in self.history)
        )

    @property
    def is_playing(self) -> bool:
        """Whether the next generation's games have been begun."""
        return self._next is not None

    @contextmanager
    def claim_folder(self, path: Path) -> Iterator[RunFolder]:
        """Hold the run's folder, ready to carry on after any generations that it has."""
        self._rehearse()
        with (
            output_folder(path, "run", self._described, self._execution) as claimed,
            closing(self._window),
            ThreadPoolExecutor(1) as self._background,
        ):
            self._folder = RunFolder(claimed.path)
            try:
                self._restore(Run(claimed.path))
                yield self._folder
            finally:
                self._stopping.set()

    def write_manifest(self, **results: Any) -> None:
        path = self._folder.path
        write_manifest(path, "run", self._described, generations=self.history, **results)

    def _rehearse(self) -> None:
        """Play and extract one quick game, so that compiling and its errors come before the run."""
        self._fit.load_solver()
        conditions = Conditions(max_plies=_REHEARSAL_PLIES)
        job = SelfPlayJob(self.model.game, SearchPlayer(self.model), Limit(depth=1), conditions, 0)
        played = play_series(job, 1, 1, None, replace(self._execution, jobs=1))
        for part in self._label(0, list(played)):
            self._maker(0).describe(part)

    def _restore(self, run: Run) -> None:
        self.history += run.history
        rows = [each["rows"] for each in self.history]
        for number in range(len(rows)):
            if sum(rows[number + 1 :]) < window_rows(self._settings.recipe, sum(rows)):
                self._add_rows(self._label(number, run.games(number).batches()))
            if number >= len(rows) - 2:
                self._previous, self.model = self.model, run.model(number)
        self._trim_window(sum(rows))
        self._describe_window()

    def step(self, is_out_of_time: Callable[[], bool], is_last: bool = True) -> None:
        """Run the next generation, and store it. Self-play asks after each game whether to stop.

        Unless it `is_last`, the games of the one after it may be begun.
        """
        number, began, cpu_began = len(self.history), time.monotonic(), time.process_time()
        player = self._previous if number and self._plan(number).overlaps else self.model
        played = result_of(self._next) if self._next else self._play(number, player, is_out_of_time)
        self._next, self._previous = None, self.model
        if self._plan(number + 1).overlaps and not is_last and not is_out_of_time():
            task = functools.partial(self._play, number + 1, self.model, is_out_of_time)
            self._next = self._background.submit(task)
        fit_began, cpu_fit_began = time.monotonic(), time.process_time()
        entry = {
            "games": len(played.games),
            "positions": played.games.positions,
            "nodes": self._plan(number).limit.nodes,
            "draw_share": float((played.games.results == 0.5).mean()),
            **self._fit_with(self._label(number, [played.games])),
        }
        saved = self._folder.generation_model_file(number)
        self.model.save(saved)
        write_text(self._folder.model_file, read_text(saved))
        release_freed_memory()
        self.fit_cpu_seconds = time.process_time() - cpu_fit_began
        seconds = {
            "play_seconds": played.seconds,
            "fit_seconds": time.monotonic() - fit_began,
            "seconds": time.monotonic() - began,
            "cpu_seconds": time.process_time() - cpu_began,
        }
        self.history.append(entry | seconds)
        self.write_manifest()

    def _fit_with(self, parts: Iterable[LabelledGames]) -> dict[str, Any]:
        """Add a generation's rows to the window, and fit. Returns the figures of the fit."""
        window = self._window
        old_blocks, old_rows = len(window), row_count(window)
        self._add_rows(parts)
        new_blocks, rows = len(window) - old_blocks, row_count(window) - old_rows
        is_streamed = term_count(window) > EXACT_TERMS
        holdout_mse, ridges = self._judge(list(self._newest(new_blocks)), old_rows, is_streamed)
        self._trim_window(rows + sum(each["rows"] for each in self.history))
        if self._add_large_tables() or is_streamed:
            self._describe_window()
        if len(window):
            settings = replace(self._fit, ridge=ridges)
            self.model = as_stored(fit_model(self.model, window, settings, prior=self._prior))
        train_mse = model_error(self.model, self._newest(new_blocks), self._fit.jobs)
        return {"rows": rows, "holdout_mse": holdout_mse, "train_mse": train_mse, "ridges": ridges}

    def _newest(self, blocks: int) -> Sequence[Block]:
        """A sample of the window's last blocks."""
        numbers = range(max(len(self._window) - blocks, 0), len(self._window))
        return sample_of(Selection(self._window, numbers), _UNSEEN_TERMS)

    def _judge(
        self, unseen: list[Block], fitted_rows: int, is_streamed: bool
    ) -> tuple[float | None, dict[str, float]]:
        """The model's error on rows that it has not seen, and the ridges that they suggest."""
        fitted = model_parameters(self.model, prior=self._prior)
        known = self.history[-1].get("ridges") if self.history else refining_ridges(fitted)
        ridges = first_ridges(fitted, known)
        is_due = is_streamed or len(self.history) % self._ridges_every == 0
        if self._settings.recipe.ridge is not None:
            ridges = dict.fromkeys(ridges, self._settings.recipe.ridge)
        elif fitted_rows and unseen and is_due:
            ridges = adjusted_ridges([(fitted, unseen)], ridges, fitted_rows, self._fit)
        return model_error(self.model, unseen, self._fit.jobs), ridges

    def _add_large_tables(self) -> bool:
        """Returns whether any have joined the model now."""
        if not self._settings.grows or row_count(self._window) < LARGE_ROWS:
            return False
        known = {each.name for each in self.model.features}
        new = [
            x for x in select_features(self.model.game, None) if x.is_large and x.name not in known
        ]
        self.model = self.model.with_features([*self.model.features, *new])
        return bool(new)

    def _describe_window(self) -> None:
        """Features are kept in memory only while the exact solver reads them again and again."""
        self._window.describe_with(self._maker(0).describe, 0)
        release_freed_memory()
        if term_count(self._window) <= EXACT_TERMS:
            self._window.describe_with(self._maker(0).describe, self._memory.rows)

    def _plan(self, number: int) -> Plan:
        return plan(self._settings.recipe, self.model, number + self._head_start)

    def _play(self, number: int, model: Model, is_out_of_time: Callable[[], bool]) -> _Played:
        began, game, knows_nothing = time.monotonic(), model.game, not model.weights.any()
        player: Player = RandomPlayer() if knows_nothing else SearchPlayer(model)
        planned, seed = self._plan(number), combine(self._settings.seed, number)
        conditions = self_play_conditions(game, 0 if knows_nothing else planned.exploration)
        job = SelfPlayJob(
            game, player, planned.limit, conditions, seed, short_openings=planned.short_openings
        )
        folder, batches = self._folder.generation(number), []
        with (
            output_folder(folder, "dataset", _settings_of(job, folder), Execution(resume=True)),
            closing(
                play_series(job, planned.games, job.task_size, folder, self._execution)
            ) as series,
        ):
            for batch in series:
                batches.append(batch)
                if self._stopping.is_set() or is_out_of_time():
                    break
        return _Played(GameBatch.concatenate(batches), time.monotonic() - began)

    def _maker(self, number: int) -> RowMaker:
        settings = self._settings
        labelling = Labelling(settings.label, self._plan(number).td_lambda, seed=settings.seed)
        return RowMaker(self.model.game, self.model.features, labelling)

    def _label(self, number: int, batches: Iterable[GameBatch]) -> Iterator[LabelledGames]:
        games = GameBatch.concatenate(list(batches))  # the same blocks, however it was sharded
        return (rows for rows, _ in label_games(self._maker(number), [games], self._fit.jobs))

    def _add_rows(self, parts: Iterable[LabelledGames]) -> None:
        for part in parts:
            self._window.append(part)

    def _trim_window(self, rows_so_far: int) -> None:
        spare = row_count(self._window) - window_rows(self._settings.recipe, rows_so_far)
        for size in self._window.sizes[:-1]:
            if size > spare:
                break
            self._window.drop_oldest()
            spare -= size


def _settings_of(job: SelfPlayJob, folder: Path) -> dict[str, Any]:
    """Games that an earlier release began, to another plan, are kept as they are."""
    if (folder / "dataset.json").exists():
        return dict(read_manifest(folder, "dataset")["settings"])
    return job.settings()
