"""`learn`: the whole loop, from zero weights to a verdict."""

import functools
import itertools
import math
import time
import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.display import html_table
from evallearn.errors import DataWarning
from evallearn.execution import Execution
from evallearn.features.registry import FeatureChoice, first_features, select_features
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.learning.generations import Learner, LearnSettings, stored_recipe
from evallearn.learning.progression import elo_by_generation
from evallearn.learning.recipe import Recipe
from evallearn.learning.run import Run
from evallearn.learning.schedule import Allowance, Schedule
from evallearn.matches.match import match
from evallearn.matches.results import MatchResult
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.models.opening import open_model, shipped_model_file
from evallearn.models.piece_values import piece_values
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.outputs.folder import folder_to_resume
from evallearn.players import Player, PlayerLike, SearchPlayer, as_player
from evallearn.progress import progress_bar
from evallearn.run_folder import RunFolder
from evallearn.search.limit import Limit
from evallearn.storage import PathLike
from evallearn.tools.reports.page import write_report
from evallearn.tools.reports.survey import some_positions
from evallearn.training.centring import centre_tables, find_ties

VERDICT_LIMIT = Limit(movetime=2)

_FEWEST_VERDICT_PAIRS = 40  # a run too short for so many plays them faster
_MOST_HALVINGS = 3  # of the time for a move
_SAMPLED_POSITIONS = 200


@dataclass(frozen=True)
class LearnResult:
    """A finished run.

    Attributes:
        model: What it learned.
        path: The model's file.
        generations: How many were run.
        games: How many they played.
        positions: How many those hold.
        piece_values: What the model thinks each piece is worth.
        verdict: A match at equal time against the opponent.
        against_default: A quick match against the shipped model; None if the game has none.
    """

    model: Model
    path: Path
    generations: int
    games: int
    positions: int
    piece_values: dict[str, float]
    verdict: MatchResult
    against_default: MatchResult | None = None

    @property
    def opponent(self) -> str:
        """The name of the player that the verdict was played against."""
        return self.verdict.players[1]

    def to_json(self) -> dict[str, Any]:
        """The figures that `learn --json` prints."""
        fields = {name: value for name, value in vars(self).items() if name != "path"}
        return fields | {
            "model": str(self.path),
            "opponent": self.opponent,
            "verdict": self.verdict.to_json(),
            "against_default": self.against_default and self.against_default.to_json(),
        }

    def _repr_html_(self) -> str:
        caption = f"{self.path}: {self.generations} generations, {self.games:,} games"
        values = [(name, f"{value:.0f}") for name, value in self.piece_values.items()]
        matches = filter(None, [self.verdict, self.against_default])
        return html_table(caption, values) + "".join(each._repr_html_() for each in matches)


@protects_inputs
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
    ridge: float | None = None,
    recipe: Recipe | None = None,
    memory: str | float | None = None,
    opponent: PlayerLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> LearnResult:
    """Learn a model by self-play into the run folder `out`, from zero weights or from `start`.

    It runs for `minutes` (2 by default, compiling aside), or for so many `generations`, which one
    seed repeats exactly. It ends with a match at equal time against `opponent`: by default
    `start`, or `material`, or `mcts` in a game that has no material. A quick match against the
    shipped model follows, and it writes `report.html`.

    Given neither `features` nor `start`, it learns the set "default", whose large tables join once
    there are a million rows. `memory` is for the whole process: by default 2GB, or less in a
    smaller container.

    `recipe` says how it plays and fits, and `ridge` overrides the recipe's. A run that is resumed
    keeps its own, and its features, unless they are given.

    Raises:
        InputError: An argument cannot be used, or `out` exists without `force` or `resume`.
    """
    game, execution = get_game(game), Execution(seed, jobs, scheduler, force, resume, progress)
    has_default = shipped_model_file(game) is not None
    schedule = Schedule.of(minutes, generations, has_default)
    base = None if start is None else open_model(start, game)
    resumed = folder_to_resume(Path(out), "run")
    earlier = Run(resumed) if resume and RunFolder(resumed).exists() else None
    model, grows = _first_model(game, features, base, earlier)
    baseline = _opponent(game, opponent, base)
    begun = Recipe() if earlier is None else stored_recipe(earlier)
    recipe = recipe or begun
    ridge = next((x for x in (ridge, recipe.ridge, begun.ridge) if x is not None), None)
    fingerprint = None if base is None else base.fingerprint
    settings = LearnSettings(replace(recipe, ridge=ridge), method, label, seed, fingerprint, grows)
    learner = Learner(model, settings, execution, memory)

    with learner.claim_folder(Path(out)) as folder:
        _run_generations(learner, schedule, progress)
        history = learner.history
        counts = {key: sum(each[key] for each in history) for key in ("games", "positions")}
        counts["generations"] = len(history)
        effort = {"seconds": round(learner.seconds_spent), "jobs": execution.threads}
        games = itertools.islice(Run(folder.path).games(len(history) - 1), _SAMPLED_POSITIONS)
        positions = some_positions(game, itertools.cycle(games), _SAMPLED_POSITIONS)
        ties = find_ties(learner.model, game.read_many(list(map(str, positions))))
        model = as_stored(centre_tables(learner.model, ties))
        origin = {"made_by": "learn", **settings.describe(), "ridges": history[-1].get("ridges")}
        model = replace(model, provenance={**origin, **counts, **effort})
        model.save(folder.model_file)

        learned = SearchPlayer(model, name="the learned model")
        play = functools.partial(match, game, learned, **execution.for_match())
        limit = _verdict_limit(history[-1], schedule.verdict, execution.threads)
        verdict = play(baseline, limit=limit, **asdict(schedule.verdict))
        against_default = None
        if has_default:
            shipped = SearchPlayer(open_model("default", game), name="the shipped model")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DataWarning)  # the verdict has warned of repeats
                against_default = play(shipped, quick=True, **asdict(schedule.against_default))
        values = piece_values(model, positions)
        learner.write_manifest(
            piece_values=values,
            verdict=verdict.to_json(),
            against_default=against_default and against_default.to_json(),
            elo_by_generation=elo_by_generation(
                Run(folder.path), schedule.ladder.pairs, schedule.ladder.seconds, seed, jobs
            ),
        )  # fmt: skip
    folder = RunFolder(out)
    write_report(out, folder.report_file, seed=seed, jobs=jobs)
    return LearnResult(
        model, folder.model_file, piece_values=values, verdict=verdict,
        against_default=against_default, **counts,
    )  # fmt: skip


def _opponent(game: Game, named: PlayerLike | None, base: Model | None) -> Player:
    """It is seated once now, so that a bad one is refused before the run."""
    if named is None and base is not None:
        return SearchPlayer(base, name="the start")
    usual = "material" if Model.material(game).features else "mcts"
    player = as_player(game, usual if named is None else named)
    player.seat(game, player.limit or VERDICT_LIMIT, StopFlag(), Random()).close()
    return player


def _first_model(
    game: Game, features: FeatureChoice | None, base: Model | None, earlier: Run | None
) -> tuple[Model, bool]:
    """The model to begin with, and whether large tables are held back from it."""
    if features is None and earlier is not None and earlier.settings["game"] == game.name:
        features = earlier.settings["features"]  # the default set may have changed since
    if features is None and base is not None:
        return replace(base, provenance={}), False
    first, chosen = first_features(game, features), select_features(game, features)
    model = base or Model.zeros(game, first)
    ready = [each for each in chosen if each in first or each in model.features]
    grows = bool(earlier.settings.get("grows")) if earlier else len(ready) < len(chosen)
    return replace(model.with_features(ready), provenance={}), grows


def _verdict_limit(generation: dict[str, Any], allowance: Allowance, jobs: int) -> Limit:
    """The usual limit, or a shorter one where too few games like this generation's would fit."""
    if allowance.seconds is None or VERDICT_LIMIT.movetime is None:
        return VERDICT_LIMIT
    plies = 2 * _FEWEST_VERDICT_PAIRS * generation["positions"] / max(generation["games"], 1)
    excess = plies * VERDICT_LIMIT.movetime / (1000 * allowance.seconds * jobs)
    halvings = min(math.ceil(math.log2(max(excess, 1))), _MOST_HALVINGS)
    return Limit(movetime=VERDICT_LIMIT.movetime / 2**halvings)


def _run_generations(learner: Learner, schedule: Schedule, progress: bool) -> None:
    """Until the count is reached, or until there is no time left to play and fit once more."""
    history, began = learner.history, time.monotonic() - learner.seconds_spent
    deadline, by_count = began + schedule.learning_seconds, math.isfinite(schedule.generations)
    total = min(schedule.generations, schedule.learning_seconds)
    layout = "{desc} {percentage:3.0f}%|{bar:10}| {elapsed}{postfix}"
    with progress_bar(progress, total, "", "learn", bar_format=layout) as bar:

        def show_progress() -> None:
            done = len(history) if by_count else time.monotonic() - began
            bar.update(min(done, total * 0.999) - bar.n)

        def last_fit() -> float:
            return float(history[-1]["fit_seconds"]) if history else 0

        def is_out_of_time() -> bool:
            show_progress()
            return time.monotonic() + last_fit() >= deadline

        while len(history) < schedule.generations:
            is_late = bool(history) and time.monotonic() + 2 * last_fit() >= deadline
            if is_late and not learner.is_playing:
                break
            learner.step(
                is_out_of_time, is_last=is_late or len(history) + 1 >= schedule.generations
            )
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
