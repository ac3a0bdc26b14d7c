"""`match`: colour-swapped pairs of games between two players."""

import functools
import math
import time
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path

from evallearn.errors import DataWarning, argument, require_range
from evallearn.execution import Execution
from evallearn.games import Game, get_game
from evallearn.games.board import MAX_GAME_PLIES
from evallearn.inputs import protects_inputs
from evallearn.matches.job import MatchJob
from evallearn.matches.openings import MatchOpenings
from evallearn.matches.outputs import Outputs
from evallearn.matches.results import MatchResult, Tally
from evallearn.matches.sprt import Sprt, decision
from evallearn.players import PlayerLike, as_player
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.openings import OpeningSource
from evallearn.selfplay.series import open_workers, stored_series
from evallearn.selfplay.workers import Workers
from evallearn.storage import PathLike

DEFAULT_LIMIT = Limit(movetime=2)
QUICK_LIMIT = Limit(nodes=120)  # gives about the most evidence for each second
DEFAULT_PAIRS, DEFAULT_SPRT_PAIRS = 100, 4000
_LOOKS_BITS = 6  # 32 looks for each doubling of the pairs
MAX_PAIRS = 10**6
REPEATS_WORTH_A_WARNING = 0.05


def tallied_pairs(
    workers: Workers, job: MatchJob, pairs: int, folder: Path | None
) -> Generator[Tally, None, None]:
    """The tally after each pair. Those in `folder` are read, and the others stored there."""
    tally = Tally(job)
    with closing(stored_series(workers, 2 * pairs, 2, folder, stepwise=True)) as series:
        for pair in series:
            tally.add(pair)
            yield tally


def is_due_a_look(pairs: int) -> bool:
    """Whether to work out a quick match's figures: ever more rarely, as they take ever longer."""
    return pairs % (1 << max(pairs.bit_length() - _LOOKS_BITS, 0)) == 0


def cause_to_stop(
    tally: Tally, deadline: float, sprt: Sprt | None, llr: Callable[[], float]
) -> str | None:
    """Why a match should end after this pair: "test", "openings" or "minutes"; or None."""
    if sprt is not None:
        is_due = not tally.is_quick or is_due_a_look(tally.played)
        if is_due and decision(llr(), sprt) != "undecided":
            return "test"
    if tally.only_repeats and (sprt is not None or math.isfinite(deadline)):
        return "openings"
    return "minutes" if time.monotonic() >= deadline else None


@protects_inputs
def match(
    game: str | Game,
    a: PlayerLike,
    b: PlayerLike,
    *,
    pairs: int | None = None,
    limit: Limit | None = None,
    sprt: Sprt | None = None,
    openings: OpeningSource | None = None,
    adjudicate: bool = False,
    resign: tuple[int, int] | None = None,
    draw: tuple[int, int, int] | None = None,
    max_plies: int = MAX_GAME_PLIES,
    time_margin: float | None = None,
    random_moves: float = 0.0,
    quick: bool = False,
    seconds: float | None = None,
    out: PathLike | None = None,
    save_games: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> MatchResult:
    """Play A against B, in pairs of games with the colours swapped.

    Args:
        a: A player, a model, or text such as "material" or "m.json,depth=4". So is `b`.
        pairs: The most pairs to play: by default 100, or 4,000 with `sprt`.
        limit: For a player with no limit of its own; by default 2 ms a move.
        sprt: Stop as soon as this test decides.
        openings: A file of openings, or the openings themselves.
        adjudicate: End a game once both sides have long found it won or dead.
        resign: A score and a number of moves: a game is won once both sides have seen that lead
            for so long.
        draw: A score, a number of moves, and a first move: from then on, a game is drawn once
            both sides have stayed within the score for so long, with no irreversible move.
        max_plies: A game this long is drawn.
        time_margin: The milliseconds by which a move may overrun its clock or its move time.
        random_moves: The share of both sides' moves that are played at random.
        quick: Stop most games sooner still, and count the result that can then be expected. The
            default limit is then 120 nodes a move.
        seconds: Stop after the first pair that ends beyond this time.
        out: A folder that keeps the games as a dataset, from which the match can be resumed.
        save_games: A PGN or PDN file, to which each pair of games is added as it ends.
        scheduler: The address of a Dask cluster that plays the games.

    Returns:
        The games and their statistics, as A saw them.

    Raises:
        InputError: An argument cannot be used, or output exists without `force` or `resume`.
    """
    game, execution = get_game(game), Execution(seed, jobs, scheduler, force, resume, progress)
    pairs = (DEFAULT_SPRT_PAIRS if sprt else DEFAULT_PAIRS) if pairs is None else pairs
    require_range("pairs", pairs, 1, MAX_PAIRS)
    require_range(argument("random_moves"), random_moves, 0, 1)
    conditions = Conditions(
        adjudicate=adjudicate or quick, quick=quick, resign=resign, draw=draw, max_plies=max_plies,
        time_margin=time_margin, exploration=random_moves,
    )  # fmt: skip
    players = as_player(game, a), as_player(game, b)
    outputs = Outputs(game, openings, out, save_games, execution)
    job = MatchJob(
        game, players, limit or (QUICK_LIMIT if quick else DEFAULT_LIMIT), conditions, seed,
        MatchOpenings.of(game, openings, pairs, seed), outputs.keeps_games,
    )  # fmt: skip
    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(job, execution))
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)  # after compiling
        plan = {"pairs": pairs, "sprt": sprt and sprt.to_json()}
        folder, save = stack.enter_context(outputs.opened(job.settings() | plan, players))
        tallies = stack.enter_context(closing(tallied_pairs(workers, job, pairs, folder)))
        total = None if pairs == MAX_PAIRS else pairs  # then the time or a test will end it
        bar = stack.enter_context(progress_bar(progress, total, "pair", "match"))
        for tally in tallies:
            save(tally.last_pair)
            bar.set_postfix_str(str(tally.pentanomial), refresh=False)
            bar.update()
            if cause_to_stop(tally, deadline, sprt, functools.partial(tally.llr, sprt)):
                break
    result = tally.result(sprt)
    warn_of_repeats(job, result)
    return result


def warn_of_repeats(job: MatchJob, result: MatchResult) -> None:
    if job.conditions.exploration:
        return
    played, listed = len(result.games), len(job.openings.listed)
    if 2 * result.stats.pairs < (1 - REPEATS_WORTH_A_WARNING) * played:
        supply = "is only 1 opening" if listed == 1 else f"are only {listed:,} openings"
        cause = f"there {supply}, so {result.stats.pairs:,} of {played // 2:,} pairs count"
    elif result.repeated_games > REPEATS_WORTH_A_WARNING * played and not result.quick:
        cause = "the two players choose the same moves"
    else:
        return
    message = f"{result.repeated_games} of {played} games repeat another: {cause}"
    warnings.warn(message, DataWarning, stacklevel=4)
