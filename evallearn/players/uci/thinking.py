"""The playing half of the engine: its position, and one search at a time."""

import ctypes
import gc
import math
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from evallearn.errors import InputError
from evallearn.games import Game, Position
from evallearn.games.hooks import Book
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.native.primitives import function_address
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.books import BookSeat, open_book
from evallearn.players.built_in import SearchPlayer, SearchSeat
from evallearn.players.endgames import EndgameTable, endgame_table, with_table
from evallearn.players.player import Choice, CompiledSeat, Seat
from evallearn.players.uci.deepening import best_lines, find_mate
from evallearn.players.uci.diagnostics import bench_lines, evaluation_lines, perft_lines
from evallearn.players.uci.options import find_option, read_setting
from evallearn.players.uci.protocol import (
    PositionReader,
    number_after,
    read_go,
    read_search_moves,
    write_score,
)
from evallearn.players.uci.settings import Settings
from evallearn.search.agent import allow_moves
from evallearn.search.expectiminimax import DiceSearcher
from evallearn.search.limit import Limit
from evallearn.search.scores import plies_to_mate
from evallearn.search.state import Searcher
from evallearn.storage import PathLike

_OVERHEADS_RESERVED = 15  # or in a long game the clock sinks until any stall loses on time
_QUIET_SECONDS = 0.05  # of a timed search: reporting its first depths would cost it a ply
_BOOK_SCORING = Limit(depth=6, nodes=1000)
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


@dataclass(frozen=True)
class _Loaded:
    model: Model
    search: CompiledSeat
    assisted: Seat  # the same search, behind the endgame table if that chooses at the root
    table: EndgameTable | None
    book: Book | None


class Thinking:
    """Nothing is loaded or compiled until it is needed. Use it from one thread."""

    def __init__(self, game: Game, model: Model | PathLike, say: Callable[[str], None]) -> None:
        self.stop = StopFlag()
        self._game, self._say = game, say
        self._settings = Settings.initial(game, model)
        self.options = self._settings.options()
        self._random = Random(state=secrets.randbits(63))
        self._loaded: _Loaded | None = None
        self._reader = PositionReader(game)
        self._position: Position | None = None
        self._position_problem = ""
        self._reported: Sequence[Choice] = ()
        self._began = self._quiet_until = 0.0

    def set_option(self, command: str) -> None:
        """A value that cannot be used is refused, and the old one stays."""
        name, value = read_setting(command)
        earlier = self._settings
        self._settings = earlier.changed(find_option(self.options, name), value)
        if self._settings.needs_loading_after(earlier):
            self.close()
        elif self._loaded is not None and self._settings.margins != earlier.margins:
            self._loaded.search.set_parameters(self._settings.margins)

    def prepare(self) -> _Loaded:
        if self._loaded is None:
            settings, game = self._settings, self._game
            model = open_model(settings.model, game)
            megabytes = None if game.has_dice else settings.hash  # that search has no table
            player = SearchPlayer(
                model, hash=megabytes, margins=settings.margins, threads=settings.threads
            )
            search = player.seat(game, Limit(), self.stop, self._random)
            self._follow(search)
            search.new_game()
            book = open_book(game, settings.book) if settings.book else None
            table = endgame_table(game, settings.tables) if settings.tables else None
            assisted = search if table is None else with_table(search, table)
            self._loaded = _Loaded(model, search, assisted, table, book)
            gc.collect()  # now, so that loading leaves no full collection to fall due on the clock
        return self._loaded

    def _follow(self, seat: CompiledSeat) -> None:
        """Have the search report each depth that it finishes."""
        if isinstance(seat.agent, Searcher | DiceSearcher):

            def report(_: int) -> int:
                if time.perf_counter() >= self._quiet_until:
                    self._report([seat.answer()])
                return 0

            callback = _Callback(report)
            seat.agent.keep_alive(callback)
            seat.agent.report_address = function_address(callback)

    def new_game(self) -> None:
        self.prepare().search.new_game()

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

    def bench(self, words: Sequence[str]) -> None:
        depth = number_after(["depth", *words], "depth")
        if words and depth is None:
            raise InputError("write: bench, or bench DEPTH")
        search, self._quiet_until = self.prepare().search, math.inf
        self._say_each(bench_lines(self._game, search, depth, self.stop))

    def evaluate(self) -> None:
        self._say_each(evaluation_lines(self.prepare().model, self.position()))

    def perft(self, words: Sequence[str]) -> None:
        depth = number_after(words, "perft")
        if depth is None:
            raise InputError("write: go perft DEPTH")
        self._say_each(perft_lines(self.position(), depth, self.stop))

    def _say_each(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._say(line)

    def search(self, words: Sequence[str], received: float) -> str:
        """Carry out a `go` that came at `received`, and return what follows `bestmove`."""
        search, position = self.prepare().search, self.position()
        if position.is_chance:
            raise InputError("the dice are still to be rolled: send the roll as a move")
        if not position.legal_moves():
            self._say(f"info depth 0 score {'mate 0' if position.utility() else 'cp 0'}")
            return "(none)"
        self._began = time.perf_counter()
        waited = int(1000 * (self._began - received))
        reserve = _OVERHEADS_RESERVED * self._settings.overhead + waited
        limit = Limit() if "infinite" in words else read_go(words, position.side, reserve)
        self._quiet_until = self._began + _QUIET_SECONDS * limit.is_timed
        self._reported = ()
        moves = self._moves_to_search(words)
        try:
            allow_moves(search.agent, moves)
            lines = self._think(words, limit, moves)
            if not lines or (lines[0].depth == 0 and self.stop.raised):  # no move was looked at
                lines = [self._search_briefly(moves, Limit(depth=1))]
        finally:
            allow_moves(search.agent, [])
        self._report(lines)
        return " ponder ".join(position.line_text(lines[0].line[: 1 if self._game.has_dice else 2]))

    def _moves_to_search(self, words: Sequence[str]) -> list[int]:
        """Those of `searchmoves` that are legal. With none, every move is searched."""
        moves = []
        for text in read_search_moves(words):
            try:
                moves.append(self.position().parse_move(text))
            except InputError as error:
                self._say(f"info string error: {error}")
        return list(dict.fromkeys(moves))

    def _think(self, words: Sequence[str], limit: Limit, moves: list[int]) -> list[Choice]:
        """The best lines. Only a search for the one best of all moves asks the book or table."""
        loaded, position = self.prepare(), self.position()
        search, count, mate = loaded.search, self._settings.lines, number_after(words, "mate")
        if isinstance(search, SearchSeat) and mate is not None:
            limit = limit if "depth" in words else replace(limit, depth=None)
            return [find_mate(search, position, limit, 2 * max(mate, 1) - 1, self._report_if_due)]
        if isinstance(search, SearchSeat) and count > 1:
            moves = moves or position.legal_moves()
            return best_lines(search, position, limit, moves, count, self._report_if_due)
        seat = search if moves else loaded.assisted
        if loaded.book is not None and not moves and "infinite" not in words:
            seat = BookSeat(seat, loaded.book, self._random)
        choice = seat.analyse(position, limit)
        if choice.score is None:  # a book move: match runners and GUIs expect a score with it
            choice = self._search_briefly([choice.move], _BOOK_SCORING)
        return [choice]

    def _search_briefly(self, moves: list[int], limit: Limit) -> Choice:
        """A search too short to need stopping, or reports along the way."""
        search = self.prepare().search
        self.stop.raised, self._quiet_until = 0, math.inf
        allow_moves(search.agent, moves)
        return search.analyse(self.position(), limit)

    def _report_if_due(self, lines: Sequence[Choice]) -> None:
        if time.perf_counter() >= self._quiet_until:
            self._report(lines)

    def _report(self, lines: Sequence[Choice]) -> None:
        if lines == self._reported:
            return
        self._reported, seconds = lines, time.perf_counter() - self._began
        for rank, choice in enumerate(lines, 1):
            fields = [f"info depth {choice.depth}"]
            if self._settings.lines > 1:
                fields.append(f"multipv {rank}")
            if choice.score is not None:
                fields.append(f"score {write_score(choice.score)}")
            if self._is_lower_bound(choice):
                fields.append("lowerbound")
            fields.append(f"nodes {choice.nodes} nps {int(choice.nodes / max(seconds, 1e-6))}")
            fields += [f"time {int(1000 * seconds)} pv", *self._whole_line(choice)]
            self._say(" ".join(fields))

    def _is_lower_bound(self, choice: Choice) -> bool:
        """Whether the search was stopped after its best move had risen out of the window."""
        search = self.prepare().search
        if not isinstance(search, SearchSeat) or not search.agent.is_lower_bound:
            return False
        return choice == search.answer()

    def _whole_line(self, choice: Choice) -> list[str]:
        """The text of a line. A won one that ends in the endgame table goes on to the end."""
        position, table, line = self.position(), self.prepare().table, list(choice.line)
        if table is not None and (plies := plies_to_mate(choice.score or 0)):
            end = position.play_all(line)
            while len(line) < abs(plies) and not end.is_over() and (best := table.best_moves(end)):
                line.append(best[0])
                end = end.play(best[0])
        return position.line_text(line)

    def close(self) -> None:
        if self._loaded is not None:
            self._loaded.assisted.close()
        self._loaded = None
