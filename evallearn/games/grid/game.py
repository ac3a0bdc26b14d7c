"""`GridGame`: a game on a rectangle, of which the author gives only the rules."""

import functools
import re
import string
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from evallearn.errors import InputError
from evallearn.games.blame import place_of, run_plainly
from evallearn.games.conformance import ConformanceError
from evallearn.games.game import Game
from evallearn.games.grid.board import GridBoard, board_type_for
from evallearn.games.grid.rules import GridRules, completed_rules
from evallearn.games.grid.symmetry import Symmetry, named_symmetry, symmetry_group
from evallearn.games.hooks import Notation
from evallearn.games.position import Position
from evallearn.games.wrappers import Rule
from evallearn.native import Kernel

LONGEST_SIDE = 26
_MOST_KINDS = 6


class GridGame(Game):
    """A game on a rectangle of cells. Subclass it, and decorate the subclass with `register_game`.

    Give `name`, `size`, and the static methods `generate(board, moves)`, `play(board, row, column)`
    and `outcome(board)`. Turns, passes, hashing, text, diagrams, files of games and default
    features follow from them. See docs/games.md.

    Attributes:
        size: The rows and the columns, each from 1 to 26.
        pieces: The two players' letters, as "xo"; with several kinds, as ("MK", "mk").
        symmetries: "all", or names of the flips and turns of the board that change nothing.
        colour_mirror: The symmetry that, with the colours swapped, gives the other player the
            same game; None if the players have different roles.
        hexagonal: Draw the cells as hexagons, each row half a cell right of the one above.
    """

    size: ClassVar[tuple[int, int]]
    pieces: ClassVar[Sequence[str]] = "xo"
    symmetries: ClassVar[str | Sequence[str]] = ()
    colour_mirror: ClassVar[str | None] = "identity"
    hexagonal: ClassVar[bool] = False
    picture_type = "evallearn.games.grid.picture:DiscPicture"

    _rule_parameters: ClassVar[Mapping[str, Sequence[str]]] = {
        "play": ("board, row, column", "board, row, column, to_row, to_column")
    }
    _vetting_games = 2

    def __init__(self) -> None:
        try:
            rows, columns = _checked_size(getattr(self, "size", None))
            self._letters = _checked_letters(self.pieces)
            self._group = symmetry_group(self.symmetries, rows, columns)
            mirror = self.colour_mirror
            self._mirror = None if mirror is None else named_symmetry(mirror, rows, columns)
            if mirror == "quarter_turn":
                raise InputError("a colour_mirror must undo itself")
        except InputError as error:
            raise ConformanceError(f"{place_of(type(self))}: {error}") from None
        grid = [[f"{x}{row + 1}" for x in string.ascii_lowercase[:columns]] for row in range(rows)]
        derived = {
            "board_type": board_type_for(rows, columns),
            "start": "/".join(["." * columns] * rows) + f" {self.pieces[0][0]}",
            "side_names": (self.pieces[0][0], self.pieces[1][0]),
            "full_phase": rows * columns,
            "opening_plies": min(rows * columns // 4, 8),
            "grid": grid,
            "cell_names": [name for row in grid for name in row],
            "notation_type": _notation_for(str(getattr(self, "name", "")), self._moves_pieces()),
        }
        own = {name for kind in type(self).__mro__ if kind is not Game for name in vars(kind)}
        vars(self).update({name: derived[name] for name in derived.keys() - own})
        self._vetting_stride = rows * columns // 6 | 1  # plain Python is slow on a large board
        self._completed: dict[str, Rule] = {}

    def _moves_pieces(self) -> bool:
        """Whether a move names two cells. The rules have not been checked yet."""
        code = getattr(getattr(type(self), "play", None), "__code__", None)
        return code is not None and code.co_argcount > 3

    @functools.cached_property
    def _as_written(self) -> GridRules:
        kind: Any = type(self)
        board_type: Any = self.board_type
        return GridRules(board_type, kind.generate, kind.play, kind.outcome, self.full_phase > 0)

    def _rule(self, name: str) -> Rule:
        self._completed = self._completed or completed_rules(self._as_written)
        return self._completed.get(name) or super()._rule(name)

    def read(self, text: str, board: GridBoard) -> None:
        (rows, columns), movers = self.size, [letters[0] for letters in self.pieces]
        placement, *rest = text.split() or [""]
        lines = placement.split("/")
        if [len(line) for line in lines] != [columns] * rows:
            problem = f"it needs {rows} rows of {columns} cells, joined by /"
        elif not set(placement) <= {"/", *self._letters}:
            problem = f"a cell is one of {' '.join(['.', *self.pieces[0], *self.pieces[1]])}"
        elif rest not in ([movers[0]], [movers[1]]):
            problem = f"it must end with a space and the mover, {movers[0]} or {movers[1]}"
        else:
            kinds = len(self.pieces[0])
            board.cells = [[self._letters.index(x) - kinds for x in line] for line in lines]
            board.side, board.piece_count = movers.index(rest[0]), -1
            self._finish_reading(board)
            return
        raise InputError(f"{text[:800]!r} is not a position of {self.name}: {problem}")

    def _finish_reading(self, board: GridBoard) -> None:
        """Derive the header, which asks `outcome`: as plain Python, until that has been vetted."""
        if self._is_vetted:
            self._header_kernel(board)
        else:
            update, outcome = self._rule("update_header"), type(self).outcome
            run_plainly(update, board, where=lambda: self.write(board), origin=outcome)

    @functools.cached_property
    def _header_kernel(self) -> Kernel[None]:
        narrowed: dict[type, type] = {GridBoard: self.board_type}
        kernel = Kernel(self._rule("update_header"), type(self).outcome, narrowed)
        kernel.error_for = self.kernels["outcome"].error_for
        return kernel

    def text_of(self, cells: Any, side: int) -> str:
        """The position with these values of the cells, and this side to move."""
        letters = np.array(list(self._letters))[np.reshape(cells, self.size) + len(self.pieces[0])]
        return f"{'/'.join(map(''.join, letters.tolist()))} {self.pieces[side][0]}"

    def write(self, board: GridBoard) -> str:
        return self.text_of(board.cells.to_numpy(), board.side)

    def move_text(self, board: GridBoard, move: int) -> str:
        cells = self.cells_of(move)
        return "".join(self.cell_names[cell] for cell in cells) if cells else "pass"

    def moves_meant(self, board: GridBoard, text: str, legal: Sequence[int]) -> list[int]:
        plain = text.lower().replace("-", "")
        return [move for move in legal if self.move_text(board, move) == plain]

    def cells_of(self, move: int) -> tuple[int, ...]:
        """The cells that a move names, by number: none, a target, or an origin and a target."""
        rules = self._as_written
        if move == rules.pass_code:
            return ()
        return divmod(move, rules.cell_count) if rules.has_two_cells else (move,)

    def draw(self, board: GridBoard) -> str:
        placement, mover = self.write(board).split()
        rows = [f"{n:>2} {' '.join(row)}" for n, row in enumerate(placement.split("/"), 1)]
        heading = " ".join(string.ascii_lowercase[: self.size[1]])
        return "\n".join([f"   {heading}", *rows, f"{mover} to move"])

    def _image(self, board: GridBoard, symmetry: Symmetry) -> Any:
        cells = np.zeros(len(symmetry), np.int8)
        cells[list(symmetry)] = board.cells.to_numpy().ravel()
        return cells

    def mirror(self, board: GridBoard) -> str | None:
        if self._mirror is None:
            return None
        return self.text_of(-self._image(board, self._mirror), 1 - board.side)

    def _breach(self, position: Position) -> str | None:
        """Tests the colour mirror and one of the symmetries, move for move."""
        board, symmetry = position.board, self._group[-1 - position.ply % len(self._group)]
        text = self.text_of(self._image(board, symmetry), board.side)
        images = [("symmetries", symmetry, self.position(text), 1)]
        if self._mirror is not None:
            images.append(("colour_mirror", self._mirror, self.position(self.mirror(board)), -1))
        utility = self.position(str(position)).utility()
        for name, images_of, image, sign in images:
            moved = {tuple(images_of[x] for x in self.cells_of(m)) for m in position.legal_moves()}
            same_moves = moved == set(map(self.cells_of, image.legal_moves()))
            if not same_moves or image.utility() != (utility and sign * utility):
                return f"the rules do not keep to {name}: they treat {image} differently"
        return None


def _checked_size(size: Any) -> tuple[int, int]:
    is_pair = isinstance(size, Sequence) and len(size) == 2
    if not is_pair or not all(type(side) is int and 1 <= side <= LONGEST_SIDE for side in size):
        raise InputError(f"size must be (rows, columns), each from 1 to {LONGEST_SIDE}")
    return size[0], size[1]


def _checked_letters(pieces: Any) -> str:
    """The letter of each value of a cell, from the lowest to the highest."""
    if isinstance(pieces, Sequence) and [type(each) for each in pieces] == [str, str]:
        both = pieces[0] + pieces[1]
        is_even = 1 <= len(pieces[0]) == len(pieces[1]) <= _MOST_KINDS
        if is_even and len(set(both)) == len(both) and re.fullmatch("[A-Za-z]+", both):
            return f"{pieces[1][::-1]}.{pieces[0]}"
    raise InputError(
        f'pieces must be distinct letters, from 1 to {_MOST_KINDS} for each player: "xo", or '
        '("MK", "mk")'
    )


def _notation_for(game: str, moves_pieces: bool) -> type[Notation]:
    class GridNotation(Notation):
        name = game.lower()
        move_pattern = r"(?i:pass)|[A-Za-z]\d{1,2}" + r"(?:-?[A-Za-z]\d{1,2})?" * moves_pieces
        result_pattern = rf"{Notation.result_pattern}|\d+[-–]\d+"  # or a count of pieces
        takes_result_from_rules = True
        position_pattern = r"[A-Za-z./]+ [A-Za-z]\b"
        telltale = rf'\[Variant "{re.escape(game)}"\]'
        variants = (game.lower(),)
        fixed_tags: ClassVar[Mapping[str, str]] = {"Variant": game}

    return GridNotation
