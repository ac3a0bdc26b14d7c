"""`UncompiledGame`: rules in Python, behind the contract that the compiled search calls.

A board holds the moves since the start, and the state as numbers for the features. The states
themselves are cached, and one that has been dropped is made again from its moves.
"""

import ctypes
import functools
import hashlib
import struct
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from evallearn.errors import InputError
from evallearn.games.board import DRAWN_BY_RULE, FINISHED, MAX_MOVES, PLAYING, Board, MoveList
from evallearn.games.game import Game, Part
from evallearn.native import Array, Int32, Kernel, sized
from evallearn.native.callbacks import PythonKernel
from evallearn.native.memory import memory_address

LONGEST_LINE = 2048  # plies, after which a game is drawn
MOST_PARTS = 1024
OVER = -1  # in place of a side

_START = "start"
_CACHED_STATES = 1 << 13  # in each of two generations
_LINE_AT, _CELLS_AT = Board.itemsize, Board.itemsize + 16
_HEADER, _LINE, _CODE = struct.Struct("<8s2q48x2q"), struct.Struct("<2q"), struct.Struct("<i")
_MoveBytes = ctypes.c_char * MoveList.itemsize


class Summary(NamedTuple):
    """What a board keeps of a state."""

    side: int  # or OVER
    identity: bytes  # the same for states with the same future
    cells: bytes  # a 32-bit integer for each of the game's `parts`; or nothing, once it is over


class _LineBoard(Board):
    line: int  # a hash of the moves
    length: int


class UncompiledGame(Game):
    """A subclass gives the rules as methods over states, which it must never change.

    Its constructor sets `parts`, and then calls `lay_out`.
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

    def summary(self, state: Any) -> Summary:
        raise NotImplementedError

    def utility_in(self, state: Any) -> int:
        """What the first player has won, in a finished game."""
        raise NotImplementedError

    def word_for(self, move: int) -> str:
        """A move as it stands in the text of a position."""
        return str(move)

    def code_for(self, word: str) -> int:
        return int(word) if word.isdecimal() else -1

    def lay_out(self, parts: Sequence[Part], longest_line: int) -> None:
        self._capacity = min(longest_line + 1, LONGEST_LINE)
        lengths = {"cells": sized(max(len(parts), 1)), "moves": sized(self._capacity)}
        members = {"__annotations__": dict.fromkeys(lengths, Array[Int32]), **lengths}
        vars(self).update(board_type=type("LineBoard", (_LineBoard,), members), parts=tuple(parts))
        self._moves_at = self.board_type.fields["moves"].offset
        self._bytes_at = (ctypes.c_char * self.board_type.itemsize).from_address
        self._states: dict[int, Any] = {}
        self._older_states: dict[int, Any] = {}

    def _memory(self, board: Any) -> memoryview:
        address = board if isinstance(board, int) else memory_address(board)
        return memoryview(self._bytes_at(address)).cast("B")

    def _line(self, board: memoryview) -> Sequence[int]:
        end = self._moves_at + 4 * _LINE.unpack_from(board, _LINE_AT)[1]
        return board[self._moves_at : end].cast("i")

    def _state(self, board: memoryview) -> Any:
        line = _LINE.unpack_from(board, _LINE_AT)[0]
        state = self._states.get(line, self)
        if state is self:
            state = self._older_states.get(line, self)
            if state is self:
                state = functools.reduce(self.state_after, self._line(board), self.initial_state())
            self._states[line] = state
        return state

    def state_of(self, board: Any) -> Any:
        return self._state(self._memory(board))

    def _store(self, board: memoryview, state: Any, line: int, length: int) -> None:
        side, identity, cells = self.summary(state)
        ending = (
            FINISHED if side == OVER else DRAWN_BY_RULE if length == self._capacity else PLAYING
        )
        key = hashlib.blake2b(identity, digest_size=8).digest()
        _HEADER.pack_into(board, 0, key, max(side, 0), ending, line, length)
        board[_CELLS_AT : _CELLS_AT + len(cells)] = cells
        if len(self._states) >= _CACHED_STATES:
            self._older_states, self._states = self._states, {}
        self._states[line] = state

    def _generate(self, address: int, moves: int, _: int) -> int:
        board = self._memory(address)
        is_playing = _HEADER.unpack_from(board)[2] == PLAYING
        listed = self.moves_in(self._state(board)) if is_playing else ()
        if len(listed) > MAX_MOVES:
            raise InputError(f"a position of {self.name} has over {MAX_MOVES:,} moves")
        words = array("q", (len(listed), *listed)).tobytes()
        memoryview(_MoveBytes.from_address(moves)).cast("B")[: len(words)] = words
        return len(listed)

    def _play(self, address: int, move: int, child_address: int) -> int:
        board, child = self._memory(address), self._memory(child_address)
        line, length = _LINE.unpack_from(board, _LINE_AT)
        state, end = self.state_after(self._state(board), move), self._moves_at + 4 * length
        child[:end] = board[:end]
        _CODE.pack_into(child, end, move)
        self._store(child, state, hash((line, move)), length + 1)
        return 0

    def _outcome(self, address: int, *_: int) -> int:
        board = self._memory(address)
        is_too_long = _HEADER.unpack_from(board)[2] == DRAWN_BY_RULE
        return 0 if is_too_long else self.utility_in(self._state(board))

    generate, play, outcome = _generate, _play, _outcome

    @functools.cached_property
    def kernels(self) -> dict[str, Kernel[int]]:
        rules = {"generate": self._generate, "play": self._play, "outcome": self._outcome}
        return {name: PythonKernel(rule) for name, rule in rules.items()}

    def read(self, text: str, board: Any) -> None:
        first, *words = text.split() or [""]
        if first != _START or len(words) > self._capacity:
            raise InputError(
                f"{text[:200]!r} is not a position of {self.name}, which is the word "
                f"{_START!r} and then the moves so far"
            )
        memory, state, line = self._memory(board), self.initial_state(), 0
        for index, word in enumerate(words):
            move = self.code_for(word)
            if all(move != each & 0xFFFFFFFF for each in self.moves_in(state)):
                raise InputError(f"move {index + 1}, {word!r}, is illegal in {text[:200]!r}")
            _CODE.pack_into(memory, self._moves_at + 4 * index, move)
            state, line = self.state_after(state, move), hash((line, move))
        self._store(memory, state, line, len(words))

    def write(self, board: Any) -> str:
        return " ".join([_START, *map(self.word_for, self._line(self._memory(board)))])

    def draw(self, board: Any) -> str:
        return str(self.state_of(board)).rstrip()
