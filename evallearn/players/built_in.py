"""The compiled players."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from evallearn.errors import InputError, require_range
from evallearn.games import Board, Game
from evallearn.models import Model
from evallearn.models.calibration import calibrated
from evallearn.models.evaluator import calls_python
from evallearn.models.opening import open_model
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import Choice, CompiledSeat, Player, Seat
from evallearn.search.deepening import new_searcher, set_margins, table_bytes_for
from evallearn.search.expectiminimax import new_dice_searcher
from evallearn.search.limit import Limit
from evallearn.search.mcts import MAX_TREE_MEGABYTES, new_tree_searcher
from evallearn.search.rollout_agents import new_random_agent, new_rollout_agent
from evallearn.search.rollouts import RolloutPolicy
from evallearn.search.state import Searcher
from evallearn.search.table import MAX_TABLE_MEGABYTES, NEAR_BYTES
from evallearn.search.team import MAX_THREADS, Team


class SearchSeat(CompiledSeat):
    """Alpha-beta at work. Its margins can change while its tables stay open."""

    agent: Searcher

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        set_margins(self.agent, values)

    def helped(self, board: Board) -> AbstractContextManager[None]:
        """Within this, any other threads join a search that the caller deepens itself."""
        return nullcontext()


class _TeamSeat(SearchSeat):
    """Alpha-beta on several threads."""

    def __init__(self, agent: Searcher, team: Team, stop: StopFlag, random: Random) -> None:
        super().__init__(agent, stop, random)
        self._team = team

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        for searcher in (self.agent, *self._team.helpers):
            set_margins(searcher, values)

    def helped(self, board: Board) -> AbstractContextManager[None]:
        return self._team.helping(board)

    def answer(self) -> Choice:
        return replace(super().answer(), nodes=self.agent.nodes + self._team.helpers_nodes())

    def close(self) -> None:
        self._team.close()


@dataclass(frozen=True)
class SearchPlayer(Player):
    """Alpha-beta over a model; in a game with dice, expectiminimax.

    Expectiminimax has no table and no margins, and runs on one thread.

    Args:
        exact: Return the depth-limited minimax value, with no selective pruning or quiescence.
        hash: The transposition table's megabytes; by default it is sized to the limit, up to 8.
        margins: Overrides of the game's search margins, by name.
        threads: How many search each position together. With several, no search can be repeated
            exactly.
    """

    model: Model
    name: str = field(default="model", kw_only=True)
    exact: bool = field(default=False, kw_only=True)
    hash: int | None = field(default=None, kw_only=True)
    margins: Mapping[str, int] = field(default_factory=dict, kw_only=True)
    threads: int = field(default=1, kw_only=True)

    def __post_init__(self) -> None:
        require_range("threads", self.threads, 1, MAX_THREADS)
        if not isinstance(self.threads, Integral):
            raise InputError(f"threads must be a whole number, not {self.threads}")

    @property
    def cores(self) -> int:
        return self.threads

    @property
    def calls_python(self) -> bool:
        return calls_python(self.model.game, self.model.features)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> CompiledSeat:
        model, calibration = calibrated(open_model(self.model, game), self.exact)
        seat = self._seat(model, limit, stop, random)
        seat.agent.calibration = calibration.undone_in_reports
        return seat

    def _seat(self, model: Model, limit: Limit, stop: StopFlag, random: Random) -> CompiledSeat:
        game = model.game
        if game.has_dice:
            if self.threads > 1:
                raise InputError(f"the search of {game.name} has dice, and runs on one thread")
            if self.hash is not None or self.margins:
                raise InputError(f"the search of {game.name} has dice, so no hash and no margins")
            agent = new_dice_searcher(model, self.exact)
            return CompiledSeat(agent, stop, random)
        if self.hash is not None:
            require_range("hash", self.hash, 1, MAX_TABLE_MEGABYTES)
        table_bytes = table_bytes_for(limit) if self.hash is None else self.hash << 20
        searcher = new_searcher(model, table_bytes, self.exact, self.margins)
        if self.threads == 1:
            return SearchSeat(searcher, stop, random)
        helpers = [
            new_searcher(model, NEAR_BYTES, self.exact, self.margins)
            for _ in range(1, self.threads)
        ]
        return _TeamSeat(searcher, Team(searcher, helpers, game.board_type), stop, random)

    def describe(self) -> dict[str, Any]:
        options = {"exact": self.exact, "hash": self.hash, "margins": dict(self.margins)}
        chosen = {name: value for name, value in options.items() if value}
        chosen |= {"threads": self.threads} if self.threads > 1 else {}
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


@dataclass(frozen=True)
class RandomPlayer(Player):
    """Any legal move, each as likely."""

    name: str = field(default="random", kw_only=True)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return CompiledSeat(new_random_agent(game), stop, random)
