"""Any Python function of a position as a feature. The search and the fit call back into it."""

import ctypes
import functools
import inspect
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from evallearn.errors import InputError
from evallearn.features.form import packed_product
from evallearn.features.samples import position_in, sample_boards
from evallearn.features.terms import MAX_VALUE, Record, record_term
from evallearn.games import Board, Game, Position
from evallearn.games.blame import UserCodeError, blame, place_of
from evallearn.native import Array, Kernel, Pointer, Struct, kernel, sized
from evallearn.native.callbacks import PythonKernel
from evallearn.native.faults import OVERFLOW, REASONS
from evallearn.native.kernels import BoundKernel
from evallearn.native.memory import memory_address
from evallearn.native.primitives import address_of, call, local

MOST_VALUES = 1024  # that one function may return
_MIRRORED_EVERY = 127  # of the game's sample positions


class _Values(Struct):
    of: Array[float] = sized(MOST_VALUES)


class _Function(Struct):
    address: int
    size: int


@kernel
def _add_values(board: Board, weights: Pointer[int], record: Record, function: _Function) -> int:
    values, total, is_scoring = local(_Values), 0, address_of(record) == 0
    call(function.address, board, values, weights[-1] if is_scoring else 0)
    for entry in range(function.size):
        if is_scoring:
            total += packed_product(weights[entry], values.of[entry])
        else:
            record_term(record, entry, values.of[entry], 0)
    return total


@dataclass(frozen=True, eq=False)
class Uncompiled:
    """A function of a position, or of a position and a side, that returns one number or several.

    A parameter named `position` or annotated as one gets a `Position`. Any other gets its `state`.
    """

    game: Game
    function: Callable[..., Any]

    def __reduce__(self) -> Any:
        return Uncompiled, (self.game, self.function)

    @functools.cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        found = inspect.signature(self.function).parameters.values()
        needed = [each for each in found if each.default is each.empty]
        if len(needed) not in (1, 2):
            raise self._fault("must take a position, or a position and a side")
        return needed

    @functools.cached_property
    def _takes_position(self) -> bool:
        first = self._parameters[0]
        if first.annotation is first.empty:
            return first.name in ("position", "pos")
        return "Position" in str(first.annotation)

    @functools.cached_property
    def axes(self) -> tuple[int, ...]:
        """None for a single number."""
        found = self._called(self.game.position(), *[0][: len(self._parameters) - 1])
        return () if np.ndim(found) == 0 else (min(np.size(found), MOST_VALUES),)

    def _fault(self, problem: str) -> UserCodeError:
        return UserCodeError(f"{place_of(self.function)}: {self.function.__name__} {problem}")

    def _called(self, position: Position, *side: int) -> Any:
        try:
            if self._takes_position:
                return self.function(position, *side)
            return self.function(position.state, *(self.game.players[each] for each in side))
        except Exception as error:
            file, name = self.function.__code__.co_filename, self.function.__name__
            raise blame(error, file, f"; see the position {position}", name) from None

    def _numbers(self, position: Position, *side: int) -> list[float]:
        found = self._called(position, *side)
        numbers = np.ravel(found).tolist() if self.axes else [found]
        are_sound = all(
            isinstance(x, Real | np.bool_) and abs(float(x)) <= MAX_VALUE for x in numbers
        )
        if not are_sound or len(numbers) != (self.axes or (1,))[0]:
            wanted = f"{self.axes[0]:,} numbers" if self.axes else "a number"
            raise self._fault(
                f"must return {wanted} within ±{MAX_VALUE:,}, not {found!r:.60}; see the "
                f"position {position}"
            )
        return list(map(float, numbers))

    @functools.cached_property
    def view(self) -> str:
        """Whose values a function of one argument gives, as the colour mirror shows.

        They are the first player's lead, the mover's, or the first player's alone.
        """
        boards = sample_boards(self.game)[::_MIRRORED_EVERY]
        positions = [position_in(self.game, boards, row) for row in range(len(boards))]
        pairs = [(x, image) for x in positions if not x.is_over() and (image := x.mirror())]
        own, mirrored = (np.array([self._numbers(x[n]) for x in pairs]) for n in range(2))
        return (
            "lead"
            if np.allclose(own, -mirrored)
            else "mover"
            if np.allclose(own, mirrored)
            else "own"
        )

    def values(self, position: Position) -> list[float]:
        """The first player's values, less the second's."""
        if len(self._parameters) == 2:
            first, second = self._numbers(position, 0), self._numbers(position, 1)
        elif self.view == "own":
            first, second = self._numbers(position), self._numbers(position.mirror() or position)
        else:
            sign = -1 if self.view == "mover" and position.side == 1 else 1
            return [sign * each for each in self._numbers(position)]
        return [one - other for one, other in zip(first, second, strict=True)]

    def _fill(self, address: int, values_address: int, limit: int) -> int:
        board = self.game.board_type()
        ctypes.memmove(memory_address(board), address, board.itemsize)
        board.reversible = 0
        values = self.values(Position(self.game, board))
        if 0 < limit < sum(map(abs, values)) / 2:
            raise InputError(str(self._fault(REASONS[OVERFLOW])))
        ctypes.memmove(values_address, array("d", values).tobytes(), 8 * len(values))
        return 0

    def bind(self) -> Kernel[int]:
        """Code that is called as any feature's is."""
        function = _Function(address=PythonKernel(self._fill).address, size=(self.axes or (1,))[0])
        return BoundKernel(_add_values, function)
