"""`Game`: the contract between a game's rules and everything else."""

import functools
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.display import html_text
from evallearn.errors import InputError
from evallearn.games.board import (
    Board,
    Rules,
)
from evallearn.games.items import Items
from evallearn.games.picture import UNIT, Picture
from evallearn.games.position import Position
from evallearn.games.wrappers import WRAPPERS, Rule
from evallearn.native import Kernel


class Part(NamedTuple):
    """One of the numbers that an uncompiled game keeps of a state, for the features."""

    name: str
    values: tuple[str, ...] = ()  # their names; none if it is an amount
    spot: tuple[int, int] | None = None  # its row and column, on a grid


class Game:
    """The base of every game. Subclass it, and decorate the subclass with `register_game`.

    A game must supply `name`, `board_type`, `start`, the compiled rules `generate`, `play` and
    `outcome`, and `read` and `write`. The whole contract is in docs/games.md.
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
    typical_score: ClassVar[int] = 0  # the size of score that they suit; see `models.calibration`
    has_dead_draws: ClassVar[bool] = False  # whether a long level shuffle may be called a draw
    grid: ClassVar[Sequence[Sequence[str]]] = ()  # squares' names, top row first; "" is a gap
    items: ClassVar[Items | None] = None  # what positions are made of, for pair tables

    # For `pattern`. `cell_state(board, side, cell)` is compiled, and indexes `cell_states`.
    cell_names: ClassVar[Sequence[str]] = ()  # by number
    cell_states: ClassVar[Sequence[str]] = ()
    cell_state: ClassVar[Rule | None] = None

    # Subclasses of the classes in `games.hooks`. As "module:Class", one is imported on first use.
    notation_type: ClassVar[type | str | None] = None
    picture_type: ClassVar[type | str | None] = None  # a `Picture`, made from the game
    book_type: ClassVar[type | str | None] = None
    tablebase_type: ClassVar[type | str | None] = None

    generate: ClassVar[Rule]
    play: ClassVar[Rule]
    outcome: ClassVar[Rule]
    generate_noisy: ClassVar[Rule | None] = None
    pass_turn: ClassVar[Rule | None] = None
    exchange: ClassVar[Rule | None] = None
    next_key: ClassVar[Rule | None] = None
    prepare: ClassVar[Rule | None] = None
    # A built-in game's shortcut for rollouts, which a subclass does not inherit: `(board, random)`
    # gives a legal move, each as likely, or -1 to have them listed.
    move_sampler: ClassVar[Kernel[int] | None] = None

    # What a kind of game, such as `GridGame`, changes in how its subclasses are taken in.
    _rule_parameters: ClassVar[Mapping[str, Sequence[str]]] = {}
    _vetting_games: ClassVar[int] = 8
    _vetting_stride = 1  # plies from one checked position to the next
    _is_vetted = False
    is_compiled: ClassVar[bool] = True
    parts: ClassVar[Sequence[Part]] = ()  # of an uncompiled game: what its boards hold of a state
    module = ""  # where its rules are, if not in its own class
    players: tuple[Any, ...] = (0, 1)  # as functions of its states know the sides

    @property
    def declaration(self) -> Any:
        """What `register_game` was given; None if the game's name is enough to find it."""
        return None if type(self).__module__.startswith("evallearn.") else type(self)

    def state_of(self, board: Any) -> Any:
        """The position as an uncompiled function of a state takes it. See `Position.state`."""
        return Position(self, board)

    def action(self, move: int) -> Any:
        """A move as the rules' own library knows it. See `Position.action`."""
        return move

    def _rule(self, name: str) -> Rule:
        """One of the game's rules, in the form that the contract gives it."""
        rule: Rule = getattr(type(self), name)
        return rule

    def _breach(self, position: Position) -> str | None:
        """A promise of the game's own that does not hold in this position, if any."""
        return None

    def read(self, text: str, board: Any) -> None:
        """Fill a zeroed board from text, or raise `InputError`. Nothing else checks positions."""
        raise NotImplementedError

    def write(self, board: Any) -> str:
        """The text that `read` turns back into this board."""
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
        drawn = self.draw_cells(board) or (self.picture and self.picture.svg(board))
        return drawn or html_text(self.draw(board))

    def draw_cells(self, board: Any) -> str | None:
        """An SVG image of just the cells of `grid`, if the game has one. Pages mark cells on it."""
        picture = self.picture
        fits = (
            picture
            and self.grid
            and picture.size == (UNIT * len(self.grid[0]), UNIT * len(self.grid))
        )
        return picture.svg(board) if picture and fits else None

    @functools.cached_property
    def picture(self) -> Picture | None:
        """How its board is drawn and clicked, if it has a `picture_type`."""
        kind: Any = self.picture_type
        kind = pkgutil.resolve_name(kind) if isinstance(kind, str) else kind
        return None if kind is None else kind(self)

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

    def write_many(self, boards: NDArray[np.uint8]) -> list[str]:
        """The text of each row of boards. A game may override this to be faster."""
        return [self.write(self.board_type.in_row(boards, row)) for row in range(len(boards))]

    def plain_result(self, share: float) -> float:
        """The result of winning this share of plain games, with no gammon or the like."""
        return 0.5 + (share - 0.5) / self.max_utility

    def position_problems(self, texts: Sequence[str]) -> dict[int, str]:
        """For each text that `read` refuses, its index and the cause."""
        problems = {}
        for index, text in enumerate(texts):
            try:
                self.position(text)
            except InputError as error:
                problems[index] = str(error)
        return problems

    def position(self, text: str | None = None) -> Position:
        """The position that `text` describes; by default, the start.

        Raises:
            InputError: The text is not a position of this game.
        """
        board = self.board_type()
        text = self.start if text is None else text
        if not isinstance(text, str):
            raise InputError(f"a position is given as text, not as {type(text).__name__}")
        self.read(text, board)
        return Position(self, board)

    @functools.cached_property
    def _scratch_offset(self) -> int:
        """How many bytes of a board come before its scratch fields."""
        scratch = self.first_scratch_field
        return self.board_type.fields[scratch].offset if scratch else self.board_type.itemsize

    @functools.cached_property
    def kernels(self) -> dict[str, Kernel[int]]:
        """Each rule that the game has, wrapped to the convention that `Rules` calls."""
        narrowed: dict[type, type] = {Board: self.board_type}
        return {
            name: Kernel(wrap(self._rule(name), self._scratch_offset), rule, narrowed)
            for name, wrap in WRAPPERS.items()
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

    def __repr__(self) -> str:
        return f"<game {self.name}>"
