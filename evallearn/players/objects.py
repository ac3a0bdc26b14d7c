"""Any Python object with a `choose` method, as a player."""

import inspect
import threading
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Protocol, runtime_checkable

from evallearn.errors import InputError
from evallearn.games import Game, Position
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import Choice, ForfeitError, Player, Seat
from evallearn.search.limit import Limit

# Games on other threads share the object, which was probably not written for that.
_ONE_AT_A_TIME = threading.RLock()


@runtime_checkable
class Chooser(Protocol):
    """`choose(position, limit)` returns a move's code or text, or a `Choice`.

    It may leave `limit` out. A `name` and a `new_game()` are used if it has them.
    """

    def choose(self, position: Position, limit: Limit, /) -> int | str | Choice: ...


@dataclass(frozen=True)
class ObjectPlayer(Player):
    chooser: Chooser
    name: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.chooser, type):
            kind = self.chooser.__name__
            raise InputError(f"a player is an object, not a class: write {kind}()")
        own_name = str(getattr(self.chooser, "name", type(self.chooser).__name__))
        object.__setattr__(self, "name", self.name or own_name)

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return _ObjectSeat(self.chooser)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"class": type(self.chooser).__qualname__}


class _ObjectSeat(Seat):
    """An illegal move forfeits the game. An exception is a bug for its author to see."""

    def __init__(self, chooser: Any) -> None:
        self._chooser = chooser
        try:
            inspect.signature(chooser.choose).bind(None, None)
            self._argument_count = 2
        except TypeError:
            self._argument_count = 1

    def new_game(self) -> None:
        if hasattr(self._chooser, "new_game"):
            with _ONE_AT_A_TIME:
                self._chooser.new_game()

    def choose(self, position: Position, limit: Limit) -> Choice:
        with _ONE_AT_A_TIME:
            answer = self._chooser.choose(*(position, limit)[: self._argument_count])
        if isinstance(answer, Choice) and answer.move in position.legal_moves():
            return answer
        if isinstance(answer, Integral) and int(answer) in position.legal_moves():
            return Choice(int(answer))
        try:
            return Choice(position.parse_move(str(answer)))
        except InputError:
            raise ForfeitError(f"illegal move {answer!r:.40} in {position}") from None
