"""`UciPlayer`: an outside engine as a player."""

import math
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evallearn.errors import InputError, argument, require_range
from evallearn.games import Game, Position
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import Choice, ForfeitError, Player, Seat
from evallearn.players.uci.options import EngineOption, OptionValue, find_option, read_declarations
from evallearn.players.uci.process import EngineProcess, split_command, split_words
from evallearn.players.uci.protocol import PositionWriter, read_report, write_go
from evallearn.search.limit import Limit
from evallearn.storage import PathLike

_FAIR_PLAY: dict[str, OptionValue] = {"threads": 1, "ponder": False, "ownbook": False}
_TIMEOUT = 10.0  # seconds; between games it always has at least this long
_LOADING_PATIENCE = 12  # times that, for its first `readyok`: it may load or compile
_MOVETIME_OVERRUN = 2  # some engines take a move time as a mean
_SLOWEST_NODES_PER_SECOND = 5000


@dataclass(frozen=True)
class UciPlayer(Player):
    """A program that speaks UCI. Threads, pondering and its own book are off unless in `options`.

    Args:
        command: The program and its arguments, quoted as for a shell.
        timeout: The seconds that it may take beyond its limit, before it counts as hung.
        directory: The folder that it runs in, where its program is looked for first.
    """

    command: str
    options: Mapping[str, OptionValue] = field(default_factory=dict)
    timeout: float = field(default=_TIMEOUT, kw_only=True)
    name: str = field(default="", kw_only=True)
    directory: PathLike | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_range("timeout", self.timeout, 0.001)
        object.__setattr__(self, "name", self.name or f"uci:{self.command}")

    @property
    def cores(self) -> int:
        """Its option Threads. A value that the engine cannot take is refused when it is seated."""
        text = next((str(x) for name, x in self.options.items() if name.lower() == "threads"), "")
        return max(int(text), 1) if text.isdecimal() and len(text) < 10 else 1

    def input_paths(self) -> list[Path]:
        """Its program, and whatever its arguments and options name, as in `--net=FILE`."""
        words = [self.command, *map(str, self.options.values())]
        with suppress(ValueError):
            words += split_words(self.command)
        with suppress(InputError):  # the program may be on a cluster's workers alone
            words += split_command(self.command, self.directory)
        for separators in ("[=,;]", ":"):  # in turn, since a path on Windows has a colon
            words += [part for word in words for part in re.split(separators, word)]
        return [Path(self.directory or "", word) for word in words if word.strip("./")]

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return UciSeat(self, stop)

    def describe(self) -> dict[str, Any]:
        engine = {"command": self.command, "options": dict(self.options)}
        place = {} if self.directory is None else {"directory": os.fspath(self.directory)}
        return super().describe() | engine | place


def _allowance(limit: Limit) -> float:
    """The seconds in which even a slow engine reaches this limit."""
    return min(
        limit.clock or math.inf,
        _MOVETIME_OVERRUN * (limit.movetime or math.inf) / 1000,
        (limit.nodes or math.inf) / _SLOWEST_NODES_PER_SECOND,
        2.0 ** (limit.depth or math.inf) / 1000,
    )


class UciSeat(Seat):
    """An engine that has failed is killed, and started again for the next game."""

    def __init__(self, player: UciPlayer, stop: StopFlag) -> None:
        self._player, self._stop = player, stop
        self._patience = max(player.timeout, _TIMEOUT)
        self._arguments = split_command(player.command, player.directory)
        self._options = dict(player.options)
        self.declared: dict[str, EngineOption] = {}
        self._positions = PositionWriter()
        self._engine: EngineProcess | None = None
        self._failure, self._has_answered = "", False
        try:
            self._engine = self._start()
        except ForfeitError as cause:
            raise InputError(f"cannot start {player.command!r} as a UCI engine: {cause}") from None

    def _start(self) -> EngineProcess:
        engine = EngineProcess(self._arguments, self._stop, self._player.directory)
        try:
            engine.send("uci")
            self.declared = declared = read_declarations(engine.read_until("uciok", self._patience))
            chosen = {declared[x]: value for x, value in _FAIR_PLAY.items() if x in declared}
            chosen |= {find_option(declared, x): value for x, value in self._options.items()}
            engine.send(*(option.command(value) for option, value in chosen.items()), "isready")
            engine.read_until("readyok", _LOADING_PATIENCE * self._patience)
        except BaseException:
            engine.kill()
            raise
        return engine

    def _abandon(self, cause: ForfeitError) -> None:
        if self._engine is not None:
            self._engine.kill()
        self._engine, self._failure = None, str(cause)

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        commands = [find_option(self.declared, x).command(value) for x, value in values.items()]
        self._options |= values
        if self._engine is not None:
            self._engine.send(*commands)

    def new_game(self) -> None:
        """A failure here is held over until its turn, so that the right side forfeits."""
        for _ in range(2):  # one that died after its last move has not yet lost this game
            try:
                self._engine = self._engine or self._start()
                self._engine.send("ucinewgame", "isready")
                self._engine.read_until("readyok", self._patience)
                return
            except ForfeitError as cause:
                self._abandon(cause)

    def _search(self, position: Position, limit: Limit) -> tuple[Choice, Sequence[str]]:
        if self._engine is None:
            raise ForfeitError(self._failure)
        patience, began = _allowance(limit) + self._player.timeout, time.monotonic()
        try:
            self._engine.send(self._positions.command(position), write_go(limit))
            *lines, last = self._engine.read_until("bestmove", patience)
            self._has_answered = True
            move = _legal_move(position, "".join(last.split()[1:2]))
        except ForfeitError as cause:
            self._abandon(cause)
            if limit.nodes and not self._has_answered and time.monotonic() - began >= patience:
                raise InputError(
                    f"{self._player.name} did not answer its first `{write_go(limit)}`, so it "
                    f"seems to ignore a limit of nodes; give it {argument('depth')} or "
                    f"{argument('movetime')}"
                ) from None
            raise
        report = read_report([line for line in lines if line.startswith("info")])
        return Choice(move, report.score, (move,), report.depth, report.nodes), report.line

    def choose(self, position: Position, limit: Limit) -> Choice:
        return self._search(position, limit)[0]

    def analyse(self, position: Position, limit: Limit) -> Choice:
        choice, texts = self._search(position, limit)
        line = []
        for text in texts:
            try:
                position = position.play(text)
            except InputError:
                break
            line.append(position.last_move)
        return replace(choice, line=tuple(line)) if line[:1] == [choice.move] else choice

    def close(self) -> None:
        if self._engine is not None:
            self._engine.quit()
            self._engine = None


def _legal_move(position: Position, text: str) -> int:
    try:
        return position.parse_move(text)
    except InputError:
        raise ForfeitError(f"illegal move {text[:40]!r} in {position}") from None
