"""What the readers of games and of labelled positions have in common."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evallearn.datasets import GameBatch, GameRecord
from evallearn.datasets.replay import REPLAY_POSITIONS
from evallearn.display import one_line
from evallearn.errors import InputError, argument
from evallearn.formats.comments import ScoreReader, bare_number_view
from evallearn.formats.games import RecordError, read_game
from evallearn.formats.movetext import GameText, scan_games, token_pattern
from evallearn.formats.notation import require_notation
from evallearn.formats.tables import NOTHING
from evallearn.formats.text import TextFile
from evallearn.formats.views import FIRST, MOVER, describe_view
from evallearn.games import Game

_GAMES_AT_ONCE = 512
_TELLING_PLIES = 3
_SAMPLED_GAMES = 32  # that decide whose bare numbers are


@dataclass(frozen=True)
class Problem:
    """Why one record was skipped."""

    file: str
    line: int  # 0 in a binary file, where the cause names a byte
    cause: str

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return one_line(f"{place}: {self.cause}")


@dataclass(frozen=True)
class Chunk:
    """A run of a file's records. A reading can be taken up again from its `bookmark`."""

    batch: GameBatch
    bookmark: int
    plies: int = 0  # in all of its records, used or not
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """What the user has said about a file's labels. None leaves it to the format."""

    view: str | None = None
    score_view: str | None = None
    score_unit: int | None = None  # points
    columns: Mapping[str, str] = field(default_factory=dict)  # names, by role


class Reader:
    """A file of one game's records."""

    has_moves: bool
    views: dict[str, str]  # how "results" and "scores" are being read

    def __init__(self, file: TextFile, game: Game, reading: Reading) -> None:
        self.file, self.game, self.reading = file, game, reading
        self.doubts: dict[str, str] = {}  # by kind; reading may add more

    def describe(self) -> str:
        """The format, and how its labels are read."""
        raise NotImplementedError

    def chunks(self, bookmark: int = 0) -> Iterator[Chunk]:
        raise NotImplementedError


def game_problem(path: Path, text: GameText, error: RecordError) -> Problem:
    """A bad game, by the name that its tags give it."""
    event = text.tag("Event").strip("?")
    return Problem(str(path), error.line, f'"{event[:80]}": {error}' if event else str(error))


def _describe_unread(line: int, comment: str) -> str:
    return (
        f"comments such as {{{comment.strip()[:60]}}}, in the game at line {line}, look like "
        f"scores and were not read. If they are plain numbers, {argument('score_view')} and "
        f"{argument('score_unit')} say how to read them"
    )


def has_game_on_each_line(head: str, game: Game) -> bool:
    """Whether the first lines are bare moves, each line from the start of a game."""
    notation = require_notation(game)
    tokens = token_pattern(notation.move_pattern, notation.result_pattern)
    for line in itertools.islice(itertools.filterfalse(NOTHING.match, head.split("\n")), 2):
        moves = [each["move"] for each in itertools.islice(tokens.finditer(line), _TELLING_PLIES)]
        try:
            if len(moves) < _TELLING_PLIES or not all(moves):
                return False
            notation.read_moves(game.position(), moves)
        except InputError:
            return False
    return True


class GamesReader(Reader):
    """PGN or PDN."""

    has_moves = True

    def __init__(self, file: TextFile, game: Game, reading: Reading) -> None:
        super().__init__(file, game, reading)
        self._notation = require_notation(game)
        self.views = {"results": reading.view or FIRST, "scores": reading.score_view or MOVER}

    @functools.cached_property
    def _bare_view(self) -> str | None:
        return bare_number_view(itertools.islice(self.texts(), _SAMPLED_GAMES))

    def describe(self) -> str:
        winner, scorer = (describe_view(self.game, view) for view in self.views.values())
        if self.reading.score_view is None:
            scorer += f" in {{+0.31/12}}, and for {self.game.side_names[0]} in [%eval]"
            if self._bare_view:
                scorer += f"; bare numbers are for {describe_view(self.game, self._bare_view)}"
        return f"{self._notation.name.upper()}; 1-0 is a win for {winner}; scores are for {scorer}"

    def texts(self) -> Iterator[GameText]:
        tokens = token_pattern(self._notation.move_pattern, self._notation.result_pattern)
        lines = self.file.lines()
        if has_game_on_each_line(self.file.head(), self.game):
            lines = ((number, f"1. {line} *") for number, line in lines if not NOTHING.match(line))
        return scan_games(lines, tokens)

    def chunks(self, bookmark: int = 0) -> Iterator[Chunk]:
        texts = itertools.islice(self.texts(), bookmark, None)
        scorer = ScoreReader(self.reading.score_view, self.reading.score_unit, self._bare_view)
        while True:
            records: list[GameRecord] = []
            problems, plies = [], 0
            for text in itertools.islice(texts, _GAMES_AT_ONCE):
                try:
                    records.append(read_game(self.game, text, self.reading.view, scorer))
                except RecordError as error:
                    problems.append(game_problem(self.file.path, text, error))
                plies += text.plies
                if plies >= REPLAY_POSITIONS:
                    break
            if not records and not problems:
                return
            if scorer.unread:
                self.doubts["unread"] = _describe_unread(*scorer.unread)
            bookmark += len(records) + len(problems)
            yield Chunk(GameBatch.of(records), bookmark, plies, problems)
