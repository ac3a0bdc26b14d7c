"""`experiment`: several recipes over several seeds, as Elo against CPU time."""

import itertools
import math
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from evallearn.display import data_frame, html_table
from evallearn.errors import DataWarning, InputError, require_range
from evallearn.execution import Execution
from evallearn.features.registry import FeatureChoice, first_features
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.learning.generations import Learner, LearnSettings
from evallearn.learning.recipe import Recipe
from evallearn.learning.run import Run
from evallearn.matches.match import match
from evallearn.models import Model
from evallearn.models.opening import shipped_model_file
from evallearn.players import PlayerLike, SearchPlayer, as_player
from evallearn.progress import progress_bar
from evallearn.storage import PathLike, refuse_overwrite
from evallearn.tools.reports.experiment_page import experiment_plot, write_experiment_page

DEFAULT_CPU_SECONDS = 20.0

_CHECKPOINTS = (1 / 8, 1 / 4, 1 / 2, 1)  # shares of a run's time
_PAGE = "experiment.html"
_MOST_SEEDS = 1000


@dataclass(frozen=True)
class ExperimentResult:
    """How strong each recipe's models were, after so much CPU time. Intervals are 95%.

    Attributes:
        game: The game's name.
        opponent: Who every model played.
        matches: A row for each recipe, seed and checkpoint, with the keys "recipe", "seed",
            "checkpoint", "generation", "cpu_seconds", "pairs", "elo", "elo_low" and "elo_high".
    """

    game: str
    opponent: str
    matches: list[dict[str, Any]]

    def summary(self) -> list[dict[str, Any]]:
        """A row for each recipe and checkpoint: the mean over the seeds, with its interval."""
        groups: dict[tuple[str, int], list[dict[str, Any]]] = {}
        for row in self.matches:
            groups.setdefault((row["recipe"], row["checkpoint"]), []).append(row)
        return [
            {"recipe": recipe, "checkpoint": checkpoint, **_over_seeds(rows)}
            for (recipe, checkpoint), rows in groups.items()
        ]

    def table(self) -> list[tuple[str, ...]]:
        """A header, and the summary as text."""
        rows = (
            (x["recipe"], f"{x['cpu_seconds']:.1f}", f"{x['elo']:+z.0f}",
             f"{x['elo_low']:+z.0f} to {x['elo_high']:+z.0f}")
            for x in self.summary()
        )  # fmt: skip
        return [("recipe", "CPU seconds", "Elo", "95% interval"), *rows]

    def to_pandas(self, *, by_seed: bool = False) -> Any:
        """The summary as a DataFrame; or with `by_seed`, every match. It needs pandas."""
        return data_frame(self.matches if by_seed else self.summary())

    def to_json(self) -> dict[str, Any]:
        """The figures that `experiment --json` prints. An unbounded end is None."""

        def plain(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return [{k: None if x in (math.inf, -math.inf) else x for k, x in row.items()}
                    for row in rows]  # fmt: skip

        return vars(self) | {"matches": plain(self.matches), "summary": plain(self.summary())}

    def write_page(self, path: PathLike) -> None:
        """Write the table and the plot as a self-contained HTML page, replacing any such file."""
        write_experiment_page(Path(path), self.game, self.opponent, self.summary(), self.table())

    def _repr_html_(self) -> str:
        header, *rows = self.table()
        plot = f'<img src="{experiment_plot(self.summary())}" alt="Elo against CPU time">'
        return plot + html_table(f"{self.game}: Elo against {self.opponent}", rows, header)


def _over_seeds(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Student's interval over the seeds, but never narrower than the matches alone allow."""
    from scipy.special import stdtrit

    elos, seeds = [row["elo"] for row in rows], len(rows)
    spread = float(stdtrit(seeds - 1, 0.975)) * stdev(elos) / math.sqrt(seeds) if seeds > 1 else 0
    below, above = (
        max(math.hypot(*(row[end] - row["elo"] for row in rows)) / seeds, spread)
        for end in ("elo_low", "elo_high")
    )
    elo, seconds = fmean(elos), fmean(row["cpu_seconds"] for row in rows)
    ends = {"elo_low": elo - below, "elo_high": elo + above}
    return {"seeds": seeds, "cpu_seconds": seconds, "elo": elo, **ends}


@protects_inputs
def experiment(
    game: str | Game,
    recipes: Mapping[str, Recipe] | Iterable[Recipe | str],
    *,
    seeds: int = 3,
    cpu_seconds: float = DEFAULT_CPU_SECONDS,
    features: FeatureChoice | None = None,
    opponent: PlayerLike | None = None,
    pairs: int = 200,
    out: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> ExperimentResult:
    """Learn from zero with each recipe and each seed, and rate the models as their time doubles.

    Args:
        recipes: By name; or a list of recipes, or of texts such as "lambda=0.7,nodes=200".
        seeds: How many runs each recipe gets. Their seeds count up from `seed`.
        cpu_seconds: For each run, summed over its threads, so that a busy machine is still fair.
        opponent: By default the shipped model, or else the one that the first run ends with.
        pairs: Of quick games, at an eighth, a quarter, a half and the whole of each run's time.
        out: A folder to keep the runs in, with the page `experiment.html`.

    Returns:
        Each match's Elo, and their means over the seeds.

    Raises:
        InputError: An argument cannot be used, or output exists without `force` or `resume`.
    """
    game, named = get_game(game), _named(recipes)
    execution = Execution(seed, jobs, force=force, resume=resume, progress=progress)
    require_range("seeds", seeds, 1, _MOST_SEEDS)
    require_range("the CPU seconds", cpu_seconds, 0.01)
    require_range("pairs", pairs, 1, 10**6)
    if opponent is None and shipped_model_file(game):
        opponent = "default"
    rival = None if opponent is None else as_player(game, opponent)
    if out is not None:
        refuse_overwrite(Path(out) / _PAGE, force or resume)
    untrained, matches = Model.zeros(game, first_features(game, features)), []
    runs = list(itertools.product(enumerate(named.items()), range(seed, seed + seeds)))
    with ExitStack() as stack:
        root = Path(out or stack.enter_context(tempfile.TemporaryDirectory(prefix="evallearn-")))
        bar = stack.enter_context(progress_bar(progress, len(runs), "run", "experiment"))
        for (number, (name, recipe)), run_seed in runs:
            folder = root / f"recipe-{number}-seed-{run_seed}"
            learner = Learner(untrained, LearnSettings(recipe, seed=run_seed), execution)
            with learner.claim_folder(folder):
                _learn_for(learner, cpu_seconds)
            run = Run(folder)
            rival = rival or SearchPlayer(run.model(), name=f"the last model of {name}")
            for row in _ratings(run, cpu_seconds, rival, pairs, execution.threads):
                matches.append({"recipe": name, "seed": run_seed, **row})
            bar.update()
    assert rival is not None
    result = ExperimentResult(game.name, rival.name, matches)
    if out is not None:
        result.write_page(Path(out) / _PAGE)
    return result


def _named(recipes: Mapping[str, Recipe] | Iterable[Recipe | str]) -> dict[str, Recipe]:
    if isinstance(recipes, Mapping):
        named = dict(recipes)
    else:
        listed = [recipes] if isinstance(recipes, str) else list(recipes)
        parsed = [Recipe.parse(each) if isinstance(each, str) else each for each in listed]
        named = {str(each): each for each in parsed}
        if len(named) < len(parsed):
            raise InputError("two of the recipes are the same; give more seeds instead")
    if not named or not all(isinstance(each, Recipe) for each in named.values()):
        raise InputError("an experiment needs one Recipe or more")
    return named


def _learn_for(learner: Learner, cpu_seconds: float) -> None:
    """Until the time is used, or too little is left to play and fit once more."""
    deadline = time.process_time() + cpu_seconds - sum(x["cpu_seconds"] for x in learner.history)
    while not learner.history or time.process_time() + 2 * learner.fit_cpu_seconds < deadline:
        learner.step(lambda: time.process_time() + learner.fit_cpu_seconds >= deadline)


def _ratings(
    run: Run, cpu_seconds: float, opponent: PlayerLike, pairs: int, jobs: int
) -> Iterator[dict[str, Any]]:
    """For each checkpoint, a match of the generation that ended nearest to it."""
    ends = list(itertools.accumulate(each["cpu_seconds"] for each in run.history))
    for checkpoint, share in enumerate(_CHECKPOINTS):
        distances = [abs(end - share * cpu_seconds) for end in ends]
        generation = distances.index(min(distances))
        model = run.model(generation)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # of repeats, which count once
            stats = match(
                model.game, model, opponent, pairs=pairs, quick=True, seed=run.settings["seed"],
                jobs=jobs,
            ).stats  # fmt: skip
        figures = {key: getattr(stats, key) for key in ("pairs", "elo", "elo_low", "elo_high")}
        when = {"checkpoint": checkpoint, "generation": generation, "cpu_seconds": ends[generation]}
        yield when | figures
