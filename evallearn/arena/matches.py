"""`match`: colour-swapped pairs of games between two players."""

import time
import warnings
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.arena.sprt import Sprt, decision
from evallearn.arena.stats import MatchStats, match_stats
from evallearn.datasets import GameBatch, GameRecord
from evallearn.datasets.digest import game_hashes
from evallearn.display import html_table
from evallearn.errors import DataWarning, InputError, argument, require_range
from evallearn.formats.games import write_games
from evallearn.formats.notation import require_notation
from evallearn.games import Game, get_game
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.players import Player, PlayerLike, as_player
from evallearn.progress import progress_bar
from evallearn.runs.folder import output_folder
from evallearn.runs.openings import OpeningSource, describe_openings, draw_openings
from evallearn.runs.runner import Conditions, GameRunner, Opening
from evallearn.runs.series import open_workers, stored_series
from evallearn.search.limit import Limit
from evallearn.storage import PathLike, refuse_overwrite

DEFAULT_LIMIT = Limit(movetime=2)
DEFAULT_PAIRS, DEFAULT_SPRT_PAIRS = 100, 4000
MAX_PAIRS = 10**6
_REPEATS_WORTH_A_WARNING = 0.05


@dataclass(frozen=True)
class MatchJob:
    """Games 2n and 2n + 1 share an opening and their dice. Player A moves first in the even one."""

    game: Game
    players: tuple[Player, Player]
    limit: Limit
    conditions: Conditions
    seed: int
    openings: tuple[Opening, ...]

    def open_runner(self, stop: StopFlag) -> GameRunner:
        return GameRunner(self.game, self.players, self.limit, stop)

    def play(self, runner: GameRunner, numbers: range) -> GameBatch:
        records = []
        for number in numbers:
            pair, swapped = number // 2, number % 2 == 1
            opening = self.openings[pair % len(self.openings)]
            record, usage = runner.play(opening, self.conditions, combine(self.seed, pair), swapped)
            names = [self.players[side ^ swapped].name for side in range(2)]
            records.append(
                replace(record, tags={"players": names, "usage": list(map(asdict, usage))})
            )
        return GameBatch.of(records)


@dataclass(frozen=True)
class MatchResult:
    """A match as player A saw it. Where a field has two values, they are A's and B's."""

    players: tuple[str, str]
    limit: Limit
    wins: int
    draws: int
    losses: int
    stats: MatchStats
    points_per_game: float  # mean utility: a gammon counts double
    ms_per_move: tuple[float, float]  # over the moves where there was a choice
    nodes_per_move: tuple[float, float]
    forfeits: list[str]
    repeated_games: int
    games: GameBatch = field(repr=False)

    @property
    def elo(self) -> float:
        return self.stats.elo

    @property
    def sentence(self) -> str:
        return self.stats.sentence(*self.players)

    def to_json(self) -> dict[str, Any]:
        plain = {k: v for k, v in vars(self).items() if k not in ("limit", "stats", "games")}
        return (
            plain
            | self.stats.to_json()
            | {"limit": self.limit.to_json(), "sentence": self.sentence}
        )

    def _repr_html_(self) -> str:
        stats = self.stats
        rows = [
            ("games", f"{self.wins} won, {self.draws} drawn, {self.losses} lost; {self.limit}"),
            ("Elo", f"{stats.elo:+.0f} (95%: {stats.elo_low:+.0f} to {stats.elo_high:+.0f})"),
            ("pairs scoring 0 to 2", list(stats.pentanomial)),
        ]
        return html_table(self.sentence, rows)


class Tally:
    """Counts a match's pairs as they come, in order."""

    def __init__(self, job: MatchJob) -> None:
        self._job = job
        self._pairs: list[GameBatch] = []
        self._outcomes: Counter[int] = Counter()
        self._usage = np.zeros((2, 3))
        self._points = 0.0
        self._forfeits: list[str] = []
        self.pentanomial = [0] * 5

    def add(self, pair: GameBatch) -> None:
        signs = [self._add_game(record, side_of_a) for side_of_a, record in enumerate(pair)]
        self.pentanomial[2 + sum(signs)] += 1
        self._pairs.append(pair)

    def _add_game(self, record: GameRecord, side_of_a: int) -> int:
        lead = (2 * (record.result or 0) - 1) * (1 - 2 * side_of_a)
        sign = int(np.sign(lead))
        self._outcomes[sign] += 1
        self._points += round(lead * self._job.game.max_utility)
        for side, used in enumerate(record.tags["usage"]):
            self._usage[side ^ side_of_a] += used["seconds"], used["nodes"], used["moves"]
        if record.ending == "time" or record.ending.startswith("forfeit"):
            loser, number = self._job.players[sign > 0].name, self._outcomes.total()
            self._forfeits.append(
                f"game {number}, {loser}: {record.ending.removeprefix('forfeit: ')}"
            )
        return sign

    def result(self, sprt: Sprt | None) -> MatchResult:
        games = GameBatch.concatenate(self._pairs)
        seconds, nodes = (self._usage[:, :2] / np.maximum(self._usage[:, 2:], 1)).T.tolist()
        return MatchResult(
            players=(self._job.players[0].name, self._job.players[1].name),
            limit=self._job.limit,
            wins=self._outcomes[1],
            draws=self._outcomes[0],
            losses=self._outcomes[-1],
            stats=match_stats(self.pentanomial, sprt),
            points_per_game=self._points / max(len(games), 1),
            ms_per_move=(1000 * seconds[0], 1000 * seconds[1]),
            nodes_per_move=(nodes[0], nodes[1]),
            forfeits=self._forfeits,
            repeated_games=len(games) - len(np.unique(game_hashes(games))),
            games=games,
        )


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
        adjudicate: End a game once both sides find it decided.
        seconds: Stop after the first pair that ends beyond this time.
        out: A folder that keeps the games as a dataset, from which the match can be resumed.
        save_games: A PGN or PDN file to write at the end.
        scheduler: The address of a Dask cluster that plays the games.

    Returns:
        The games and their statistics, as A saw them.

    Raises:
        InputError: An argument cannot be used, or output exists without `force` or `resume`.
    """
    began = time.monotonic()
    game = get_game(game)
    pairs = (DEFAULT_SPRT_PAIRS if sprt else DEFAULT_PAIRS) if pairs is None else pairs
    require_range("pairs", pairs, 1, MAX_PAIRS)
    if resume and out is None:
        raise InputError(f"{argument('resume')} needs {argument('out')}, the folder of the games")
    if save_games is not None:
        require_notation(game)
        refuse_overwrite(Path(save_games), force or resume)
    players = (as_player(game, a), as_player(game, b))
    drawn = tuple(draw_openings(game, openings, pairs, seed))
    job = MatchJob(
        game, players, limit or DEFAULT_LIMIT, Conditions(adjudicate=adjudicate), seed, drawn
    )
    tally, folder = Tally(job), None if out is None else Path(out)
    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(job, jobs, scheduler))
        if folder is not None:
            settings = _settings(job, pairs, sprt) | {"openings": describe_openings(game, openings)}
            stack.enter_context(
                output_folder(folder, "dataset", settings, force=force, resume=resume)
            )
        series = stored_series(workers, 2 * pairs, 2, folder, stepwise=True)
        stack.enter_context(closing(series))
        bar = stack.enter_context(progress_bar(progress, pairs, "pair", "match"))
        for pair in series:
            tally.add(pair)
            bar.set_postfix_str(str(tally.pentanomial), refresh=False)
            bar.update()
            if sprt is not None and decision(sprt.llr(tally.pentanomial)) != "undecided":
                break
            if seconds is not None and time.monotonic() - began >= seconds:
                break
    result = tally.result(sprt)
    if save_games is not None:
        write_games(game, result.games, save_games)
    _warn_of_repeats(job, result)
    return result


def _settings(job: MatchJob, pairs: int, sprt: Sprt | None) -> dict[str, Any]:
    return {
        "game": job.game.name,
        "made_by": "match",
        "a": job.players[0].describe(),
        "b": job.players[1].describe(),
        "limit": job.limit.to_json(),
        "pairs": pairs,
        "sprt": sprt and asdict(sprt),
        "seed": job.seed,
        **asdict(job.conditions),
    }


def _warn_of_repeats(job: MatchJob, result: MatchResult) -> None:
    if result.repeated_games <= _REPEATS_WORTH_A_WARNING * len(result.games):
        return
    if result.stats.pairs > len(job.openings):
        cause = f"there are only {len(job.openings)} openings, so the interval is too narrow"
    else:
        cause = "the two players choose the same moves"
    message = f"{result.repeated_games} of {len(result.games)} games repeat another: {cause}"
    warnings.warn(message, DataWarning, stacklevel=3)
