"""The compiled players."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evallearn.errors import InputError, require_range
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import CompiledSeat, Player, Seat
from evallearn.search.deepening import new_searcher, set_margins, table_bytes_for
from evallearn.search.expectiminimax import new_dice_searcher
from evallearn.search.limit import Limit
from evallearn.search.rollouts import RolloutPolicy, new_random_agent, new_rollout_agent
from evallearn.search.state import Searcher
from evallearn.search.table import MAX_TABLE_MEGABYTES


class SearchSeat(CompiledSeat):
    """Alpha-beta at work. Its margins can change while its tables stay open."""

    agent: Searcher

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        set_margins(self.agent, values)


@dataclass(frozen=True)
class SearchPlayer(Player):
    """Alpha-beta over a model; in a game with dice, expectiminimax.

    Expectiminimax has no table and no margins.

    Args:
        exact: Return the depth-limited minimax value, with no selective pruning or quiescence.
        hash: The transposition table's megabytes; by default it is sized to the limit, up to 8.
        margins: Overrides of the game's search margins, by name.
    """

    model: Model
    name: str = field(default="model", kw_only=True)
    exact: bool = field(default=False, kw_only=True)
    hash: int | None = field(default=None, kw_only=True)
    margins: Mapping[str, int] = field(default_factory=dict, kw_only=True)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> CompiledSeat:
        if game.has_dice:
            if self.hash is not None or self.margins:
                raise InputError(f"the search of {game.name} has dice, so no hash and no margins")
            agent = new_dice_searcher(open_model(self.model, game), self.exact)
            return CompiledSeat(agent, stop, random)
        if self.hash is not None:
            require_range("hash", self.hash, 1, MAX_TABLE_MEGABYTES)
        table_bytes = table_bytes_for(limit) if self.hash is None else self.hash << 20
        searcher = new_searcher(open_model(self.model, game), table_bytes, self.exact, self.margins)
        return SearchSeat(searcher, stop, random)

    def describe(self) -> dict[str, Any]:
        options = {"exact": self.exact, "hash": self.hash, "margins": dict(self.margins)}
        chosen = {name: value for name, value in options.items() if value}
        return super().describe() | {"model": self.model.fingerprint} | chosen


@dataclass(frozen=True)
class RolloutPlayer(Player):
    """Flat Monte Carlo. A node is a ply of a rollout; depth N is 8 × N rollouts for each move."""

    policy: RolloutPolicy = field(default_factory=RolloutPolicy)
    name: str = field(default="rollout", kw_only=True)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return CompiledSeat(new_rollout_agent(game, self.policy, random), stop, random)

    def describe(self) -> dict[str, Any]:
        return super().describe() | self.policy.describe()


@dataclass(frozen=True)
class RandomPlayer(Player):
    """Any legal move, each as likely."""

    name: str = field(default="random", kw_only=True)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return CompiledSeat(new_random_agent(game), stop, random)
