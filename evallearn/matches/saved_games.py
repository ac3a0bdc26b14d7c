"""A match's file of games: written as they end, and never in place of something else."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.errors import InputError, argument
from evallearn.formats.game_writing import game_text
from evallearn.formats.games import read_game
from evallearn.formats.notation import require_notation
from evallearn.formats.reading import GamesReader, Reading
from evallearn.formats.text import TextFile, one_line, output_stream, plain_suffix
from evallearn.games import Game
from evallearn.outputs.contents import holds
from evallearn.selfplay.series import sound_shards
from evallearn.storage import refuse_overwrite


def require_writable(
    game: Game, file: Path, inputs: Sequence[Path], *, force: bool, resumed: Path | None
) -> None:
    """Check that the games may be saved to `file`. `resumed` is the folder to resume from."""
    require_notation(game)
    if any(holds(source, file) for source in inputs):
        raise InputError(f"{file} is one of this command's inputs; save the games elsewhere")
    refuse_overwrite(file, force or resumed is not None)
    has_content = file.exists() and file.stat().st_size > 0
    if resumed is not None and has_content and not _is_saved_from(game, file, resumed):
        raise InputError(
            f"{file} does not hold the games of {resumed}, so {argument('resume', True)} will not "
            "replace it: move it, or save the games elsewhere"
        )


def _is_saved_from(game: Game, file: Path, folder: Path) -> bool:
    """Whether the file begins with the folder's first game, and has no other players' games."""
    stored = [batch for _, batch in sound_shards(folder)]
    if not stored:
        return False
    players = (record.tags.get("players", ()) for batch in stored for record in batch)
    names = {one_line(name).strip() for pair in players for name in pair}
    try:
        texts = GamesReader(TextFile(file), game, Reading()).texts()
        saved, first = read_game(game, next(texts)), next(iter(stored[0]))
        whole = (text for text in texts if text.terminator)  # a kill may have cut the last short
        has_others = any(names.isdisjoint(map(text.tag, game.side_names)) for text in whole)
    except (InputError, StopIteration):
        return False
    return not has_others and (saved.start, list(saved.moves)) == (first.start, first.moves)


@contextmanager
def game_saver(game: Game, file: Path | None) -> Iterator[Callable[[GameBatch], None]]:
    """A function that adds games to the file. It is not touched until the first of them."""
    with ExitStack() as stack:
        stream = None

        def save(games: GameBatch) -> None:
            nonlocal stream
            if file is not None:
                stream = stream or stack.enter_context(_open(file))
                stream.write("".join(game_text(game, record) for record in games).encode())
                if not _is_compressed(file):
                    stream.flush()

        try:
            yield save
        finally:
            stack.close()  # as if nothing went wrong: the games so far are worth keeping


def _is_compressed(file: Path) -> bool:
    return plain_suffix(file) != file.suffix.lower()


def _open(file: Path) -> Any:
    """A compressed file cannot be read until it is closed, so it appears only then."""
    file.parent.mkdir(parents=True, exist_ok=True)
    return output_stream(file) if _is_compressed(file) else file.open("wb")
