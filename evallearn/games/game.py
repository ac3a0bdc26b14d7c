"""`Game`: all that a game must supply to be searched, learned and played."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evallearn.display import html_text
from evallearn.errors import InputError
from evallearn.games.board import Board, MoveList, Rules
from evallearn.native import Kernel
from evallearn.native.primitives import copy_bytes

if TYPE_CHECKING:
    from evallearn.games.position import Position

Rule = Callable[..., Any]


class Game:
    """Subclass this, and decorate the subclass with `register_game`.

    The rules are static methods, compiled for `board_type`:

    - `generate(board, moves)` adds each legal move, a code from 0 to 2**32 - 1. At a chance node
      it adds each roll, `with_priority` of its number of ways. It ignores draws by rule.
    - `play(board, move)` changes the board, header included. It is handed a copy.
    - `outcome(board)` returns the first player's utility once the game is over.

    These are optional, and only make the search stronger:

    - `generate_noisy(board, moves)` adds just the moves that are marked NOISY.
    - `pass_turn(board)` gives the move away, or returns False where passing could be best.
    - `exchange(board, move, threshold)` tells whether the move gains that much after recaptures.
    - `prepare(board)` fills the board's scratch fields, which one evaluation's features share.

    The third occurrence of a position is a draw, in games that count `Board.reversible`.
    """

    name: ClassVar[str]
    board_type: ClassVar[type[Board]]
    start: ClassVar[str]  # the first position, as `read` takes it
    side_names: ClassVar[tuple[str, str]] = ("First", "Second")
    max_utility: ClassVar[int] = 1  # utilities lie between minus this and this
    has_dice: ClassVar[bool] = False
    full_phase: ClassVar[int] = 0  # 0 for a game whose weights are not tapered
    opening_plies: ClassVar[int] = 4  # random plies enough to make thousands of openings
    first_scratch_field: ClassVar[str | None] = None  # `play` copies the fields before it
    cache_keys: ClassVar[Mapping[str, str]] = {}  # what a feature may depend on: the key's field
    search_margins: ClassVar[Mapping[str, int]] = {}  # overrides of `search.margins.Margins`
    grid: ClassVar[Sequence[Sequence[str]]] = ()  # squares' names, top row first; "" is a gap

    generate: ClassVar[Rule]
    play: ClassVar[Rule]
    outcome: ClassVar[Rule]
    generate_noisy: ClassVar[Rule | None] = None
    pass_turn: ClassVar[Rule | None] = None
    exchange: ClassVar[Rule | None] = None
    prepare: ClassVar[Rule | None] = None
    # A built-in game's shortcut for rollouts, which a subclass does not inherit: `(board, random)`
    # gives a legal move, each as likely, or -1 to have them listed.
    move_sampler: ClassVar[Kernel[int] | None] = None

    def read(self, text: str, board: Any) -> None:
        """Fill a zeroed board from text, or raise `InputError`. Nothing else checks positions."""
        raise NotImplementedError

    def write(self, board: Any) -> str:
        raise NotImplementedError

    def move_text(self, board: Any, move: int) -> str:
        """A legal move as text without spaces."""
        return str(move)

    def moves_meant(self, board: Any, text: str, legal: Sequence[int]) -> list[int]:
        """The legal moves that `text` could mean, where it is not exactly any `move_text`."""
        return []

    def draw(self, board: Any) -> str:
        """A diagram for the terminal."""
        return self.write(board)

    def draw_html(self, board: Any) -> str:
        """A diagram for a notebook."""
        return html_text(self.draw(board))

    def mirror(self, board: Any) -> str | None:
        """The same position with the players' roles swapped, if the game has such a thing."""
        return None

    def without_each_piece(self, board: Any) -> Iterator[tuple[int, str, str]]:
        """For each piece that could be lifted off: its side, its name and the position left."""
        return iter(())

    def read_many(self, texts: Sequence[str]) -> NDArray[np.uint8]:
        """Boards for many positions, one to a row. A game may override this to be faster."""
        boards = self.board_type.allocate(len(texts))
        for index, text in enumerate(texts):
            self.read(text, self.board_type.in_row(boards, index))
        return boards

    def position(self, text: str | None = None) -> "Position":
        """The position that `text` describes; by default, the start."""
        from evallearn.games.position import Position

        board = self.board_type()
        text = self.start if text is None else text
        if not isinstance(text, str):
            raise InputError(f"a position is given as text, not as {type(text).__name__}")
        self.read(text, board)
        return Position(self, board)

    @functools.cached_property
    def kernels(self) -> dict[str, Kernel[int]]:
        """Each rule that the game has, wrapped to the convention that `Rules` calls."""
        scratch = self.first_scratch_field
        copied = self.board_type.fields[scratch].offset if scratch else self.board_type.itemsize
        narrowed: dict[type, type] = {Board: self.board_type}
        return {
            name: Kernel(wrap(rule, copied), rule, narrowed)
            for name, wrap in _WRAPPERS.items()
            if (rule := getattr(type(self), name)) is not None
        }

    @functools.cached_property
    def rules(self) -> Rules:
        """The rules as compiled code takes them. The first use may compile them."""
        rules = Rules(board_size=self.board_type.itemsize, max_utility=self.max_utility)
        for name, kernel in self.kernels.items():
            if f"{name}_address" in Rules.fields:
                setattr(rules, f"{name}_address", kernel.address)
        return rules

    def __reduce__(self) -> Any:
        from evallearn.games.registry import get_game

        return get_game, (self.name,)

    def __repr__(self) -> str:
        return f"<game {self.name}>"


def _listing(rule: Rule, copied: int) -> Rule:
    def list_moves(board: Board, moves: MoveList) -> int:
        moves.count = 0
        rule(board, moves)
        return moves.count

    return list_moves


def _playing(rule: Rule, copied: int) -> Rule:
    def play_on_copy(board: Board, move: int, child: Board) -> int:
        copy_bytes(child, board, copied)
        rule(child, move)
        return 0

    return play_on_copy


def _passing(rule: Rule, copied: int) -> Rule:
    def pass_on_copy(board: Board, child: Board) -> int:
        copy_bytes(child, board, copied)
        return 1 if rule(child) else 0

    return pass_on_copy


def _judging(rule: Rule, copied: int) -> Rule:
    def judge(board: Board) -> int:
        return int(rule(board))

    return judge


def _exchanging(rule: Rule, copied: int) -> Rule:
    def test_exchange(board: Board, move: int, threshold: int) -> int:
        return 1 if rule(board, move, threshold) else 0

    return test_exchange


def _preparing(rule: Rule, copied: int) -> Rule:
    def fill_scratch(board: Board) -> int:
        rule(board)
        return 0

    return fill_scratch


_WRAPPERS = {
    "generate": _listing,
    "play": _playing,
    "outcome": _judging,
    "generate_noisy": _listing,
    "pass_turn": _passing,
    "exchange": _exchanging,
    "prepare": _preparing,
}
