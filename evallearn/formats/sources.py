"""Opening whatever holds games or labelled positions: a dataset folder, or somebody's file."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from evallearn.datasets import Dataset, GameBatch, GameRecord
from evallearn.errors import DataWarning, InputError, unknown_name
from evallearn.formats.movetext import TAG_LINE
from evallearn.formats.notation import GAMES_WITH_NOTATION, find_notation
from evallearn.formats.reading import GamesReader, Portion, Reader, Reading
from evallearn.formats.text import TextFile, plain_suffix
from evallearn.formats.values import PAWN
from evallearn.formats.views import MaterialCheck, parse_view
from evallearn.games import Game, get_game
from evallearn.storage import PathLike

SCORE_UNITS = {"centipawns": 1, "pawns": PAWN}

_PROBLEMS_SHOWN = 10
_TELLING = 1 << 16  # characters of a file that tell its game


def _detect_game(file: TextFile, head: str, wanted: Game | None) -> Game:
    if wanted is not None and find_notation(wanted) is None:
        return wanted
    signs = {}
    for name in GAMES_WITH_NOTATION:
        notation = find_notation(name)
        assert notation is not None
        by_suffix = plain_suffix(file.path) == f".{notation.name}"
        signs[name] = 2 * len(notation.telltale.findall(head, 0, _TELLING)) + by_suffix
    likeliest = max(signs, key=signs.__getitem__)
    if wanted is None:
        if not signs[likeliest]:
            raise InputError(
                f"{file.path} is not a dataset, and no chess or checkers can be seen in it"
            )
        return get_game(likeliest)
    if signs[likeliest] > 1 >= signs[wanted.name]:
        raise InputError(f"{file.path} holds {likeliest}, not {wanted.name}")
    return wanted


def holds_games(file: TextFile, head: str, game: Game) -> bool:
    """Whether a file is PGN or PDN, by its tags, or else by its first move number."""
    notation = find_notation(game)
    return notation is not None and bool(
        TAG_LINE.search(head)
        or head.lstrip().startswith("1.")
        or plain_suffix(file.path) == f".{notation.name}"
    )


def open_text(path: Path, game: Game | str | None) -> tuple[TextFile, str, Game]:
    """The file, its first lines and its game. Another game's file is refused."""
    file = TextFile(path)
    head = file.head()
    if not head.strip():
        raise InputError(f"{path} is empty")
    if head.count("\0") > len(head) // 100:
        raise InputError(f"{path} is not a text file")
    return file, head, _detect_game(file, head, None if game is None else get_game(game))


class FileSource:
    """A PGN, PDN, CSV or labelled-position file, read like a `Dataset` and never held whole."""

    def __init__(
        self,
        path: PathLike,
        game: Game | str | None = None,
        *,
        view: str | None = None,
        score_view: str | None = None,
        score_unit: str | None = None,
    ) -> None:
        from evallearn.formats.labelled import LabelledReader

        self.path = Path(path)
        self.file, head, self.game = open_text(self.path, game)
        self.game_name = self.game.name
        if score_unit is not None and score_unit not in SCORE_UNITS:
            raise unknown_name("score unit", score_unit, SCORE_UNITS)
        views = parse_view(self.game, view), parse_view(self.game, score_view)
        reading = Reading(*views, SCORE_UNITS.get(score_unit or ""))
        self._reader: Reader
        if holds_games(self.file, head, self.game):
            self._reader = GamesReader(self.file, self.game, reading)
        else:
            self._reader = LabelledReader(self.file, self.game, reading, head)
        self.doubts: dict[str, str] = {}  # about "results" and "scores", each warned of once

    def describe(self) -> str:
        """The format that was detected, and how its labels are read."""
        packing = f"{self.file.compression}, " if self.file.compression else ""
        return packing + self._reader.describe()

    def portions(self, bookmark: int = 0, strict: bool = False) -> Iterator[Portion]:
        """The records, with their labels checked against material as they come."""
        check = MaterialCheck(self.game)
        if self._reader.doubt:
            self._warn("scores", f"{self.path}: {self._reader.doubt}")
        for portion in self._reader.portions(bookmark):
            if strict and portion.problems:
                raise InputError(str(portion.problems[0]))
            check.add(portion.batch)
            for found in check.contradictions():
                text = found.describe(self.game, self._reader.views[found.kind])
                self._contradict(found.kind, f"{self.path}: {text}", strict)
            yield portion

    def _contradict(self, kind: str, text: str, strict: bool) -> None:
        """Refuse a view that was only assumed. Games may be problems, won against the odds."""
        reading = self._reader.reading
        is_stated = reading.view or (kind == "scores" and reading.score_view)
        text += f". `import --{'view' if kind == 'results' else 'score-view'}` says whose they are"
        if not is_stated and (strict or not self._reader.has_moves):
            raise InputError(text)
        self._warn(kind, text)

    def _warn(self, kind: str, text: str) -> None:
        if kind not in self.doubts:
            self.doubts[kind] = text
            warnings.warn(text, DataWarning, stacklevel=2)

    def batches(self) -> Iterator[GameBatch]:
        """The usable records. The others are named in warnings."""
        skipped = 0
        for portion in self.portions():
            for problem in portion.problems[: max(_PROBLEMS_SHOWN - skipped, 0)]:
                warnings.warn(f"skipped {problem}", DataWarning, stacklevel=2)
            skipped += len(portion.problems)
            if len(portion.batch):
                yield portion.batch
        if skipped > _PROBLEMS_SHOWN:
            warnings.warn(f"skipped {skipped:,} records of {self.path}", DataWarning, stacklevel=2)

    def __iter__(self) -> Iterator[GameRecord]:
        for batch in self.batches():
            yield from batch

    def __repr__(self) -> str:
        return f"<{self.game_name} file {self.path}>"


Source = Dataset | FileSource


def open_source(path: PathLike | Source, game: Game | str | None = None) -> Source:
    """A dataset or run folder, or a file of any format that `import` reads.

    Without `game`, a file's game is detected. With it, a source of another game is refused.
    """
    if isinstance(path, Dataset | FileSource):
        source = path
    else:
        source = Dataset(path) if Path(path).is_dir() else FileSource(path, game)
    if game is not None and source.game_name != get_game(game).name:
        raise InputError(f"{source.path} holds {source.game_name}, not {get_game(game).name}")
    return source
