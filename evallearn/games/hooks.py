"""What a game may supply beyond its rules: a notation, a kind of book, and endgame tables."""

import inspect
import pkgutil
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from evallearn.errors import InputError
from evallearn.games.game import Game
from evallearn.games.position import Position
from evallearn.native import Kernel, Struct

H = TypeVar("H")
PASS = "pass"


def load_hook(declared: type | str | None, base: type[H]) -> type[H] | None:
    """The subclass of `base` that one of a game's hooks is or names, if it has that hook."""
    try:
        found = pkgutil.resolve_name(declared) if isinstance(declared, str) else declared
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"the game's hook {declared!r} cannot be imported: {error}") from None
    if found is None or (inspect.isclass(found) and issubclass(found, base)):
        return found
    raise InputError(f"the game's hook {declared!r} is not a subclass of {base.__name__}")


class MoveError(InputError):
    """The move at index `ply` of a game cannot be played."""

    def __init__(self, ply: int, cause: str) -> None:
        super().__init__(cause)
        self.ply = ply


class Notation:
    """How a game is written in files like PGN. The players are taken to alternate.

    The patterns are regular expressions without groups.
    """

    name: ClassVar[str]  # of the format, and its files' suffix
    move_pattern: ClassVar[str]
    result_pattern: ClassVar[str] = "1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|1/2"
    position_pattern: ClassVar[str] = r'[^\s#"|](?:[^\n"|]*[^\s"|])?'  # ends where a position does
    telltale: ClassVar[str] = ""  # found in this game's files, and not in other games'
    variants: ClassVar[Sequence[str]] = ()  # values of the Variant tag that mean these rules
    ends_with_result: ClassVar[bool] = True  # or else a written game always ends with *
    takes_result_from_rules: ClassVar[bool] = False  # in a game that was played to its end
    fixed_tags: ClassVar[Mapping[str, str]] = {}
    opening_sets: ClassVar[Mapping[str, Callable[[Position], list[list[int]]]]] = {}
    packed_formats: ClassVar[Mapping[str, str]] = {}  # by name, each `PackedFormat` as module:Class
    board_notes: ClassVar[Sequence[str]] = ()  # squares, view and phase, for exported weights

    def other_variant(self, tag: Callable[[str], str]) -> str | None:
        """The tag that says that a game was played by other rules, if there is one."""
        usual = ("", "?", "standard", "from position", *self.variants)
        if tag("Variant").lower() not in usual:
            return tag("Variant")
        return self.variant_positions([tag("FEN")]).get(0) if tag("FEN") else None

    def variant_positions(self, texts: Sequence[str]) -> dict[int, str]:
        """For each text that is a position of another variant, its index and that variant."""
        return {}

    def read_moves(self, start: Position, words: Sequence[str]) -> list[int]:
        """The codes of a line of moves, or `MoveError`. A forced pass need not be written."""
        position, codes = start, []
        for ply, word in enumerate(words):
            try:
                while word.lower() != PASS and _must_pass(position):
                    position = position.play(PASS)
                    codes.append(position.last_move)
                position = position.play(word)
            except InputError:
                raise MoveError(ply, f"is illegal in {position}") from None
            codes.append(position.last_move)
        return codes

    def move_text(self, position: Position, move: int) -> str:
        """A legal move as people write it."""
        return position.move_text(move)

    def write_moves(self, start: Position, moves: Sequence[int]) -> list[str]:
        """The text of each of a line of legal moves, with its number where one is due."""
        return with_numbers(start.line_text(moves))

    def number_after_comment(self, start: Position, ply: int) -> str:
        """What goes before the move at index `ply`, when a comment parts it from the last."""
        return ""


def find_notation(game: Game) -> Notation | None:
    kind = load_hook(game.notation_type, Notation)
    return None if kind is None else kind()


def _must_pass(position: Position) -> bool:
    moves = position.legal_moves()
    return len(moves) == 1 and position.move_text(moves[0]) == PASS


def with_numbers(words: Sequence[str]) -> list[str]:
    """Numbering starts with whoever moves first, as in published problems."""
    return [word if ply % 2 else f"{ply // 2 + 1}. {word}" for ply, word in enumerate(words)]


class Book:
    """An opening book. A game's own kind is made from the path of a `.bin` file."""

    def __init__(self, path: Path) -> None:
        """Open the book, or raise `InputError`."""

    def weights(self, position: Position) -> dict[int, int]:
        """The legal moves that it has here, each with a weight above 0."""
        raise NotImplementedError

    @classmethod
    def lines(cls, path: Path, plies: int, generator: random.Random) -> Iterator[list[int]]:
        """Each line from the start to the book's end or to `plies`, in random order."""
        raise InputError(f"openings cannot be drawn from the book {path}")


class Tablebase:
    """Exact results of endgames, which heed the game's rule against lack of progress."""

    uci_option: ClassVar[str] = "EndgameTables"  # the engine option that names a source
    counts_to_end: ClassVar[bool] = True  # or else to the next move that `is_conversion`

    def __init__(self, source: str) -> None:
        """Open what the user gave as `tables`, or raise `InputError`."""

    def has_few_pieces(self, position: Position) -> bool:
        """Whether the position is within the table's reach."""
        raise NotImplementedError

    def look_up(self, position: Position) -> int | None:
        """While play goes on: 0 for a draw, ±(1 + plies) for the mover, or None if unknown."""
        raise NotImplementedError

    def is_conversion(self, position: Position) -> bool:
        """Whether the move that led here is one that the plies are counted to."""
        return False

    def compiled_probe(self, unknown: int) -> tuple[Kernel[int], Struct] | None:
        """`look_up` as a kernel of `(data, board)` that returns `unknown` for None; its data."""
        return None

    def close(self) -> None:
        """Release any files."""
