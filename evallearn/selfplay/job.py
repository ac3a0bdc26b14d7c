"""A numbered series of self-play games."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.games import Game
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.players import Player
from evallearn.players.player import cores_per_game, limit_settings
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.runner import GameRunner, Opening

DEFAULT_EXPLORATION = 0.05
MAX_SELF_PLAY_PLIES = 600
_PLAYED_OUT_EVERY = 5  # games: one is never adjudicated, so that mating gets learned too
_NODES_PER_TASK = 1000  # a move's limit times a task's games


def self_play_conditions(game: Game, exploration: float = DEFAULT_EXPLORATION) -> Conditions:
    """How self-play's games begin, vary and end. In a game with dice, the dice explore."""
    return Conditions(
        random_plies=game.opening_plies,
        exploration=0.0 if game.has_dice else exploration,
        adjudicate=True,
        max_plies=MAX_SELF_PLAY_PLIES,
    )


@dataclass(frozen=True)
class SelfPlayJob:
    game: Game
    player: Player
    limit: Limit
    conditions: Conditions
    seed: int
    openings: tuple[Opening, ...] = ()
    short_openings: bool = False  # any number of random plies from none, so the start is played too

    @property
    def cores(self) -> int:
        return cores_per_game(self.game, (self.player,))

    def open_runner(self, stop: StopFlag) -> GameRunner:
        return GameRunner(self.game, (self.player,), self.limit, stop)

    def play(self, runner: GameRunner, numbers: range) -> GameBatch:
        openings = self.openings or (Opening(self.game.start),)
        records = []
        for number in numbers:
            conditions = self._variants[number % len(self._variants)]
            opening = openings[number % len(openings)]
            records.append(runner.play(opening, conditions, combine(self.seed, number))[0])
        return GameBatch.of(records)

    @functools.cached_property
    def _variants(self) -> list[Conditions]:
        """The conditions of consecutive games, in a cycle."""
        plies, adjudicate = self.conditions.random_plies, self.conditions.adjudicate
        cycle = range(2 * _PLAYED_OUT_EVERY)
        lengths = [plies and plies + number % 2 for number in cycle]  # either side may begin
        if self.short_openings:
            lengths = [number * (plies + 2) // len(cycle) for number in cycle]
        return [
            replace(
                self.conditions,
                random_plies=length,
                adjudicate=adjudicate and number % _PLAYED_OUT_EVERY != 0,
            )
            for number, length in enumerate(lengths)
        ]

    @property
    def task_size(self) -> int:
        """The fewest games that are worth handing to a worker."""
        limit = self.player.limit or self.limit
        nodes = limit.nodes or (40 * 3**limit.depth if limit.depth else _NODES_PER_TASK)
        return max(_NODES_PER_TASK // max(nodes, 100), 1)

    def settings(self) -> dict[str, Any]:
        return {
            "game": self.game.name,
            "made_by": "selfplay",
            "player": self.player.describe(),
            **limit_settings([self.player], self.limit),
            "seed": self.seed,
            **self.conditions.settings(),
            **({"short_openings": True} if self.short_openings else {}),
        }
