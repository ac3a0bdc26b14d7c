"""Backgammon matches in Jellyfish's text format (.mat), which most programs export."""

import itertools
import re
from collections.abc import Iterator

from evallearn.datasets import GameBatch, GameRecord
from evallearn.errors import InputError, argument
from evallearn.formats.reading import Chunk, Problem, Reader, Reading
from evallearn.formats.text import TextFile
from evallearn.formats.views import FIRST, parse_view
from evallearn.games import Game, Position, get_game

MATCH_START = re.compile(r"^ *Game +[0-9]+ *\n[^\n]+: *[0-9]+ [^\n]+: *[0-9]+ *$", re.MULTILINE)

_GAME = re.compile(r"\s*Game +[0-9]+\s*")
_PLAYERS = re.compile(r"\s*(.+?) *: *[0-9]+\s+(.+?) *: *[0-9]+\s*")
_ACTION = re.compile(
    r"(?P<dice>[1-6]{2}):(?P<move>(?: +(?:\w+/[\w/*()]+|\?+|Illegal play))*)"
    r"|(?P<taken>Takes|Beavers|Raccoons)|Wins +(?P<points>[0-9]+)",
    re.IGNORECASE,
)
_SECOND_COLUMN = 20  # characters, beyond which an action is the second player's
_GAMES_AT_ONCE = 64

_Lines = list[tuple[int, str]]


class MatchReader(Reader):
    """The player on the left is White. The cube is ignored: a refused double is a plain win."""

    has_moves = True

    def __init__(self, file: TextFile, game: Game | None, view: str | None) -> None:
        if game is not None and game.name != "backgammon":
            raise InputError(f"{file.path} holds backgammon, not {game.name}")
        super().__init__(file, get_game("backgammon"), Reading())
        if parse_view(self.game, view) not in (None, FIRST):
            name = argument("view", view)
            raise InputError(f"{file.path} says who won each game, so {name} cannot apply to it")
        self.views = {"results": FIRST, "scores": FIRST}

    def describe(self) -> str:
        return "a backgammon match (.mat); the player on the left is White; the cube is ignored"

    def _games(self) -> Iterator[_Lines]:
        lines: _Lines = []
        for number, line in self.file.lines():
            if _GAME.fullmatch(line):
                yield from [lines] if lines else []
                lines = [(number, line)]
            elif lines and line.strip() and not line.startswith(";"):
                lines.append((number, line))
        yield lines

    def chunks(self, bookmark: int = 0) -> Iterator[Chunk]:
        games = itertools.islice(self._games(), bookmark, None)
        while some := list(itertools.islice(games, _GAMES_AT_ONCE)):
            records, problems = [], []
            for lines in some:
                try:
                    records.append(self._record(lines[1:]))
                except InputError as error:
                    problems.append(Problem(str(self.file.path), lines[0][0], str(error)))
            bookmark += len(some)
            yield Chunk(
                GameBatch.of(records), bookmark, sum(len(x.moves) for x in records), problems
            )

    def _record(self, lines: _Lines) -> GameRecord:
        players = _PLAYERS.fullmatch(lines[0][1]) if lines else None
        if players is None:
            raise InputError("the game does not begin with its players and their scores")
        position, cube, conceded = self.game.position(), 1, None
        for _, line in lines[1:]:
            for order, action in enumerate(_ACTION.finditer(line)):
                is_second = order > 0 or action.start() > _SECOND_COLUMN
                if action["dice"]:
                    position = _played(position, action["dice"], action["move"], is_second)
                elif action["taken"]:
                    cube *= 2
                else:
                    points = min(max(int(action["points"]) // cube, 1), self.game.max_utility)
                    conceded = -points if is_second else points
        utility = position.utility() or conceded
        result = None if utility is None else 0.5 + 0.5 * utility / self.game.max_utility
        ending = "rules" if position.is_over() else "resigned" if conceded else ""
        tags = {"players": list(players.groups())}
        return GameRecord(*position.history(), result, ending=ending, tags=tags)


def _played(position: Position, dice: str, move: str, is_second: bool) -> Position:
    """A roll with no move after it is a pass, or else the last thing before a resignation."""
    if not position.is_chance:
        raise InputError(f"a roll has no move, in {position}")
    if position.ply == 0:  # the first die is White's, and the higher one begins
        dice = "".join(sorted(dice, reverse=not is_second))
    rolled = position.play(dice)
    if rolled.side != is_second:
        raise InputError(f"the roll {dice} is out of turn, in {position}")
    if move.strip(" ?"):
        return rolled.play(move.strip())
    only, *others = rolled.legal_moves()
    return rolled.play(only) if not others and rolled.move_text(only) == "pass" else rolled
