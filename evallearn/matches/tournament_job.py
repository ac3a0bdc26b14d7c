"""A tournament's games as one numbered series: each pairing's match in turn."""

from dataclasses import dataclass, replace
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.matches.job import MatchJob
from evallearn.native.threads import StopFlag
from evallearn.players import Player
from evallearn.players.player import limit_settings, most_cores
from evallearn.selfplay.runner import GameRunner


@dataclass(frozen=True)
class TournamentJob:
    """Every pairing plays the same openings."""

    players: tuple[Player, ...]
    pairings: tuple[tuple[int, int], ...]
    pairs: int
    template: MatchJob  # the match of any pairing, but for its players

    def match(self, pairing: int) -> MatchJob:
        a, b = self.pairings[pairing]
        return replace(self.template, players=(self.players[a], self.players[b]))

    @property
    def cores(self) -> int:
        return most_cores(self.players)

    def open_runner(self, stop: StopFlag) -> Any:
        return _PairingRunner(self, stop)

    def play(self, runner: Any, numbers: range) -> GameBatch:
        return GameBatch.concatenate([runner.play(*divmod(n, 2 * self.pairs)) for n in numbers])

    def check_players(self) -> None:
        """Seat each one now, so that a bad player is not first met hours in."""
        for player in self.players:
            GameRunner(self.template.game, (player,), self.template.limit, StopFlag()).close()

    def settings(self) -> dict[str, Any]:
        return {
            "game": self.template.game.name,
            "made_by": "tournament",
            "players": {str(n): player.describe() for n, player in enumerate(self.players, 1)},
            "pairings": self.pairings,
            "pairs": self.pairs,
            **limit_settings(self.players, self.template.limit),
            "seed": self.template.seed,
            **self.template.conditions.settings(is_match=True),
        }


class _PairingRunner:
    """Plays one thread's games. Only the players of the pairing in progress are kept open."""

    def __init__(self, job: TournamentJob, stop: StopFlag) -> None:
        self._job, self._stop = job, stop
        self._runners: dict[int, GameRunner] = {}

    def play(self, pairing: int, number: int) -> GameBatch:
        match = self._job.match(pairing)
        if pairing not in self._runners:
            self.close()
            self._runners[pairing] = match.open_runner(self._stop)
        return match.play(self._runners[pairing], range(number, number + 1))

    def close(self) -> None:
        while self._runners:
            self._runners.popitem()[1].close()
