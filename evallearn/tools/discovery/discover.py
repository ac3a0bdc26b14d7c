"""`discover`: find what a model is missing, write it as Python, and prove that it wins games."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from evallearn.datasets import Dataset
from evallearn.errors import InputError, require_range
from evallearn.execution import Execution
from evallearn.features.plugins import source_file
from evallearn.formats.sources import open_source, source_digest
from evallearn.games import Game, get_game
from evallearn.inputs import forget_code, note_input, protects_inputs
from evallearn.matches.match import DEFAULT_LIMIT, MAX_PAIRS, match
from evallearn.matches.results import MatchResult
from evallearn.models import Model
from evallearn.models.opening import open_base_model
from evallearn.outputs.folder import output_folder
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import open_workers
from evallearn.storage import PathLike
from evallearn.tools.discovery import pattern_search, set_search
from evallearn.tools.discovery.cells import CellColumns
from evallearn.tools.discovery.columns import SetColumns
from evallearn.tools.discovery.costs import Costs
from evallearn.tools.discovery.examples import EXAMPLE_POSITIONS, example_boards
from evallearn.tools.discovery.folder import KIND, DiscoveryFolder
from evallearn.tools.discovery.games import Window, planned_positions
from evallearn.tools.discovery.plugin_source import feature_source
from evallearn.tools.discovery.proposal import Proposer
from evallearn.tools.discovery.result import DiscoverResult, Discovery
from evallearn.tools.discovery.rounds import Discoverer
from evallearn.tools.reports.discovery_page import write_discovery_page
from evallearn.tools.reports.sample import first_games
from evallearn.tools.workbench.evidence import rehearse
from evallearn.training.labels import Labelling

DEFAULT_MINUTES = 10.0

_VERDICT_SHARE = 0.12  # of the time given, at least
_FEWEST_GAMES = 200  # in a round
_FIRST_PLAY_SHARE = 0.4  # of the time for rounds, at most
_GROWTH = 1.25  # of the time that a round needs beside its games, from one to the next
_PAIRS_OF_THE_SAME = 10  # where the model is still the base


@protects_inputs
def discover(
    game: str | Game,
    out: PathLike,
    *,
    base: Model | PathLike | None = None,
    data: Dataset | PathLike | None = None,
    minutes: float = DEFAULT_MINUTES,
    label: str = "td",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> DiscoverResult:
    """Find features that a model lacks, and write them into the folder `out` as a plugin.

    Each round searches the model's errors for terms, keeps those that hold on unseen games and pay
    for their time, drops features that no longer pay, refits, and tests the result. The folder gets
    `features.py`, `model.json` and `report.html`. The features are declared in this process too.

    Args:
        base: By default the shipped model, or `material` in a game that has none.
        data: Games or labelled positions for the first round, in place of self-play. If that
            round finds nothing, the run ends.
        minutes: The time for the whole run, resumed parts included, but for the first compiling.
            The last eighth or so goes to a match against the base, at 2 ms a move.
        label: As in `train`.
        scheduler: The address of a Dask cluster that plays the games.

    Returns:
        The discoveries, the new model and the verdict. Finding nothing is a valid answer.

    Raises:
        InputError: The game has no sets and no cells to search, a user's set is at fault, an
            argument cannot be used, or `out` exists without `force` or `resume`.
    """
    game, execution = get_game(game), Execution(seed, jobs, scheduler, force, resume, progress)
    require_range("minutes", minutes, 0.01)
    Labelling(label)
    start, source = open_base_model(base, game), None if data is None else open_source(data, game)
    proposer = new_proposer(game, execution.threads)
    settings = {
        "game": game.name, "base": start.fingerprint, "label": label, "seed": seed,
        "data": source and Path(source.path).name, "data_digest": source and source_digest(source),
    }  # fmt: skip
    out, sets, window = Path(out), proposer.sets.sets, Window(source, start)
    note_input(*filter(None, (source_file(each.function) for each in start.features)))
    home = DiscoveryFolder(out, out, game, sets, settings)
    if force:
        home.require_unedited()
        forget_code(home.plugin_file)
    if scheduler is not None:
        _require_cluster(start, execution)
    with output_folder(out, KIND, settings, execution) as claimed:
        folder = DiscoveryFolder(claimed.path, out, game, sets, settings)
        discoverer = Discoverer(start, window, proposer, folder, label, execution)
        discoverer.restore()
        rehearse(discoverer.model)
        end = time.monotonic() + 60 * minutes - discoverer.seconds_spent
        verdict_seconds = _VERDICT_SHARE * 60 * minutes
        _run_rounds(discoverer, end - verdict_seconds, source is not None, progress)
        seconds = min(max(end - time.monotonic(), verdict_seconds), 2 * verdict_seconds)
        verdict = _verdict(discoverer.model, start, seconds, execution)
        result = _conclude(discoverer, verdict)
        if claimed.path != out:
            home.require_unedited()
    return replace(result, path=home.model_file, plugin=home.plugin_file, page=home.page)


def new_proposer(game: Game, jobs: int) -> Proposer:
    """Vet and compile all that the searches need, before the clock starts."""
    sets, cells = SetColumns(game), CellColumns.of(game)
    if cells is None and all(each.is_condition for each in sets.sets.values()):
        raise InputError(
            f"{game.name} has no sets of squares to search; declare some in a plugin, with "
            f"@square_set({game.name!r})"
        )
    set_search.load_kernels()
    pattern_search.load_kernels()
    return Proposer(sets, cells, Costs(sets), jobs)


def _require_cluster(model: Model, execution: Execution) -> None:
    """Refuse a cluster that cannot play, before a round's search is spent."""
    conditions = self_play_conditions(model.game)
    job = SelfPlayJob(model.game, SearchPlayer(model), DEFAULT_LIMIT, conditions, 0)
    with open_workers(job, execution):
        pass


def _run_rounds(discoverer: Discoverer, deadline: float, has_data: bool, progress: bool) -> None:
    """Until there is no time left to play and search once more."""
    rounds, began = discoverer.rounds, time.monotonic() - discoverer.seconds_spent
    layout = "{desc} {percentage:3.0f}%|{bar:10}| {elapsed}{postfix}"
    total = max(deadline - began, 1)
    with progress_bar(progress, total, "", "discover", delay=0, bar_format=layout) as bar:

        def announce(doing: str) -> None:
            status = f"round {len(rounds) + 1}, {doing}; {len(discoverer.found)} features so far"
            bar.update(min(time.monotonic() - began, 0.99 * total) - bar.n)
            if progress and status != bar.postfix:  # at once, as no update follows within a step
                bar.set_postfix_str(status)

        if has_data and not rounds:
            discoverer.step(None, announce)
        while not rounds or (discoverer.found or not has_data):
            left = deadline - time.monotonic()
            work = (1 - _FIRST_PLAY_SHARE) * left
            if rounds:
                work = _GROWTH * (rounds[-1].seconds - rounds[-1].play_seconds)
                if left < 1.5 * work:
                    break
            discoverer.step(_play_rule(len(rounds), deadline, work, announce), announce)
        bar.update(total - bar.n)
        bar.set_postfix_str(f"{len(discoverer.found)} features after round {len(rounds)}")


def _play_rule(
    number: int, deadline: float, work: float, announce: Callable[[str], None]
) -> Callable[[int, int], bool]:
    """When a round has played enough. `work` is the time that the rest of the round will take.

    A round that cannot be followed by another plays on, and uses what time there is.
    """
    began = time.monotonic()

    def has_enough(games: int, positions: int) -> bool:
        announce("playing")
        now = time.monotonic()
        spare = deadline - now - work
        another_fits = number == 0 or spare > (now - began) / 2 + 1.5 * _GROWTH * work
        is_planned = positions >= planned_positions(number) and another_fits
        return games >= _FEWEST_GAMES and (spare <= 0 or is_planned)

    return has_enough


def _verdict(model: Model, base: Model, seconds: float, execution: Execution) -> MatchResult:
    """Whole games at equal time, from openings that no round has seen."""
    return match(
        base.game, SearchPlayer(model, name="the new model"), SearchPlayer(base, name="the base"),
        pairs=_PAIRS_OF_THE_SAME if model is base else MAX_PAIRS, limit=DEFAULT_LIMIT,
        adjudicate=True, seconds=seconds, **execution.for_match() | {"seed": ~execution.seed},
    )  # fmt: skip


def _discoveries(discoverer: Discoverer) -> list[Discovery]:
    model, sets, found = discoverer.model, discoverer.proposer.sets.sets, []
    errors = next((each.errors for each in reversed(discoverer.rounds) if each.is_kept), {})
    for each in model.features:
        if new := discoverer.found.get(each.name):
            table = model.form.used(model.weights_of(each.name)).tolist()
            weights = dict(zip(each.labels(), table, strict=True))
            code = feature_source(model.game, each.name, new.term, sets)
            shown = {label: weights[label] for label in errors[each.name]}
            figures = new.gain, new.gain_error, new.nanoseconds, shown, errors[each.name]
            found.append(Discovery(each.name, new.term.sentence(sets), code, *figures))
    return found


def _conclude(discoverer: Discoverer, verdict: MatchResult) -> DiscoverResult:
    model, rounds, folder = discoverer.model, discoverer.rounds, discoverer.folder
    kept = {each.name for each in model.features}
    dropped = [each.name for each in discoverer.base.features if each.name not in kept]
    files = folder.model_file, folder.plugin_file, folder.page
    result = DiscoverResult(model, *files, _discoveries(discoverer), dropped, len(rounds), verdict)
    folder.save(rounds, model, verdict=verdict.to_json())
    games = first_games(reversed(discoverer.window.batches), EXAMPLE_POSITIONS)
    terms = {name: each.term for name, each in discoverer.found.items()}
    boards = example_boards(model, terms, discoverer.proposer.sets, games)
    write_discovery_page(result, boards, rounds)
    return result
