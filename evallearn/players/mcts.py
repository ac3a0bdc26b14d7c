"""The Monte Carlo tree search player."""

from dataclasses import dataclass, field
from typing import Any

from evallearn.errors import require_range
from evallearn.games import Game
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import CompiledSeat, Player, Seat
from evallearn.search.limit import Limit
from evallearn.search.mcts import MAX_TREE_MEGABYTES, new_tree_searcher
from evallearn.search.rollouts import RolloutPolicy


@dataclass(frozen=True)
class MctsPlayer(Player):
    """UCT. A node is one simulation; depth N is 8 × N simulations for each legal move.

    Args:
        policy: How a new leaf is judged. A model with a cutoff of 0 scores it with no rollout.
        exploration: The constant of UCB1, where a plain loss is 0 and a plain win is 1.
        hash: The most megabytes that the tree may take.
    """

    policy: RolloutPolicy = field(default_factory=RolloutPolicy)
    name: str = field(default="mcts", kw_only=True)
    exploration: float = field(default=0.7, kw_only=True)
    hash: int = field(default=128, kw_only=True)

    def __post_init__(self) -> None:
        require_range("exploration", self.exploration, 0, 1000)
        require_range("hash", self.hash, 1, MAX_TREE_MEGABYTES)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        agent = new_tree_searcher(game, self.policy, self.exploration, self.hash << 20, random)
        return CompiledSeat(agent, stop, random)

    def describe(self) -> dict[str, Any]:
        options = {"exploration": self.exploration, "hash": self.hash}
        return super().describe() | self.policy.describe() | options
