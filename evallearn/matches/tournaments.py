"""`tournament`: a round robin or a gauntlet, with ratings."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from evallearn.datasets.frames import PlayedGames
from evallearn.display import data_frame
from evallearn.errors import InputError, argument, require_range, unknown_name
from evallearn.execution import Execution
from evallearn.games import Game, get_game
from evallearn.games.board import MAX_GAME_PLIES
from evallearn.inputs import protects_inputs
from evallearn.matches.job import MatchJob
from evallearn.matches.match import DEFAULT_LIMIT, MAX_PAIRS, warn_of_repeats
from evallearn.matches.openings import MatchOpenings
from evallearn.matches.outputs import Outputs
from evallearn.matches.results import MatchResult, Tally
from evallearn.matches.tournament_job import TournamentJob
from evallearn.matches.tournament_ratings import fit_ratings
from evallearn.players import Player, PlayerLike, as_player
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.openings import OpeningSource
from evallearn.selfplay.series import open_workers, stored_series
from evallearn.storage import PathLike

DEFAULT_PAIRS = 50
MAX_PLAYERS = 256


@dataclass(frozen=True)
class Rating:
    """One player's Elo and its 95% interval. An end that the games cannot bound is infinite."""

    player: str
    elo: float
    elo_low: float
    elo_high: float
    wins: int
    draws: int
    losses: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    def to_json(self) -> dict[str, Any]:
        """The rating as plain data. An unbounded end of the interval is None."""
        unbounded = {end: None for end in ("elo_low", "elo_high") if math.isinf(vars(self)[end])}
        return asdict(self) | unbounded | {"games": self.games, "score": self.score}


@dataclass(frozen=True)
class TournamentResult:
    """The ratings, best first, and the match of each pairing."""

    ratings: list[Rating]
    matches: list[MatchResult] = field(repr=False)

    @property
    def games(self) -> PlayedGames:
        return PlayedGames.joined(self.matches[0].games.game, [x.games for x in self.matches])

    @property
    def forfeits(self) -> list[str]:
        return [
            "{} against {}, {}".format(*match.players, cause)
            for match in self.matches
            for cause in match.forfeits
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "ratings": [rating.to_json() for rating in self.ratings],
            "matches": [match.to_json() for match in self.matches],
            "games": sum(len(match.games) for match in self.matches),
            "forfeits": self.forfeits,
        }

    def to_pandas(self) -> Any:
        """The ratings as a DataFrame, with a row for each player. It needs pandas."""
        return data_frame(rating.to_json() for rating in self.ratings)


@protects_inputs
def tournament(
    game: str | Game,
    players: Sequence[PlayerLike],
    *,
    gauntlet: bool = False,
    pairs: int = DEFAULT_PAIRS,
    limit: Limit | None = None,
    openings: OpeningSource | None = None,
    adjudicate: bool = False,
    resign: tuple[int, int] | None = None,
    draw: tuple[int, int, int] | None = None,
    max_plies: int = MAX_GAME_PLIES,
    time_margin: float | None = None,
    random_moves: float = 0.0,
    anchor: str | None = None,
    out: PathLike | None = None,
    save_games: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> TournamentResult:
    """Play a match between every two players, and rate them. Other arguments are as in `match`.

    Args:
        gauntlet: Only the first player meets the others.
        pairs: Colour-swapped pairs of games for each pairing.
        anchor: The name of the player who is rated 0. Without it, the ratings have a mean of 0.

    Returns:
        The ratings, and each pairing's match.

    Raises:
        InputError: An argument cannot be used, or output exists without `force` or `resume`.
    """
    game = get_game(game)
    require_range("pairs", pairs, 1, MAX_PAIRS)
    require_range(argument("random_moves"), random_moves, 0, 1)
    conditions = Conditions(
        adjudicate=adjudicate, resign=resign, draw=draw, max_plies=max_plies,
        time_margin=time_margin, exploration=random_moves,
    )  # fmt: skip
    entrants = _entrants(game, players)
    # With no folder there is nothing to resume, and the tournament is simply played.
    execution = Execution(seed, jobs, scheduler, force, resume and out is not None, progress)
    outputs = Outputs(game, openings, out, save_games, execution)
    names = [player.name for player in entrants]
    if anchor is not None and anchor not in names:
        raise unknown_name("anchor", anchor, names)
    everyone = itertools.combinations(range(len(entrants)), 2)
    pairings = tuple(x for x in everyone if x[0] == 0 or not gauntlet)
    template = MatchJob(
        game, (entrants[0], entrants[1]), limit or DEFAULT_LIMIT, conditions, seed,
        MatchOpenings.of(game, openings, pairs, seed), outputs.keeps_games,
    )  # fmt: skip
    job = TournamentJob(entrants, pairings, pairs, template)
    if scheduler is None:
        job.check_players()
    tallies = [Tally(job.match(pairing)) for pairing in range(len(job.pairings))]
    total = pairs * len(tallies)
    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(job, execution))
        folder, save = stack.enter_context(outputs.opened(job.settings(), entrants))
        series = stored_series(workers, 2 * total, 2, folder, stepwise=True)
        stack.enter_context(closing(series))
        bar = stack.enter_context(progress_bar(progress, total, "pair", "tournament"))
        for number, pair in enumerate(series):
            tallies[number // pairs].add(pair)
            save(pair)
            bar.update()
    matches = [tally.result(None) for tally in tallies]
    if pairs > len(template.openings.listed):
        warn_of_repeats(template, min(matches, key=lambda match: match.stats.pairs))
    anchor_index = None if anchor is None else names.index(anchor)
    return TournamentResult(_ratings(job, matches, anchor_index), matches)


def _entrants(game: Game, players: Sequence[PlayerLike]) -> tuple[Player, ...]:
    """The players, with a number after any name that is already taken."""
    if isinstance(players, str) or not 2 <= len(players) <= MAX_PLAYERS:
        raise InputError(f"a tournament needs a list of 2 to {MAX_PLAYERS} players")
    entrants: dict[str, Player] = {}
    for player in (as_player(game, each) for each in players):
        numbered = (f"{player.name} #{number}" for number in itertools.count(2))
        name = next(x for x in itertools.chain([player.name], numbered) if x not in entrants)
        entrants[name] = replace(player, name=name)
    return tuple(entrants.values())


def _ratings(job: TournamentJob, matches: list[MatchResult], anchor: int | None) -> list[Rating]:
    played = dict(zip(job.pairings, matches, strict=True))
    records: list[Counter[str]] = [Counter() for _ in job.players]
    for (a, b), match in played.items():
        records[a].update(wins=match.wins, draws=match.draws, losses=match.losses)
        records[b].update(wins=match.losses, draws=match.draws, losses=match.wins)
    counts = {pairing: match.stats.pentanomial for pairing, match in played.items()}
    fitted = fit_ratings(len(job.players), counts, anchor)
    ratings = [
        Rating(player.name, *elos, **record)
        for player, elos, record in zip(job.players, fitted, records, strict=True)
    ]
    return sorted(ratings, key=lambda rating: -rating.elo)
