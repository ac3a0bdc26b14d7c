"""A match as a numbered series of games."""

import datetime
import functools
from dataclasses import dataclass, replace
from typing import Any

from evallearn.datasets import GameBatch, GameRecord
from evallearn.formats.game_writing import SEARCHES, time_control
from evallearn.games import Game
from evallearn.matches.openings import MatchOpenings, OpeningMaker
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.players import Player
from evallearn.players.player import cores_per_game, limit_settings
from evallearn.search.limit import Limit
from evallearn.search.scores import result_of_score
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.runner import GameRunner, Opening

DECIDED = "decided"  # the ending of a quick game, and the tag that holds the two sides' scores
_PLAYED_OUT_EVERY = 8  # pairs of a quick match: these show what the players' scores are worth


class MatchRunner(GameRunner):
    """Plays one thread's games of a match, and makes their openings."""

    def __init__(self, job: "MatchJob", stop: StopFlag) -> None:
        super().__init__(job.game, job.players, job.limit, stop)
        self.opening = functools.lru_cache(1)(OpeningMaker(job.game, job.openings, stop).opening)


@dataclass(frozen=True)
class MatchJob:
    """Games 2n and 2n + 1 share an opening and their dice. Player A moves first in the even one."""

    game: Game
    players: tuple[Player, Player]
    limit: Limit
    conditions: Conditions
    seed: int
    openings: MatchOpenings
    is_saved: bool = False  # whether the games need what a file of them shows

    @property
    def cores(self) -> int:
        return cores_per_game(self.game, self.players)

    def open_runner(self, stop: StopFlag) -> MatchRunner:
        return MatchRunner(self, stop)

    def play(self, runner: Any, numbers: range) -> GameBatch:
        return GameBatch.of([self._play(runner, runner.opening(n // 2), n) for n in numbers])

    def _play(self, runner: GameRunner, opening: Opening, number: int) -> GameRecord:
        pair, swapped = number // 2, number % 2 == 1
        conditions = self.conditions if pair % _PLAYED_OUT_EVERY else self._played_out
        record, usage = runner.play(opening, conditions, combine(self.seed, pair), swapped)
        names = [self.players[side ^ swapped].name for side in range(2)]
        tags: dict[str, Any] = {"players": names, "usage": usage}
        if self.is_saved:
            tags |= {SEARCHES: runner.searches(), "headers": self._headers(pair, swapped)}
        result = record.result
        if self.conditions.quick and (scores := runner.decided_scores()):
            tags[DECIDED] = scores
            if record.ending == DECIDED:
                result = result_of_score(sum(scores) // 2)
        return replace(record, result=result, tags=tags)

    def _headers(self, pair: int, swapped: bool) -> dict[str, str]:
        headers = {"Date": datetime.date.today().strftime("%Y.%m.%d"), "Round": str(pair + 1)}
        limits = [self.players[side ^ swapped].limit or self.limit for side in range(2)]
        controls = list(map(time_control, limits))
        if controls[0] == controls[1]:
            return headers | {"TimeControl": controls[0]}
        names = [f"{side}TimeControl" for side in self.game.side_names]
        return headers | dict(zip(names, controls, strict=True))

    @functools.cached_property
    def _played_out(self) -> Conditions:
        return replace(self.conditions, quick=False)

    def settings(self) -> dict[str, Any]:
        """All that decides the games, but for where the openings come from."""
        return {
            "game": self.game.name,
            "made_by": "match",
            "a": self.players[0].describe(),
            "b": self.players[1].describe(),
            **limit_settings(self.players, self.limit),
            "seed": self.seed,
            **self.conditions.settings(is_match=True),
        }
