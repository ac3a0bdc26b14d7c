"""Any Python function of a position, as the evaluator of the compiled search."""

import ctypes
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, cast

import numpy as np

from evallearn.errors import InputError
from evallearn.features.form import MAX_SCORE, pack_weights
from evallearn.features.matrix import FeatureCall
from evallearn.features.samples import position_in
from evallearn.games import Game, Position
from evallearn.models.calibration import calibrate, calibration_boards
from evallearn.models.evaluator import Evaluator
from evallearn.models.opening import open_model
from evallearn.native.clock import THREAD_CPU, WALL
from evallearn.native.memory import memory_address
from evallearn.native.primitives import function_address
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.built_in import SearchPlayer
from evallearn.players.player import Choice, Player, Seat
from evallearn.search.limit import Limit

Evaluate = Callable[[Position], float]

_Total = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_PACKED_POINT = int(pack_weights(np.ones((1, 2)))[0])


@dataclass(frozen=True)
class FunctionPlayer(Player):
    """The real search over a plain Python function. A bare function stands for one of these.

    Attributes:
        evaluate: Gives a position's score for the first player, at any scale. The position has
            no history. The rules score finished games, so it need not.
        exact: As in `SearchPlayer`.
        hash: As in `SearchPlayer`.
        margins: As in `SearchPlayer`.
    """

    evaluate: Evaluate
    name: str = field(default="", kw_only=True)
    exact: bool = field(default=False, kw_only=True)
    hash: int | None = field(default=None, kw_only=True)
    margins: Mapping[str, int] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        own_name = getattr(self.evaluate, "__name__", type(self.evaluate).__name__)
        object.__setattr__(self, "name", self.name or own_name)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return _FunctionSeat(self, game, limit, stop, random)

    def describe(self) -> dict[str, Any]:
        options = {"exact": self.exact, "hash": self.hash, "margins": dict(self.margins)}
        return super().describe() | {name: value for name, value in options.items() if value}


class _FunctionSeat(Seat):
    """An exception cannot pass through compiled code: it stops the search, and is raised after."""

    def __init__(
        self, player: FunctionPlayer, game: Game, limit: Limit, stop: StopFlag, random: Random
    ) -> None:
        self._game, self._evaluate = game, player.evaluate
        self._outer_stop, self._stop = stop, StopFlag()
        self._error: BaseException | None = None
        self._callback = _Total(self._total)
        blank = SearchPlayer(
            open_model("zero", game), exact=player.exact, hash=player.hash, margins=player.margins
        )
        self._seat = blank.seat(game, limit, self._stop, random)
        self._search = cast(Any, self._seat.agent)
        # To the search, the function is a model's only feature.
        only = FeatureCall(address=function_address(self._callback))
        self._search.evaluator = Evaluator(calls=only.to_row(), uncached_count=1)
        self._level = 0.0
        self._calibrate(player.exact)

    def _calibrate(self, exact: bool) -> None:
        """Scores from 0 to 1 are taken for chances of winning, and centred as well."""
        boards = calibration_boards(self._game)
        positions = (position_in(self._game, boards, row) for row in range(len(boards)))
        scores = np.zeros(len(boards))
        for row, position in enumerate(positions):
            with suppress(Exception):  # any fault is raised when play meets it
                scores[row] = 0 if position.is_over() else self._score(position)
        if (scores > 0).any() and scores.min() >= 0 and scores.max() <= 1:
            self._level, scores = 0.5, np.where(scores == 0, 0, scores - 0.5)
        found = calibrate(self._game, np.where(np.isfinite(scores), scores, 0), exact)
        self._factor, self._search.calibration = found.factor, found.undone_in_reports

    def _total(self, board_address: int, *unused: int) -> int:
        self._search.next_poll = 0  # each call may be slow, so look at the clock after each
        try:
            if self._error is None and not self._outer_stop.raised:
                board = self._game.board_type()
                ctypes.memmove(memory_address(board), board_address, board.itemsize)
                return self._points(Position(self._game, board)) * _PACKED_POINT
        except BaseException as error:
            self._error = error
        self._stop.raised = 1
        return 0

    def _score(self, position: Position) -> float:
        score: Any = self._evaluate(position)
        if not isinstance(score, Real | np.bool_) or math.isnan(score):
            raise InputError(f"an evaluator must return a number, not {score!r:.40}, in {position}")
        return float(score)

    def _points(self, position: Position) -> int:
        points = (self._score(position) - self._level) * self._factor
        return round(min(max(points, -MAX_SCORE), MAX_SCORE))

    def new_game(self) -> None:
        self._seat.new_game()

    def choose(self, position: Position, limit: Limit) -> Choice:
        # Waiting for another thread's Python should not count, but a game clock runs meanwhile.
        self._search.clock = THREAD_CPU if limit.clock is None else WALL
        self._stop.raised = 0
        choice = self._seat.choose(position, limit)
        error, self._error = self._error, None
        if error is not None:
            self._seat.new_game()  # its tables hold scores that were never given
            raise error
        return choice
