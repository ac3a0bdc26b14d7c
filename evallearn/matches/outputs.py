"""Where a match or a tournament keeps its games."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.errors import InputError, argument
from evallearn.execution import Execution
from evallearn.formats.notation import require_notation
from evallearn.games import Game
from evallearn.matches.saved_games import game_saver, is_continued, record_games_file
from evallearn.outputs.folder import folder_to_resume, output_folder
from evallearn.players import Player
from evallearn.selfplay.openings import OpeningSource, describe_openings
from evallearn.storage import PathLike, refuse_overwrite


@dataclass(frozen=True)
class Outputs:
    """A dataset folder to resume from, and a file of games. Either may be absent.

    Raises:
        InputError: The file cannot be written, or there is no folder to resume from.
    """

    game: Game
    openings: OpeningSource | None
    out: PathLike | None
    save_games: PathLike | None
    execution: Execution

    def __post_init__(self) -> None:
        if self.execution.resume and self.out is None:
            raise InputError(
                f"{argument('resume')} needs {argument('out')}, the folder of the games"
            )
        if self.save_games is not None:
            require_notation(self.game)
            refuse_overwrite(Path(self.save_games), self.execution.force or self.execution.resume)

    @property
    def keeps_games(self) -> bool:
        return self.out is not None or self.save_games is not None

    @contextmanager
    def opened(
        self, settings: Mapping[str, Any], players: Sequence[Player]
    ) -> Iterator[tuple[Path | None, Callable[[GameBatch], None]]]:
        """Yield the folder to store games in, and the function that adds games to the file."""
        file = None if self.save_games is None else Path(self.save_games)
        continues, folder = False, None
        with ExitStack() as stack:
            if self.out is not None:
                if file and self.execution.resume:
                    resumed = folder_to_resume(Path(self.out), "dataset")
                    continues = is_continued(self.game, file, resumed, players)
                stored = {**settings, "openings": describe_openings(self.game, self.openings)}
                claim = output_folder(Path(self.out), "dataset", stored, self.execution)
                claimed = stack.enter_context(claim)
                folder = claimed.path
                if file:
                    record_games_file(claimed, file, continues)
            yield folder, stack.enter_context(game_saver(self.game, file, continues))
