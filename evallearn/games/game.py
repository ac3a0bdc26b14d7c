"""`Game` and `Position`, which are each made from the other."""

import functools
import pkgutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.display import html_text
from evallearn.errors import InputError
from evallearn.games.board import (
    CHANCE,
    MAX_GAME_PLIES,
    PLAYING,
    Board,
    MoveList,
    Rules,
    move_code,
    move_priority,
)
from evallearn.games.items import Items
from evallearn.games.picture import UNIT, Picture
from evallearn.games.wrappers import WRAPPERS, Rule
from evallearn.native import Kernel

_per_thread = threading.local()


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

    def _breach(self, position: "Position") -> str | None:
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

    def position(self, text: str | None = None) -> "Position":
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


class Position:
    """An immutable position that remembers how it was reached. Get one from `Game.position`.

    A move is an integer code; `move_text` and `parse_move` convert to and from notation.
    """

    __slots__ = ("_board", "_generated", "game", "last_move", "parent", "ply")

    def __init__(
        self, game: Game, board: Board, parent: "Position | None" = None, last_move: int = -1
    ) -> None:
        self.game = game
        self.parent = parent
        self.last_move = last_move
        self.ply: int = 0 if parent is None else parent.ply + 1
        self._board = board
        self._generated: dict[int, int] | None = None

    @property
    def board(self) -> Any:
        """The game's own board, read-only: what its features look at, attack maps and all."""
        board, game = self._board.read_only(), self.game
        if "prepare" in game.kernels:
            start = game._scratch_offset if game.first_scratch_field else Board.itemsize
            board.fill_on_demand(start, game.kernels["prepare"])
        return board

    @property
    def state(self) -> Any:
        """An uncompiled game's own state, not to be changed. In chess it is a `chess.Board`."""
        return self.game.state_of(self._board)

    def action(self, move: int | str) -> Any:
        """A legal move, given as a code or as text, as OpenSpiel or an uncompiled class knows it.

        Raises:
            InputError: The move is not legal here.
        """
        return self.game.action(self.play(move).last_move)

    @property
    def side(self) -> int:
        """Who moves: 0, 1, or CHANCE."""
        return self._board.side

    @property
    def is_chance(self) -> bool:
        """Whether a roll is due."""
        return self.side == CHANCE

    @property
    def key(self) -> int:
        """A 64-bit hash of the position, without its history."""
        return self._board.key

    def _moves(self) -> dict[int, int]:
        """Each move's code, and the move with its hints."""
        if self._generated is None:
            if not hasattr(_per_thread, "rows"):
                _per_thread.rows = MoveList.allocate(1)
                _per_thread.list = MoveList.in_row(_per_thread.rows, 0)
                _per_thread.moves = _per_thread.rows[0].view(np.int64)[1:]
            count = self.game.kernels["generate"](self._board, _per_thread.list)
            self._generated = {move_code(m): m for m in _per_thread.moves[:count].tolist()}
        return self._generated

    def legal_moves(self) -> list[int]:
        """The moves, or chance's rolls. A draw by rule leaves some: people play on past it."""
        return list(self._moves())

    def chances(self) -> list[tuple[int, float]]:
        """At a chance node, each roll and its probability."""
        ways = {code: move_priority(move) for code, move in self._moves().items()}
        total = sum(ways.values())
        return [(code, count / total) for code, count in ways.items()]

    def play(self, move: int | str) -> "Position":
        """The position after a move, given as a code or as text.

        Raises:
            InputError: The move is illegal, or the game has grown too long.
        """
        code = self.parse_move(move) if isinstance(move, str) else int(move)
        if code not in self._moves():
            raise InputError(f"move code {code} is not legal in {self}")
        if self.ply >= MAX_GAME_PLIES:
            raise InputError(f"a game may have at most {MAX_GAME_PLIES:,} plies")
        child = self.game.board_type()
        self.game.kernels["play"](self._board, code, child)
        return Position(self.game, child, self, code)

    def play_all(self, moves: Iterable[int | str]) -> "Position":
        """The position after each of these moves in turn, as `play` takes them."""
        position = self
        for move in moves:
            position = position.play(move)
        return position

    def move_text(self, move: int) -> str:
        """The text of a move.

        Raises:
            InputError: The move is not legal here.
        """
        if move not in self._moves():
            raise InputError(f"move code {move} is not legal in {self}")
        return self.game.move_text(self._board, move)

    def parse_move(self, text: str) -> int:
        """The code of the move that `text` names.

        Raises:
            InputError: It names no legal move, or several.
        """
        for code in self._moves():
            if self.game.move_text(self._board, code) == text:
                return code
        meant = self.game.moves_meant(self._board, text, self.legal_moves())
        if len(meant) == 1:
            return meant[0]
        if meant:
            raise InputError(f"{text!r} could be {' or '.join(map(self.move_text, meant))}")
        raise InputError(f"{text!r} is not a legal move in {self}")

    def line_text(self, moves: Iterable[int]) -> list[str]:
        """The text of each move of a line that starts here."""
        position, texts = self, []
        for move in moves:
            texts.append(position.move_text(move))
            position = position.play(move)
        return texts

    def is_over(self) -> bool:
        """Whether the game has ended, by its rules or by threefold repetition."""
        return self.utility() is not None

    def utility(self) -> int | None:
        """What the first player has won, or None while the game goes on."""
        if self._board.ending != PLAYING or not self._moves():
            return self.game.kernels["outcome"](self._board)
        earlier = self._ancestors(self._board.reversible)
        return 0 if sum(each.key == self.key for each in earlier) >= 2 else None

    def _ancestors(self, count: int) -> "list[Position]":
        """Up to `count` earlier positions, oldest first."""
        found: list[Position] = []
        position = self.parent
        while position is not None and len(found) < count:
            found.append(position)
            position = position.parent
        return found[::-1]

    def history(self) -> tuple[str, list[int]]:
        """The text of the position that play began from, and the moves since."""
        line = [*self._ancestors(self.ply), self]
        return str(line[0]), [each.last_move for each in line[1:]]

    def stack(self, room: int) -> tuple[NDArray[np.uint8], Board]:
        """A stack of boards for compiled code, with `room` more above it; and this one on it."""
        line = [*self._ancestors(self._board.reversible), self]
        rows = self.game.board_type.allocate(len(line) + room)
        for index, position in enumerate(line):
            rows[index] = position._board.to_row()
        return rows, self.game.board_type.in_row(rows, len(line) - 1)

    def mirror(self) -> "Position | None":
        """This position with the players swapped, if the game has a mirror."""
        text = self.game.mirror(self._board)
        return None if text is None else self.game.position(text)

    def draw(self) -> str:
        """A diagram for the terminal."""
        return self.game.draw(self._board)

    def __str__(self) -> str:
        return self.game.write(self._board)

    def _repr_html_(self) -> str:
        return self.game.draw_html(self._board) + html_text(str(self))

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self}>"

    def __reduce__(self) -> Any:
        return _replay, (self.game, *self.history())


def _replay(game: Game, start: str, moves: list[int]) -> Position:
    return game.position(start).play_all(moves)
