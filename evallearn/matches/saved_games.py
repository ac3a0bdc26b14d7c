"""A match's file of games: written as they end, and never in place of something else."""

import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.display import one_line
from evallearn.errors import DataWarning, InputError, argument
from evallearn.formats.game_writing import game_text
from evallearn.formats.games import read_game
from evallearn.formats.reading import GamesReader, Reading
from evallearn.formats.text import TextFile, fingerprint, output_stream, plain_suffix
from evallearn.games import Game
from evallearn.inputs import not_as_input
from evallearn.outputs.contents import kinds_in, read_manifest
from evallearn.outputs.folder import Claimed
from evallearn.players import Player
from evallearn.selfplay.series import sound_shards


def _has_content(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


@not_as_input()
def record_games_file(folder: Claimed, file: Path, continues: bool) -> None:
    """Name the file in the manifest before it is written, so that a resume will know it."""
    replaces = fingerprint(file) if _has_content(file) and not continues else None
    folder.record(**folder.manifest | {"games_file": {"name": file.name, "replaces": replaces}})


@not_as_input()
def is_continued(game: Game, file: Path, folder: Path, players: Sequence[Player]) -> bool:
    """Whether `file` has the games of the folder that is resumed, and so can be written again.

    Raises:
        InputError: It has other games, and is not the file that this match was told to replace.
    """
    if not _has_content(file):
        return False
    manifest = read_manifest(folder, "dataset") if "dataset" in kinds_in(folder) else {}
    recorded = manifest.get("games_file", {})
    if recorded.get("replaces") == fingerprint(file):
        return False
    if not _is_saved_from(game, file, folder, players, recorded.get("name") == file.name):
        raise InputError(
            f"{file} does not hold the games of {folder}, so {argument('resume', True)} will not "
            "replace it: move it, or save the games elsewhere"
        )
    return True


def _is_saved_from(
    game: Game, file: Path, folder: Path, players: Sequence[Player], is_recorded: bool
) -> bool:
    """Whether the file has only these players' games, and begins with the folder's first.

    After an early kill or a full disk, either may lack a first game. The manifest then decides.
    """
    names, first = {one_line(each.name).strip() for each in players}, None
    try:
        for text in GamesReader(TextFile(file), game, Reading()).texts():
            if text.terminator:  # a kill may have cut the last short
                first = first or read_game(game, text)
                if names.isdisjoint(map(text.tag, game.side_names)):
                    return False
    except InputError:
        return False
    number, stored = next(sound_shards(folder), (None, None))
    if first is None or stored is None or number != 0:
        return is_recorded
    return (first.start, list(first.moves)) == (stored[0].start, stored[0].moves)


@contextmanager
def game_saver(
    game: Game, file: Path | None, continues: bool
) -> Iterator[Callable[[GameBatch], None]]:
    """Yield a function that adds games to the file.

    A file with other games is replaced only if the block succeeds. Until then the new ones go into
    a file beside it.
    """
    if file is None:
        yield lambda games: None
        return
    file = written = file.resolve() if file.is_symlink() else file
    if _has_content(file) and not continues:
        written = file.with_name(f"unfinished-{uuid.uuid4().hex[:8]}-{file.name}")
    stack, stream = ExitStack(), None

    def save(games: GameBatch) -> None:
        nonlocal stream
        stream = stream or stack.enter_context(_open(written))
        stream.write("".join(game_text(game, record) for record in games).encode())
        if not _is_compressed(written):
            stream.flush()

    try:
        yield save
    except BaseException:
        if stream and written != file:
            message = f"{file} is unchanged; the games so far are in {written}"
            warnings.warn(message, DataWarning, stacklevel=3)
        raise
    finally:
        stack.close()  # as if nothing went wrong: the games so far are worth keeping
    if stream and written != file:
        written.replace(file)


def _is_compressed(file: Path) -> bool:
    return plain_suffix(file) != file.suffix.lower()


def _open(file: Path) -> Any:
    """A compressed file cannot be read until it is closed, so it appears only then."""
    file.parent.mkdir(parents=True, exist_ok=True)
    return output_stream(file) if _is_compressed(file) else file.open("wb")
