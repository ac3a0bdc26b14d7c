"""What the readable algorithms need of a game."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, cast

from evallearn.games import Position
from evallearn.search.scores import MATE

MAX, MIN = 0, 1  # values of `side`, beside CHANCE


class State(Protocol):
    """The part of `Position` that the algorithms use. A `Tree` has it too."""

    @property
    def side(self) -> int: ...

    @property
    def last_move(self) -> int: ...

    def legal_moves(self) -> list[int]: ...

    def chances(self) -> list[tuple[int, float]]: ...

    def play(self, move: int) -> "State": ...

    def move_text(self, move: int) -> str: ...

    def is_over(self) -> bool: ...

    def utility(self) -> float | None: ...


# MAX's value of a leaf: a finished game, or a state where the depth ran out.
Evaluate = Callable[[Any], float]


def utility(state: State) -> float:
    """The evaluator that knows only the rules: what MAX has won, or 0 while the game goes on."""
    return state.utility() or 0


class _WatchedPosition(Position):
    """Notes whether an evaluator asks how the game has ended."""

    was_asked = False

    def utility(self) -> int | None:
        self.was_asked = True
        return super().utility()


def leaf_value(state: State, evaluate: Evaluate) -> float:
    """What `evaluate` says, unless the game is over and it does not ask how it ended.

    A count of material cannot see a mate. The rules then score the game as the compiled search
    does: a draw is 0, and a win outweighs any static score, by more the sooner it comes.
    """
    if not isinstance(state, Position) or (won := state.utility()) is None:
        return evaluate(state)
    watched = _WatchedPosition(state.game, state.board, state.parent, state.last_move)
    value, win = evaluate(watched), MATE - state.ply
    if watched.was_asked:
        return value
    return max(value, win) if won > 0 else min(value, -win) if won < 0 else 0


def identity(state: State) -> Hashable:
    """Equal for two states of one search only if they have the same future.

    A position's key is not enough: draws by repetition, and the length of a win, depend on the
    way to it.
    """
    if not isinstance(state, Position):
        return cast(Hashable, getattr(state, "identity", state))
    repeatable, earlier = [], state.parent
    for _ in range(state.board.reversible):
        if earlier is not None:
            repeatable.append(earlier.key)
            earlier = earlier.parent
    return state.key, state.ply, *sorted(repeatable)
