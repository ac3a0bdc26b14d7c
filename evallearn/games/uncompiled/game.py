"""`UncompiledGame`: rules in Python, behind the contract that the compiled search calls.

States are cached by their line of moves, and one that has been dropped is made again from that.
"""

import ctypes
import functools
import threading
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallearn.errors import InputError
from evallearn.games.board import DRAWN_BY_RULE, MAX_MOVES, PLAYING, move_code
from evallearn.games.game import Game, Part
from evallearn.games.uncompiled import bridge
from evallearn.games.uncompiled.bridge import Bridge, LineBoard, Report
from evallearn.native import Kernel
from evallearn.native.callbacks import PythonKernel
from evallearn.native.kernels import BoundKernel
from evallearn.native.memory import memory_address

LONGEST_LINE = 2048  # plies, after which a game is drawn
MOST_PARTS = 1024

_START = "start"
_CACHED_STATES = 1 << 13  # in each of two generations
_Header = ctypes.c_int64 * (LineBoard.fields["entries"].offset // 8)
_ENDING, _LINE, _LENGTH = (LineBoard.fields[x].offset // 8 for x in ("ending", "line", "length"))


class _PerThread(threading.local):
    def __init__(self, game: "UncompiledGame") -> None:
        self.numbers, self.source = game.new_numbers()
        self.report = array("q", (0, 0, 0, self.numbers.ctypes.data))  # as a `Report`
        self.address = self.report.buffer_info()[0]


class UncompiledGame(Game):
    """A subclass gives the rules as methods over states, which it must never change.

    Its constructor calls `lay_out`.
    """

    start = _START
    is_compiled = False

    def initial_state(self) -> Any:
        raise NotImplementedError

    def moves_in(self, state: Any) -> Sequence[int]:
        """The codes of the moves, below 2³¹. A roll's also has its ways, as its priority."""
        raise NotImplementedError

    def state_after(self, state: Any, move: int) -> Any:
        raise NotImplementedError

    def new_numbers(self) -> tuple[NDArray[np.float32], Any]:
        """One thread's buffer for the numbers of a state, and what `summarise` fills it through."""
        raise NotImplementedError

    def summarise(self, state: Any, source: Any) -> tuple[int, int]:
        """Fill in the state's numbers. Returns the side and the identity of its `Report`."""
        raise NotImplementedError

    def utility_in(self, state: Any) -> int:
        """What the first player has won, in a finished game."""
        raise NotImplementedError

    def word_for(self, move: int) -> str:
        """A move as it stands in the text of a position."""
        return str(move)

    def code_for(self, word: str) -> int:
        return int(word) if word.isdecimal() else -1

    def lay_out(
        self, parts: Sequence[Part], targets: ArrayLike, scales: ArrayLike, longest_line: int
    ) -> None:
        """`targets` and `scales` are those of a `Bridge`."""
        self._bridge = Bridge(
            part_count=len(parts), capacity=min(longest_line, LONGEST_LINE),
            number_count=np.size(targets), targets=np.array(targets, np.int32),
            scales=np.array(scales, np.float32),
        )  # fmt: skip
        vars(self).update(board_type=bridge.board_type_for(self._bridge), parts=tuple(parts))
        self._thread = _PerThread(self)
        self._states: dict[int, Any] = {}
        self._older_states: dict[int, Any] = {}

    def _moves_at(self, address: int, count: int) -> Any:
        first = address + ctypes.sizeof(_Header) + 4 * len(self.parts)
        return (ctypes.c_int32 * count).from_address(first)

    def _line(self, address: int) -> list[int]:
        return list(self._moves_at(address, _Header.from_address(address)[_LENGTH]))

    def _state(self, line: int, address: int) -> Any:
        state = self._states.get(line)
        if state is None:
            state = self._older_states.get(line)
            if state is None:
                state = functools.reduce(
                    self.state_after, self._line(address), self.initial_state()
                )
            self._states[line] = state
        return state

    def state_of(self, board: Any) -> Any:
        return self._state(board.line, memory_address(board))

    def _report(self, state: Any, line: int) -> int:
        """Cache the state, and return the address of its `Report`."""
        if len(self._states) >= _CACHED_STATES:
            self._older_states, self._states = self._states, {}
        self._states[line], own = state, self._thread
        report = own.report
        report[0], (report[1], report[2]) = line, self.summarise(state, own.source)
        return own.address

    def generate(self, address: int, moves: int, _: int) -> int:
        header = _Header.from_address(address)
        is_playing = header[_ENDING] == PLAYING
        listed = self.moves_in(self._state(header[_LINE], address)) if is_playing else ()
        if len(listed) > MAX_MOVES:
            raise InputError(f"a position of {self.name} has over {MAX_MOVES:,} moves")
        words = array("q", (len(listed), *listed))
        ctypes.memmove(moves, words.buffer_info()[0], 8 * len(words))
        return len(listed)

    def play(self, line: int, move: int, address: int) -> int:
        return self._report(self.state_after(self._state(line, address), move), hash((line, move)))

    def outcome(self, address: int, *_: int) -> int:
        header = _Header.from_address(address)
        is_too_long = header[_ENDING] == DRAWN_BY_RULE
        return 0 if is_too_long else self.utility_in(self._state(header[_LINE], address))

    @functools.cached_property
    def kernels(self) -> dict[str, Kernel[int]]:
        self._bridge.step_address = PythonKernel(self.play).address
        return {
            "generate": PythonKernel(self.generate),
            "play": BoundKernel(bridge.play, self._bridge),
            "outcome": PythonKernel(self.outcome),
        }

    def read(self, text: str, board: Any) -> None:
        first, *words = text.split() or [""]
        if first != _START or len(words) > self._bridge.capacity:
            raise InputError(
                f"{text[:200]!r} is not a position of {self.name}, which is the word "
                f"{_START!r} and then the moves so far"
            )
        moves = self._moves_at(memory_address(board), len(words))
        state, line = self.initial_state(), 0
        for index, word in enumerate(words):
            move = self.code_for(word)
            if move not in map(move_code, self.moves_in(state)):
                raise InputError(f"move {index + 1}, {word!r}, is illegal in {text[:200]!r}")
            moves[index], state, line = move, self.state_after(state, move), hash((line, move))
        board.length = len(words)
        bridge.describe(board, Report._at(self._report(state, line), self), self._bridge)

    def write(self, board: Any) -> str:
        return " ".join([_START, *map(self.word_for, self._line(memory_address(board)))])

    def draw(self, board: Any) -> str:
        return str(self.state_of(board)).rstrip()
