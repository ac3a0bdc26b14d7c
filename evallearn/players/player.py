"""A `Player` describes who plays, and can be sent anywhere. A `Seat` is one at work in a thread."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evallearn.datasets import NO_SCORE
from evallearn.errors import InputError
from evallearn.games import Game, Position
from evallearn.native.clock import WALL
from evallearn.native.random import Random
from evallearn.native.threads import MAX_JOBS, StopFlag
from evallearn.search.agent import STACK_ROOM, Agent, choose_move, forget_games, set_limit
from evallearn.search.limit import Limit


@dataclass(frozen=True)
class Choice:
    """A move, and whatever else the player knows. The score is the mover's."""

    move: int
    score: int | None = None
    line: tuple[int, ...] = ()
    depth: int = 0
    nodes: int = 0


class ForfeitError(Exception):
    """A player has lost this game by misbehaving. The message is recorded as the cause."""


class Seat:
    """Owns whatever a player needs while it plays: tables, or another process."""

    agent: Agent | None = None  # set if compiled code can ask it for moves directly

    def new_game(self) -> None:
        """Forget earlier games."""

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        """Between games, change some of the search's margins or the engine's options."""
        raise NotImplementedError

    def choose(self, position: Position, limit: Limit) -> Choice:
        """Choose among the position's legal moves, or raise `ForfeitError`."""
        raise NotImplementedError

    def analyse(self, position: Position, limit: Limit) -> Choice:
        """As `choose`, with the whole expected line even where that takes extra time."""
        return self.choose(position, limit)

    def close(self) -> None:
        """Release everything."""


class CompiledSeat(Seat):
    agent: Agent

    def __init__(self, agent: Agent, stop: StopFlag, random: Random) -> None:
        agent.stop, agent.random, agent.clock = stop, random, WALL
        choose_move.load()
        self.agent = agent

    def new_game(self) -> None:
        forget_games(self.agent)

    def choose(self, position: Position, limit: Limit) -> Choice:
        if position.is_chance or not position.legal_moves():
            raise InputError(f"there is no move to choose in {position}")
        _, board = position.stack(STACK_ROOM)
        set_limit(self.agent, limit)
        choose_move(self.agent, board)
        return self.answer()

    def answer(self) -> Choice:
        """The agent's choice as it stands."""
        agent = self.agent
        line = tuple(agent.line[index] for index in range(agent.line_length))
        score = None if agent.score == NO_SCORE else agent.own_score()
        return Choice(agent.move, score, line or (agent.move,), agent.depth, agent.nodes)


@dataclass(frozen=True, kw_only=True)
class Player:
    """The base of the built-in players. `limit`, if given, replaces the match's."""

    name: str = "player"
    limit: Limit | None = None

    @property
    def calls_python(self) -> bool:
        """Whether its compiled search calls back into Python at each node."""
        return False

    @property
    def cores(self) -> int:
        """How many it keeps busy while it thinks."""
        return 1

    def input_paths(self) -> list[Path]:
        """The files and folders that it may read while it plays. No output may replace them."""
        return []

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        """Get ready to play `game` in one thread, at about this limit. It may compile."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """Everything that decides how it plays, as JSON: a resumed run must have the same."""
        return {"name": self.name} | ({"limit": self.limit.to_json()} if self.limit else {})


def most_cores(players: Iterable[Player]) -> int:
    """The cores that a game among these needs: they think in turn."""
    return max(each.cores for each in players)


def cores_per_game(game: Game, players: tuple[Player, ...]) -> int:
    """A game that runs Python counts as needing all, since threads would wait for each other."""
    is_slow = not game.is_compiled or any(each.calls_python for each in players)
    return MAX_JOBS if is_slow else most_cores(players)


def limit_settings(players: Iterable[Player], limit: Limit) -> dict[str, Any]:
    """For a manifest: the limit, unless each of the players has its own."""
    return {} if all(each.limit for each in players) else {"limit": limit.to_json()}


@dataclass(frozen=True)
class AssistedPlayer(Player):
    """Another player with some help. By default it has that player's name and limit."""

    player: Player
    name: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.player, Player):
            raise InputError(f"expected a player, such as a SearchPlayer, not {self.player!r}")
        object.__setattr__(self, "name", self.name or self.player.name)
        object.__setattr__(self, "limit", self.limit or self.player.limit)

    @property
    def cores(self) -> int:
        return self.player.cores

    def input_paths(self) -> list[Path]:
        return self.player.input_paths()

    def describe(self) -> dict[str, Any]:
        return self.player.describe() | super().describe()


Thinker = Callable[[Position, Limit], Choice]


class AssistedSeat(Seat):
    def __init__(self, seat: Seat) -> None:
        self._seat = seat

    def decide(self, position: Position, limit: Limit, think: Thinker) -> Choice:
        """Choose unaided, or call `think` to ask the seat within."""
        raise NotImplementedError

    def new_game(self) -> None:
        self._seat.new_game()

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        self._seat.set_parameters(values)

    def choose(self, position: Position, limit: Limit) -> Choice:
        return self.decide(position, limit, self._seat.choose)

    def analyse(self, position: Position, limit: Limit) -> Choice:
        return self.decide(position, limit, self._seat.analyse)

    def close(self) -> None:
        self._seat.close()
