"""Another program's lines of text, with a deadline on every wait.

python-chess has a client too, but it speaks of chess alone.
"""

import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from evallearn.errors import InputError
from evallearn.native.threads import StopFlag
from evallearn.players.player import ForfeitError
from evallearn.storage import PathLike

_GAMES_FOLDER = "/usr/games"  # where Debian puts engines; it is often not on the PATH
_LONGEST_LINE = 1 << 14  # bytes; a longer one is read in pieces
_LINES_KEPT = 4096
_POLL_SECONDS = 0.05
_QUIT_SECONDS = 1.0

# An engine has a process group of its own. Else Ctrl-C would kill it, which would count as a loss.
if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def _kill_group(leader: int) -> None:
        command = ["taskkill", "/f", "/t", "/pid", str(leader)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **_OWN_GROUP)

else:
    _OWN_GROUP: dict[str, Any] = {"process_group": 0}

    def _kill_group(leader: int) -> None:
        os.killpg(leader, signal.SIGKILL)


def _find_program(name: str, directory: PathLike | None) -> str | None:
    inside = None if directory is None else shutil.which(str(Path(directory).absolute() / name))
    found = inside or shutil.which(name) or shutil.which(name, path=_GAMES_FOLDER)
    return None if found is None else str(Path(found).absolute())


def split_words(command: str) -> list[str]:
    """Split a command as a shell would. On Windows a backslash is part of a path, not an escape.

    Raises:
        ValueError: A quotation is not closed.
    """
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    reader.escape = reader.escape.replace(os.sep, "")
    return list(reader)


def split_command(command: str, directory: PathLike | None = None) -> list[str]:
    """A program and its arguments, quoted as for a shell. No shell is run.

    The program is looked for first in `directory`, where it is to run.
    """
    if directory is not None and not Path(directory).is_dir():
        raise InputError(f"cannot run the engine in {directory}: there is no such folder")
    try:
        whole = _find_program(command, directory)
        words = [whole] if whole else split_words(command)
    except ValueError as error:
        raise InputError(f"cannot read the engine command {command!r}: {error}") from None
    if not words:
        raise InputError("name the engine's command, as in uci:stockfish")
    name = os.path.expanduser(words[0])  # noqa: PTH111 (Path would drop a leading ./)
    program = _find_program(name, directory)
    if program is None:
        hint = f"; for the file in this folder, write ./{name}" if Path(name).name == name else ""
        hint = hint if os.access(name, os.X_OK) else ""
        raise InputError(f"cannot run the engine {words[0]!r}: no such program{hint}")
    return [program, *words[1:]]


class EngineProcess:
    """Every failure is a `ForfeitError`, after which the process is only fit to be killed."""

    def __init__(
        self, arguments: Sequence[str], stop: StopFlag, directory: PathLike | None = None
    ) -> None:
        try:
            self._process = subprocess.Popen(
                arguments,
                cwd=directory,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                **_OWN_GROUP,
            )
        except OSError as error:
            raise ForfeitError(f"the engine could not be run: {error.strerror}") from None
        self._input = cast(IO[bytes], self._process.stdin)
        self._stop, self._is_killed = stop, False
        self._lines: queue.Queue[str | None] = queue.Queue(_LINES_KEPT)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with cast(IO[bytes], self._process.stdout) as output:
            while not self._is_killed and (line := output.readline(_LONGEST_LINE)):
                self._lines.put(line.decode(errors="replace").strip())
        self._lines.put(None)

    def send(self, *commands: str) -> None:
        with suppress(OSError):  # the wait for its answer finds that it has died, and why
            self._input.write("".join(f"{command}\n" for command in commands).encode())
            self._input.flush()

    def read_until(self, word: str, seconds: float) -> list[str]:
        """Its latest lines, up to and including the one that begins with `word`."""
        deadline = time.monotonic() + seconds
        lines: deque[str] = deque(maxlen=_LINES_KEPT)
        while not self._stop.raised and time.monotonic() < deadline:
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if line is None:
                raise ForfeitError(self._exit_message(lines[-1] if lines else ""))
            lines.append(line)
            if line.startswith(word) and line.split()[0] == word:
                return list(lines)
        raise ForfeitError(f"the engine hung: no {word} within {seconds:.3g} s")

    def _exit_message(self, last_line: str) -> str:
        try:
            fate = f"died with status {self._process.wait(_QUIT_SECONDS)}"
        except subprocess.TimeoutExpired:
            fate = "closed its output"
        return f"the engine {fate}" + (f", after saying {last_line[:200]!r}" if last_line else "")

    def quit(self) -> None:
        """Ask it to leave, and then insist."""
        self.send("quit")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_QUIT_SECONDS)
        self.kill()

    def kill(self) -> None:
        self._is_killed = True
        if self._process.poll() is None:
            with suppress(OSError):
                _kill_group(self._process.pid)  # for an engine that a script has started
            self._process.kill()
            self._process.wait()
        with suppress(OSError):
            self._input.close()
        with suppress(queue.Empty):  # frees the reader, if the queue is full
            while True:
                self._lines.get_nowait()
