"""The playing half of the engine: its options, its position, and one search at a time."""

import ctypes
import gc
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from evallearn.errors import InputError
from evallearn.games import Game, Position
from evallearn.games.hooks import Book, Tablebase, load_hook
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.books import BookSeat, open_book
from evallearn.players.built_in import SearchPlayer
from evallearn.players.endgames import endgame_table, with_table
from evallearn.players.player import Choice, CompiledSeat, Seat
from evallearn.players.uci.options import EngineOption, find_option, read_setting
from evallearn.players.uci.protocol import PositionReader, read_go, write_score
from evallearn.search.expectiminimax import DiceSearcher
from evallearn.search.limit import Limit
from evallearn.search.state import Searcher
from evallearn.search.table import MAX_TABLE_MEGABYTES
from evallearn.storage import PathLike

_EMPTY = "<empty>"
_DEFAULT_HASH, _DEFAULT_OVERHEAD = 16, 10
_OVERHEADS_RESERVED = 15  # or in a long game the clock sinks until any stall loses on time
_QUIET_SECONDS = 0.05  # of a timed search: reporting its first depths would cost it a ply
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


@dataclass(frozen=True)
class _Settings:
    model: Model | PathLike
    hash: int = _DEFAULT_HASH
    book: str = ""
    tables: str = ""
    overhead: int = _DEFAULT_OVERHEAD


class Thinking:
    """Nothing is loaded or compiled until it is needed. Use it from one thread."""

    def __init__(self, game: Game, model: Model | PathLike, say: Callable[[str], None]) -> None:
        self.stop = StopFlag()
        self._game, self._say, self._first_model = game, say, model
        self._settings = _Settings(model)
        self._random = Random(state=secrets.randbits(63))
        self._seat: Seat | None = None
        self._reader = PositionReader(game)
        self._position: Position | None = None
        self._position_problem = self._reported = ""
        self._began = self._quiet_until = 0.0
        shown = "<given>" if isinstance(model, Model) else str(model)
        declared = {
            "hash": ("Hash", "spin", f"default {_DEFAULT_HASH} min 1 max {MAX_TABLE_MEGABYTES}"),
            "threads": ("Threads", "spin", "default 1 min 1 max 1"),
            "model": ("Model", "string", f"default {shown}"),
            "book": ("BookFile", "string", f"default {_EMPTY}"),
            "overhead": ("Move Overhead", "spin", f"default {_DEFAULT_OVERHEAD} min 0 max 5000"),
        }
        if tablebase := load_hook(game.tablebase_type, Tablebase):
            declared["tables"] = (tablebase.uci_option, "string", f"default {_EMPTY}")
        self.options = {parts[0].lower(): EngineOption(*parts) for parts in declared.values()}
        self._fields = {parts[0]: field for field, parts in declared.items()}

    def set_option(self, command: str) -> None:
        """A value that cannot be used is refused, and the old one stays."""
        name, value = read_setting(command)
        option = find_option(self.options, name)
        field, text = self._fields[option.name], option.checked(value).replace(_EMPTY, "")
        settings = self._settings
        if field == "hash":
            settings = replace(settings, hash=int(text))
        elif field == "overhead":
            settings = replace(settings, overhead=int(text))
        elif field == "model":
            model = self._first_model if text in ("", "<given>") else text
            settings = replace(settings, model=open_model(model, self._game))
        elif field == "book":
            settings = replace(settings, book=text)
            self._book(settings)
        elif field == "tables":
            settings = replace(settings, tables="" if text == "0" else text)
            if settings.tables:
                endgame_table(self._game, text).close()
        self.close()
        self._settings = settings

    def _book(self, settings: _Settings) -> Book | None:
        return open_book(self._game, settings.book) if settings.book else None

    def prepare(self) -> Seat:
        if self._seat is None:
            settings = self._settings
            megabytes = None if self._game.has_dice else settings.hash  # that search has no table
            player = SearchPlayer(open_model(settings.model, self._game), hash=megabytes)
            seat = player.seat(self._game, Limit(), self.stop, self._random)
            self._follow(seat)
            seat.new_game()
            if settings.tables:
                seat = with_table(seat, endgame_table(self._game, settings.tables))
            book = self._book(settings)
            self._seat = seat if book is None else BookSeat(seat, book, self._random)
            gc.collect()  # now, so that loading leaves no full collection to fall due on the clock
        return self._seat

    def _follow(self, seat: Seat) -> None:
        """Have the search report each depth that it finishes."""
        if isinstance(seat, CompiledSeat) and isinstance(seat.agent, Searcher | DiceSearcher):

            def report(_: int) -> int:
                if time.perf_counter() >= self._quiet_until:
                    self._report(seat.answer())
                return 0

            callback = _Callback(report)
            seat.agent.keep_alive(callback)
            seat.agent.report_address = ctypes.cast(callback, ctypes.c_void_p).value or 0

    def new_game(self) -> None:
        self.prepare().new_game()

    def set_position(self, words: Sequence[str]) -> None:
        """After a bad one there is no position: a move for the one before would mislead."""
        try:
            self._position, self._position_problem = self._reader.read(words), ""
        except InputError as problem:
            self._position_problem = f"there is no position: {problem}"
            raise

    def position(self) -> Position:
        if self._position_problem:
            raise InputError(self._position_problem)
        self._position = self._position or self._game.position()
        return self._position

    def search(self, words: Sequence[str], received: float) -> str:
        """Carry out a `go` that came at `received`, and return what follows `bestmove`."""
        seat, position = self.prepare(), self.position()
        if position.is_chance:
            raise InputError("the dice are still to be rolled: send the roll as a move")
        if not position.legal_moves():
            self._say(f"info depth 0 score {'mate 0' if position.utility() else 'cp 0'}")
            return "(none)"
        if "searchmoves" in words:
            self._say("info string searchmoves is not supported: every move is searched")
        self._began = time.perf_counter()
        reserve = _OVERHEADS_RESERVED * self._settings.overhead + int(
            1000 * (self._began - received)
        )
        limit = Limit() if "infinite" in words else read_go(words, position.side, reserve)
        self._quiet_until = self._began + _QUIET_SECONDS * limit.is_timed
        self._reported = ""
        choice = seat.analyse(position, limit)
        if choice.depth == 0 and self.stop.raised:  # stopped before it had looked at any move
            self.stop.raised = 0
            choice = seat.analyse(position, Limit(depth=1))
        line = self._report(choice)
        return " ponder ".join(line[:1] if self._game.has_dice else line[:2])

    def _report(self, choice: Choice) -> list[str]:
        seconds = time.perf_counter() - self._began
        line = self.position().line_text(choice.line)
        score = "" if choice.score is None else f" score {write_score(choice.score)}"
        result = f"info depth {choice.depth}{score} nodes {choice.nodes}"
        if result != self._reported:
            speed = f"nps {int(choice.nodes / max(seconds, 1e-6))} time {int(1000 * seconds)}"
            self._say(f"{result} {speed} pv {' '.join(line)}")
        self._reported = result
        return line

    def close(self) -> None:
        if self._seat is not None:
            self._seat.close()
        self._seat = None
