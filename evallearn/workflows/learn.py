"""`learn`: the whole loop, from zero weights to a verdict."""

import itertools
import math
import random
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.arena import MatchResult, match
from evallearn.datasets import Dataset
from evallearn.display import html_table
from evallearn.errors import InputError, require_range
from evallearn.features import Model
from evallearn.features.model_file import MODEL_IN_RUN, as_model
from evallearn.features.piece_values import piece_values
from evallearn.features.registry import FeatureChoice
from evallearn.games import Game, Position, get_game
from evallearn.native.threads import job_count
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.runs.folder import output_folder, write_manifest
from evallearn.search.limit import Limit
from evallearn.storage import PathLike
from evallearn.training.fit import DEFAULT_RIDGE, load_solver
from evallearn.training.labels import Labelling
from evallearn.workflows.generations import Learner, LearnSettings, generation_folder

DEFAULT_MINUTES = 2.0
VERDICT_LIMIT = Limit(movetime=2)
VERDICT_PAIRS = 200

_VERDICT_SHARE, _VERDICT_SECONDS = 0.1, 40  # of the time given, and at most
_PAIRS_PER_GENERATION = 4  # for the verdict, when the run is counted in generations
_CLOSING_SECONDS = 1.0  # for the last pair of the verdict, and the files
_VALUE_POSITIONS = 150


@dataclass(frozen=True)
class LearnResult:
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
    ridge: float = DEFAULT_RIDGE,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> LearnResult:
    """Learn a model by self-play into the run folder `out`, from zero weights or from `start`.

    It runs for `minutes` (2 by default, compiling aside), or for so many `generations`, which one
    seed repeats exactly. It ends with a match at equal time against `material`, or against `start`.
    """
    game, folder, threads = get_game(game), Path(out), job_count(jobs)
    seconds, generations = _budget(minutes, generations)
    require_range("ridge", ridge, 0)
    Labelling(label)
    base = None if start is None else as_model(game, start)
    model = Model.zeros(game, features) if base is None else base
    model = replace(model if features is None else model.with_features(features), provenance={})
    baseline = SearchPlayer(base or Model.material(game), name="the start" if base else "material")
    load_solver(method)
    settings = LearnSettings(method, label, ridge, seed)
    described = {
        "game": game.name,
        "features": [each.name for each in model.features],
        "start": base and base.fingerprint,
        **asdict(settings),
    }
    with output_folder(folder, "run", described, force=force, resume=resume) as manifest:
        _compile(model, baseline)
        learner = Learner(model, settings, folder, threads)
        learner.restore(manifest.get("generations", []))
        verdict_seconds = min(_VERDICT_SHARE * seconds, _VERDICT_SECONDS)
        began = time.monotonic() - _seconds_spent(learner)
        deadline = began + seconds - verdict_seconds - _CLOSING_SECONDS
        _run_generations(learner, folder, described, began, deadline, generations, progress)

        totals = {key: sum(each[key] for each in learner.history) for key in ("games", "positions")}
        provenance = {
            "made_by": "learn",
            **{key: value for key, value in described.items() if key not in ("game", "features")},
            "generations": len(learner.history),
            **totals,
            "seconds": round(_seconds_spent(learner)),
            "jobs": threads,
        }
        model = replace(learner.model, provenance=provenance)
        model.save(folder / MODEL_IN_RUN)
        pairs = min(VERDICT_PAIRS, _PAIRS_PER_GENERATION * (generations or VERDICT_PAIRS))
        verdict = match(
            game, SearchPlayer(model, name="the learned model"), baseline, limit=VERDICT_LIMIT,
            pairs=pairs, seconds=None if generations else verdict_seconds, seed=seed, jobs=threads,
            progress=progress,
        )  # fmt: skip
        values = piece_values(
            model, _sample_positions(Dataset(generation_folder(folder, len(learner.history) - 1)))
        )
        write_manifest(
            folder,
            "run",
            described,
            generations=learner.history,
            piece_values=values,
            verdict=verdict.to_json(),
        )
    return LearnResult(
        model,
        folder / MODEL_IN_RUN,
        len(learner.history),
        totals["games"],
        totals["positions"],
        values,
        verdict,
    )


def _budget(minutes: float | None, generations: int | None) -> tuple[float, int | None]:
    if generations is None:
        minutes = DEFAULT_MINUTES if minutes is None else minutes
        require_range("minutes", minutes, 0.01)
        return 60 * minutes, None
    if minutes is not None:
        raise InputError("give either minutes or generations, not both")
    require_range("generations", generations, 1, 9999)
    return math.inf, generations


def _compile(model: Model, baseline: SearchPlayer) -> None:
    """Play one quick pair, so that a first run's compiling is not charged to the time given."""
    match(model.game, SearchPlayer(model), baseline, pairs=1, limit=Limit(depth=1), jobs=1)


def _seconds_spent(learner: Learner) -> float:
    return float(sum(each["play_seconds"] + each["fit_seconds"] for each in learner.history))


def _run_generations(
    learner: Learner,
    folder: Path,
    described: dict[str, Any],
    began: float,
    deadline: float,
    generations: int | None,
    progress: bool,
) -> None:
    """Until the count is reached, or until there is no time left to play and fit once more."""
    history = learner.history
    total = generations or max(round(deadline - began), 1)
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with progress_bar(progress, total, "", "learn", bar_format=layout) as bar:

        def show_progress(_games: int = 0) -> None:
            done = len(history) if generations else min(time.monotonic() - began, total)
            bar.update(done - bar.n)

        while len(history) < (generations or math.inf):
            last_fit = history[-1]["fit_seconds"] if history else 0
            if history and time.monotonic() + 2 * last_fit >= deadline:
                break
            learner.step(deadline - last_fit, show_progress)
            learner.model.save(folder / MODEL_IN_RUN)
            write_manifest(folder, "run", described, generations=history)
            bar.set_postfix_str(_status(learner), refresh=False)
            show_progress()


def _status(learner: Learner) -> str:
    """Such as "generation 12, 7,000 games, pawn 93 knight 305 ...": the material being learned."""
    model, games = learner.model, sum(each["games"] for each in learner.history)
    material = [
        f"{label} {pair.mean() if model.game.full_phase else pair[0]:.0f}"
        for each in model.features
        if each.textbook is not None
        for label, pair in zip(each.labels(), model.weights_of(each.name), strict=True)
    ]
    return f"generation {len(learner.history)}, {games:,} games, {' '.join(material)}".strip(", ")


def _sample_positions(dataset: Dataset) -> list[Position]:
    """One position from each of the dataset's first games."""
    generator, game = random.Random(0), dataset.game
    return [
        game.position(record.start).play_all(
            record.moves[: generator.randint(0, len(record.moves))]
        )
        for record in itertools.islice(dataset, _VALUE_POSITIONS)
    ]
