"""A Python file as a player: the side of the process that runs the games."""

import base64
import hashlib
import json
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evallearn.errors import require_range
from evallearn.features.plugins import user_code
from evallearn.games import Game, Position
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import Choice, ForfeitError, Player, Seat
from evallearn.players.uci.process import EngineProcess
from evallearn.search.limit import Limit
from evallearn.storage import PathLike, read_text

ANSWER = "answer"  # begins each line from the bot's process
_SERVER = "evallearn.players.bots.server"
_START_SECONDS = 120  # it may have to compile
_LOAD_SECONDS = 20  # for the file's own imports
_TIMED_GRACE, _UNTIMED_GRACE = 2, 30


@dataclass(frozen=True)
class FilePlayer(Player):
    """A Python file that defines `choose(position, limit)`, or else `evaluate(position)`.

    It runs in a process of its own. If it hangs, raises, exits or plays an illegal move, it
    forfeits that game, and what it prints is dropped. This is no sandbox: the file can do all that
    its user can.

    Attributes:
        file: It is read when the player is made.
        timeout: Seconds beyond its limit before it counts as hung: by default 2, or 30 where the
            limit is a depth or nodes.
        search: For `evaluate`, the other arguments of `FunctionPlayer`.
    """

    file: PathLike
    name: str = field(default="", kw_only=True)
    timeout: float | None = field(default=None, kw_only=True)
    search: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    _source: str | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.timeout is not None:
            require_range("timeout", self.timeout, 0.01)
        object.__setattr__(self, "name", self.name or Path(self.file).stem)
        if self._source is None:
            object.__setattr__(self, "_source", read_text(Path(self.file)))

    def input_paths(self) -> list[Path]:
        return [Path(self.file)]

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return _FileSeat(self, game, limit, stop, random)

    def describe(self) -> dict[str, Any]:
        digest = hashlib.sha256(str(self._source).encode()).hexdigest()[:16]
        return super().describe() | {"source": digest, **self.search}


class _FileSeat(Seat):
    """The process starts before a game, and again after one in which it hung or died."""

    def __init__(
        self, player: FilePlayer, game: Game, limit: Limit, stop: StopFlag, random: Random
    ) -> None:
        self._player, self._game, self._limit = player, game, limit
        self._stop, self._random = stop, random
        self._process: EngineProcess | None = None
        self._load_failure = ""  # a file that could not be loaded is not tried again

    def _ask(self, seconds: float, request: str, *arguments: Any) -> Any:
        assert self._process is not None
        self._process.send(base64.b64encode(pickle.dumps((request, arguments))).decode())
        try:
            line = self._process.read_until(ANSWER, seconds)[-1]
        except ForfeitError:
            self.close()
            raise
        failure, answer = json.loads(line.removeprefix(ANSWER))
        if failure:
            raise ForfeitError(failure)
        return answer

    def _start(self) -> None:
        if self._load_failure:
            raise ForfeitError(self._load_failure)
        player = self._player
        # With -P, no file of the current folder can stand in for a library.
        self._process = EngineProcess([sys.executable, "-P", "-m", _SERVER], self._stop)
        try:
            self._ask(_START_SECONDS, "prepare", user_code(), self._game.name)
            self._ask(
                _LOAD_SECONDS + (player.timeout or 0), "load", str(player.file), player._source,
                dict(player.search), self._limit,
            )  # fmt: skip
        except ForfeitError as cause:
            self._load_failure = str(cause)
            self.close()
            raise

    def _grace(self, limit: Limit) -> float:
        return self._player.timeout or (_TIMED_GRACE if limit.is_timed else _UNTIMED_GRACE)

    def new_game(self) -> None:
        if self._process is None:
            self._start()
        self._ask(self._grace(self._limit), "new_game", self._random.state)

    def choose(self, position: Position, limit: Limit) -> Choice:
        if self._process is None:
            self.new_game()
        allowed = [x for x in (limit.movetime and limit.movetime / 1000, limit.clock) if x]
        seconds = min(allowed, default=0) + self._grace(limit)
        move, score, line, depth, nodes = self._ask(seconds, "choose", *position.history(), limit)
        return Choice(move, score, tuple(line), depth, nodes)

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
