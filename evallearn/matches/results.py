"""What a match came to, and the counting of its pairs."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from evallearn.datasets import GameBatch, GameRecord
from evallearn.datasets.frames import PlayedGames
from evallearn.display import data_frame, html_table
from evallearn.formats.endings import is_forfeit
from evallearn.matches.expected_results import ExpectedResults
from evallearn.matches.job import DECIDED, MatchJob
from evallearn.matches.sprt import Sprt
from evallearn.matches.stats import Estimate, MatchStats, match_stats
from evallearn.search.limit import Limit

_LEAST_REPEATS = 20  # pairs in a row that bring nothing new, before no more is expected


@dataclass(frozen=True)
class MatchResult:
    """A match as player A saw it. Pairs of values are A's and B's.

    A pair of games that repeats an earlier pair is in `games`, but in none of the figures.

    Attributes:
        players: Their names.
        limits: The limits that they played at.
        wins: Games won. A quick game that stopped counts for the side that was ahead.
        draws: Games drawn, `capped_games` included.
        losses: Games lost.
        stats: Elo, its interval and the sequential test.
        points_per_game: The mean utility, in which a gammon counts double.
        ms_per_move: Over the moves where there was a choice.
        nodes_per_move: Over the same moves.
        forfeits: The cause of each game lost on time or by a fault.
        repeated_games: How many games are the same as an earlier one.
        games: Every game that was played.
        capped_games: How many were stopped for their length.
        is_distorted: Whether the conclusion would differ without the forfeited and capped games.
        quick: Whether games stopped once they were decided.
    """

    players: tuple[str, str]
    limits: tuple[Limit, Limit]
    wins: int
    draws: int
    losses: int
    stats: MatchStats
    points_per_game: float
    ms_per_move: tuple[float, float]
    nodes_per_move: tuple[float, float]
    forfeits: list[str]
    repeated_games: int
    games: PlayedGames = field(repr=False)
    capped_games: int = 0
    is_distorted: bool = False
    quick: bool = False

    @property
    def elo(self) -> float:
        """A's advantage."""
        return self.stats.elo

    @property
    def limit(self) -> Limit | None:
        """The limit of both players; None if they had different ones."""
        return self.limits[0] if self.limits[0] == self.limits[1] else None

    @property
    def limit_text(self) -> str:
        return str(self.limit or "{} against {}".format(*self.limits))

    @property
    def irregularities(self) -> str:
        """A sentence about the games that were not decided over the board; empty without any."""
        counts = {
            "ended by a forfeit": len(self.forfeits),
            "reached the ply cap and counted as drawn": self.capped_games,
        }
        found = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return found and f"Of {2 * self.stats.pairs:,} games, {found}."

    @property
    def sentence(self) -> str:
        """The verdict in words, which names any forfeits and capped games."""
        verdict = self.stats.sentence(*self.players)
        if self.is_distorted:
            cause = "forfeits decide" if self.forfeits else "the ply cap decides"
            verdict = "No verdict on {} against {}: ".format(*self.players) + f"{cause} the result."
        return f"{verdict} {self.irregularities}".rstrip()

    def to_json(self) -> dict[str, Any]:
        """The figures that `match --json` prints."""
        plain = {k: v for k, v in vars(self).items() if k not in ("stats", "games")}
        described = {
            "limit": self.limit and self.limit.to_json(),
            "limits": [each.to_json() for each in self.limits],
            "sentence": self.sentence,
        }
        return plain | self.stats.to_json() | described

    def to_pandas(self) -> Any:
        """The figures as a DataFrame of one row, which joins other matches'. It needs pandas."""
        return data_frame([dict(zip("ab", self.players, strict=True)) | self.to_json()])

    def _repr_html_(self) -> str:
        stats = self.stats
        rows = [
            (
                "games",
                f"{self.wins} won, {self.draws} drawn, {self.losses} lost; {self.limit_text}",
            ),
            ("Elo", f"{stats.elo:+.0f} (95%: {stats.elo_low:+.0f} to {stats.elo_high:+.0f})"),
            ("pairs scoring 0 to 2", list(stats.pentanomial)),
        ]
        return html_table(self.sentence, rows)


class Tally:
    """Counts a match's pairs as they come, in order. A pair that repeats another counts once."""

    def __init__(self, job: MatchJob) -> None:
        self._job = job
        self._pairs: list[GameBatch] = []
        self._distinct_games: set[int] = set()
        self._distinct_pairs: set[tuple[int, ...]] = set()
        self._repeats_in_a_row = 0
        self._outcomes: Counter[int] = Counter()
        self._expected = ExpectedResults()
        self._usage: list[Counter[str]] = [Counter(), Counter()]
        self._points = 0
        self._forfeits: list[str] = []
        self._capped = 0
        self._regular_pentanomial = [0] * 5  # of the pairs with no forfeited or capped game
        self.pentanomial = [0] * 5
        self.is_quick = job.conditions.quick

    @property
    def played(self) -> int:
        """How many pairs have been added, repeats included."""
        return len(self._pairs)

    @property
    def last_pair(self) -> GameBatch:
        return self._pairs[-1]

    @property
    def only_repeats(self) -> bool:
        """Whether every opening has lately given the same games again, so more would be no use."""
        return self._repeats_in_a_row >= max(len(self._job.openings.listed), _LEAST_REPEATS)

    def add(self, pair: GameBatch) -> None:
        self._pairs.append(pair)
        records = list(pair)
        hashes = tuple(hash((x.start, x.result, *x.moves)) for x in records)
        self._distinct_games.update(hashes)
        # With random moves, a pair that comes again is a new sample all the same.
        if hashes in self._distinct_pairs and not self._job.conditions.exploration:
            self._repeats_in_a_row += 1
            return
        self._distinct_pairs.add(hashes)
        self._repeats_in_a_row, irregular = 0, len(self._forfeits) + self._capped
        halves = 2 + sum(self._add_game(record, side) for side, record in enumerate(records))
        self.pentanomial[halves] += 1
        if len(self._forfeits) + self._capped == irregular:
            self._regular_pentanomial[halves] += 1

    def _add_game(self, record: GameRecord, side_of_a: int) -> int:
        toward_a = 1 - 2 * side_of_a
        lead = (2 * (record.result or 0) - 1) * toward_a
        sign, was_stopped = (lead > 0) - (lead < 0), record.ending == DECIDED
        self._outcomes[sign] += 1
        self._points += sign if was_stopped else round(lead * self._job.game.max_utility)
        scores = record.tags.get(DECIDED)
        scores = scores and (scores[side_of_a] * toward_a, scores[1 - side_of_a] * toward_a)
        self._expected.add(0.5 + sign / 2, scores, was_stopped)
        for side, used in enumerate(record.tags["usage"]):
            self._usage[side ^ side_of_a].update(used)
        self._capped += record.ending == "too long"
        if is_forfeit(record.ending):
            culprit, cause = int(sign > 0), record.ending.removeprefix("forfeit: ")
            if sign == 0:
                flagged = self._job.game.position(record.start).play_all(record.moves).side
                culprit, cause = flagged ^ side_of_a, f"{cause}, drawn as the other could not win"
            number = 2 * self.played - 1 + side_of_a
            self._forfeits.append(f"game {number}, {self._job.players[culprit].name}: {cause}")
        return sign

    def estimate(self) -> Estimate:
        return self._expected.estimate()

    def llr(self, sprt: Sprt | None) -> float:
        if sprt is None:
            return 0
        return self.estimate().llr(sprt) if self.is_quick else sprt.llr(self.pentanomial)

    def stats(self, sprt: Sprt | None = None) -> MatchStats:
        counted = match_stats(self.pentanomial, sprt)
        return self.estimate().refine(counted) if self.is_quick else counted

    def result(self, sprt: Sprt | None) -> MatchResult:
        def per_move(name: str, unit: int) -> tuple[float, float]:
            a, b = (unit * used[name] / max(used["moves"], 1) for used in self._usage)
            return a, b

        counts = (self.pentanomial, self._regular_pentanomial)
        a, b = self._job.players
        return MatchResult(
            players=(a.name, b.name),
            limits=(a.limit or self._job.limit, b.limit or self._job.limit),
            wins=self._outcomes[1],
            draws=self._outcomes[0],
            losses=self._outcomes[-1],
            stats=self.stats(sprt),
            points_per_game=self._points / max(self._outcomes.total(), 1),
            ms_per_move=per_move("seconds", 1000),
            nodes_per_move=per_move("nodes", 1),
            forfeits=self._forfeits,
            repeated_games=2 * self.played - len(self._distinct_games),
            games=PlayedGames.joined(self._job.game, self._pairs),
            capped_games=self._capped,
            is_distorted=len({match_stats(x, sprt).conclusion for x in counts}) > 1
            or bool(self._forfeits and not any(self._regular_pentanomial)),
            quick=self.is_quick,
        )
