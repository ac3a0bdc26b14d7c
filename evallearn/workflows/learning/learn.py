"""`learn`: the whole loop, from zero weights to a verdict."""

import itertools
import math
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.arena import MatchResult, match
from evallearn.display import html_table
from evallearn.errors import InputError, require_range
from evallearn.features.registry import FeatureChoice
from evallearn.games import Game, get_game
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.models.opening import open_model
from evallearn.models.piece_values import piece_values
from evallearn.native.threads import job_count
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.reports import write_report
from evallearn.reports.survey import some_positions
from evallearn.run_folder import RunFolder
from evallearn.runs.folder import output_folder, write_manifest
from evallearn.runs.run import Run
from evallearn.search.limit import Limit
from evallearn.storage import PathLike
from evallearn.training.centring import centre_tables, find_ties
from evallearn.workflows.learning import recipe
from evallearn.workflows.learning.generations import Learner, LearnSettings

DEFAULT_MINUTES = 2.0
VERDICT_LIMIT = Limit(movetime=2)
VERDICT_PAIRS = 200

_VERDICT_SHARE, _VERDICT_SECONDS = 0.07, 40  # of the time given, and at most
_LADDER_SHARE, _LADDER_SECONDS = 0.025, 20
_CLOSING_SHARE, _CLOSING_SECONDS = 0.3, 4  # for the piece values and the plots
_PAIRS_PER_GENERATION = 4  # for the verdict, when the run is counted in generations
_SAMPLED_POSITIONS = 200


@dataclass(frozen=True)
class LearnResult:
    """A finished run: its model, how much it played, and the closing match."""

    model: Model
    path: Path  # of the model's file
    generations: int
    games: int
    positions: int
    piece_values: dict[str, float]
    verdict: MatchResult

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "path"}
        return fields | {"model": str(self.path), "verdict": self.verdict.to_json()}

    def _repr_html_(self) -> str:
        caption = f"{self.path}: {self.generations} generations, {self.games:,} games"
        values = [(name, f"{value:.0f}") for name, value in self.piece_values.items()]
        return html_table(caption, values) + self.verdict._repr_html_()


@dataclass(frozen=True)
class _Budget:
    """How a run is shared between learning and its verdict. What does not bind is infinite."""

    generations: float
    learning_seconds: float
    verdict_pairs: int
    verdict_seconds: float
    ladder_seconds: float  # for the report's matches between generations

    @staticmethod
    def of(minutes: float | None, generations: int | None) -> "_Budget":
        if generations is not None:
            if minutes is not None:
                raise InputError("give either minutes or generations, not both")
            require_range("generations", generations, 1, 9999)
            pairs = min(VERDICT_PAIRS, _PAIRS_PER_GENERATION * generations)
            return _Budget(
                generations, math.inf, pairs, math.inf, min(generations / 10, _LADDER_SECONDS)
            )
        minutes = DEFAULT_MINUTES if minutes is None else minutes
        require_range("minutes", minutes, 0.01)
        verdict = min(_VERDICT_SHARE * 60 * minutes, _VERDICT_SECONDS)
        ladder = min(_LADDER_SHARE * 60 * minutes, _LADDER_SECONDS)
        closing = min(_CLOSING_SHARE * 60 * minutes, _CLOSING_SECONDS)
        learning = 60 * minutes - verdict - ladder - closing
        return _Budget(math.inf, learning, VERDICT_PAIRS, verdict, ladder)


def learn(
    game: str | Game,
    out: PathLike,
    *,
    minutes: float | None = None,
    generations: int | None = None,
    features: FeatureChoice | None = None,
    start: Model | PathLike | None = None,
    method: str = "logistic",
    label: str = "td",
    ridge: float = recipe.RIDGE,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> LearnResult:
    """Learn a model by self-play into the run folder `out`, from zero weights or from `start`.

    It runs for `minutes` (2 by default, compiling aside), or for so many `generations`, which one
    seed repeats exactly. It ends with a match at equal time against `material`, or against
    `start`, and writes `report.html`.
    """
    game, folder, budget = get_game(game), RunFolder(out), _Budget.of(minutes, generations)
    base = None if start is None else open_model(start, game)
    model = Model.zeros(game, features) if base is None else base
    model = replace(model if features is None else model.with_features(features), provenance={})
    baseline = SearchPlayer(base or Model.material(game), name="the start" if base else "material")
    settings = LearnSettings(method, label, ridge, seed)
    learner = Learner(model, settings, folder, job_count(jobs), scheduler)
    learner.rehearse()
    origin = {"start": base and base.fingerprint, **asdict(settings)}
    described = {"game": game.name, "features": [each.name for each in model.features], **origin}

    with output_folder(folder.path, "run", described, force=force, resume=resume):
        learner.restore(Run(out))
        _run_generations(learner, folder.path, described, budget, progress)
        history = learner.history
        counts = {key: sum(each[key] for each in history) for key in ("games", "positions")}
        counts["generations"] = len(history)
        effort = {"seconds": round(learner.seconds_spent), "jobs": job_count(jobs)}
        games = itertools.islice(Run(out).games(len(history) - 1), _SAMPLED_POSITIONS)
        positions = some_positions(game, itertools.cycle(games), _SAMPLED_POSITIONS)
        ties = find_ties(learner.model, game.read_many(list(map(str, positions))))
        model = as_stored(centre_tables(learner.model, ties))
        model = replace(model, provenance={"made_by": "learn", **origin, **counts, **effort})
        model.save(folder.model_file)

        verdict = match(
            game, SearchPlayer(model, name="the learned model"), baseline, limit=VERDICT_LIMIT,
            pairs=budget.verdict_pairs, seconds=None if generations else budget.verdict_seconds,
            seed=seed, jobs=jobs, scheduler=scheduler, progress=progress,
        )  # fmt: skip
        values = piece_values(model, positions)
        results = {"generations": history, "piece_values": values, "verdict": verdict.to_json()}
        write_manifest(folder.path, "run", described, **results)
        write_report(out, folder.report_file, seconds=budget.ladder_seconds, seed=seed, jobs=jobs)
    return LearnResult(model, folder.model_file, piece_values=values, verdict=verdict, **counts)


def _run_generations(
    learner: Learner, folder: Path, described: dict[str, Any], budget: _Budget, progress: bool
) -> None:
    """Until the count is reached, or until there is no time left to play and fit once more."""
    history, began = learner.history, time.monotonic() - learner.seconds_spent
    deadline, by_count = began + budget.learning_seconds, math.isfinite(budget.generations)
    total = min(budget.generations, budget.learning_seconds)
    layout = "{desc} {percentage:3.0f}%|{bar:10}| {elapsed}{postfix}"
    with progress_bar(progress, total, "", "learn", bar_format=layout) as bar:

        def show_progress() -> None:
            done = len(history) if by_count else time.monotonic() - began
            bar.update(min(done, total * 0.999) - bar.n)

        while len(history) < budget.generations:
            last_fit = history[-1]["fit_seconds"] if history else 0
            if history and time.monotonic() + 2 * last_fit >= deadline:
                break
            learner.step(deadline - last_fit, show_progress)
            write_manifest(folder, "run", described, generations=history)
            bar.set_postfix_str(_status(learner), refresh=False)
            show_progress()


def _status(learner: Learner) -> str:
    """Such as "generation 12, 7,000 games, pawn 93 knight 305 ...": the material being learned."""
    model, games = learner.model, sum(each["games"] for each in learner.history)
    used = model.form.used
    material = [
        f"{label} {weights.mean():.0f}"
        for each in model.features
        if each.textbook is not None
        for label, weights in zip(each.labels(), used(model.weights_of(each.name)), strict=True)
    ]
    return f"generation {len(learner.history)}, {games:,} games, {' '.join(material)}".strip(", ")
