"""`run_engine`: a UCI engine for any model of any game.

The calling thread only listens, so `uci`, `stop` and `isready` are never kept waiting by a search.
All other commands are carried out in order on a second thread.
"""

import importlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from evallearn.errors import InputError
from evallearn.games import Game, get_game
from evallearn.models import Model
from evallearn.models.opening import MODEL_NAMES
from evallearn.native.threads import result_of
from evallearn.players.uci.thinking import Thinking
from evallearn.storage import PathLike

UCI_COMMANDS = {
    "uci", "isready", "setoption", "ucinewgame", "position", "go", "stop", "ponderhit", "quit",
    "debug", "register", "bench", "eval",
}  # fmt: skip
_LIMIT_WORDS = {"depth", "nodes", "movetime", "wtime", "btime", "mate"}


@dataclass(eq=False)
class _Go:
    """A command that `stop` can end: a search, or else a `count` of nodes, which gives no move."""

    words: list[str]
    count: Callable[[list[str]], None] | None = None
    received: float = field(default_factory=time.perf_counter)
    is_stopped: bool = False
    may_answer: threading.Event = field(default_factory=threading.Event)

    @property
    def is_endless(self) -> bool:
        return not self.may_answer.is_set() or not _LIMIT_WORDS.intersection(self.words)


class _Server:
    def __init__(self, game: Game, model: Model | PathLike, output: TextIO) -> None:
        self._output = output
        self._thinking = Thinking(game, model, self._say)
        self._worker = ThreadPoolExecutor(1)
        self._lock = threading.RLock()
        self._unanswered: list[_Go] = []

    def _say(self, text: str) -> None:
        with self._lock:
            try:
                self._output.write(f"{text}\n")
                self._output.flush()
            except OSError:  # the other end has gone, and the input will end too
                self._thinking.stop.raised = 1

    def _attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Whatever goes wrong is reported, and the engine lives on to give the awaited answer."""
        try:
            return work(*arguments)
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)
            self._say(f"info string error: {' '.join(cause.split())}")
            return None

    def _later(self, work: Callable[..., Any], *arguments: Any) -> None:
        self._worker.submit(self._attempt, work, *arguments)

    def listen(self, lines: Iterable[str]) -> None:
        """When the input just ends, searches that have a limit are left to finish.

        `bench` and `go perft` finish even after `quit`, as scripts expect of an engine.
        """
        try:
            has_quit = not all(map(self._hear, lines))
            self._stop(lambda go: go.count is None and (has_quit or go.is_endless))
            result_of(self._worker.submit(lambda: None))  # it comes after all the other work
        finally:
            self._stop(lambda go: True)
            self._worker.shutdown()
            self._thinking.close()

    def _hear(self, line: str) -> bool:
        """Returns whether to go on. As UCI asks, unknown words before a command are passed over."""
        words = line.lstrip("\ufeff").split()
        command = next((word for word in words if word in UCI_COMMANDS), None)
        arguments = words[words.index(command) + 1 :] if command else []
        match command:
            case "uci":
                version = importlib.import_module("evallearn").__version__
                self._say(f"id name evallearn {version}\nid author the evallearn project")
                self._say("\n".join([*map(str, self._thinking.options.values()), "uciok"]))
            case "isready" if any(go.count is None for go in self._unanswered[:]):
                self._say("readyok")
            case "isready":
                self._later(self._thinking.prepare)
                self._later(self._say, "readyok")
            case "setoption":
                self._later(self._thinking.set_option, line[line.index(command) :])
            case "ucinewgame":
                self._later(self._thinking.new_game)
            case "position":
                self._later(self._thinking.set_position, arguments)
            case "eval":
                self._later(self._thinking.evaluate)
            case "bench":
                self._start(_Go(arguments, self._thinking.bench))
            case "go" if "perft" in arguments:
                self._start(_Go(arguments, self._thinking.perft))
            case "go":
                self._start(_Go(arguments))
            case "stop":
                self._stop(lambda go: True)
            case "ponderhit":
                with self._lock:
                    for go in self._unanswered:
                        go.may_answer.set()
            case None if words:
                self._say(f"info string unknown command {words[0][:40]!a}")
        return command != "quit"

    def _start(self, go: _Go) -> None:
        if "infinite" not in go.words and "ponder" not in go.words:
            go.may_answer.set()
        with self._lock:
            self._unanswered.append(go)
        self._later(self._answer, go)

    def _stop(self, is_chosen: Callable[[_Go], bool]) -> None:
        with self._lock:
            for go in filter(is_chosen, self._unanswered):
                go.is_stopped = True
                go.may_answer.set()
                if go is self._unanswered[0]:
                    self._thinking.stop.raised = 1

    def _answer(self, go: _Go) -> None:
        with self._lock:
            self._thinking.stop.raised = int(go.is_stopped)
        if go.count is not None:
            self._attempt(go.count, go.words)
            with self._lock:
                self._unanswered.remove(go)
            return
        move = self._attempt(self._thinking.search, go.words, go.received)
        go.may_answer.wait()
        with self._lock:
            self._unanswered.remove(go)
            self._say(f"bestmove {move or '(none)'}")


@contextmanager
def _standard_input() -> Iterator[Iterable[str]]:
    """Yield its lines. On Windows, a pipe is meanwhile hidden from the rest of the process.

    SciPy's libraries inspect standard input as they load. That would block while the pipe is being
    read, and so a first `isready`, which compiles, would go unanswered.
    """
    if sys.platform != "win32" or sys.stdin is not sys.__stdin__ or sys.stdin.isatty():
        yield sys.stdin
        return
    with os.fdopen(os.dup(0), encoding=sys.stdin.encoding, errors=sys.stdin.errors) as pipe:
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        try:
            yield pipe
        finally:
            os.dup2(pipe.fileno(), 0)


def run_engine(
    game: str | Game = "chess",
    model: Model | PathLike = "default",
    *,
    commands: Iterable[str] | None = None,
    output: TextIO | None = None,
) -> None:
    """Speak UCI until `quit` or the end of `commands`; by default on standard input and output.

    Args:
        model: A model, its file or name, or a model with its margins, as `spsa` saves it.

    Raises:
        InputError: There is no such game or file.
    """
    if not isinstance(model, Model) and model not in MODEL_NAMES and not Path(model).exists():
        raise InputError(f"no such model file: {model}")  # reading it must wait, for it compiles
    server = _Server(get_game(game), model, output or sys.stdout)
    with _standard_input() if commands is None else nullcontext(commands) as lines:
        server.listen(lines)
