"""Where a match or a tournament keeps its games."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.errors import InputError, argument
from evallearn.games import Game
from evallearn.matches.saved_games import game_saver, require_writable
from evallearn.outputs.folder import output_folder
from evallearn.players import Player, PlayerLike
from evallearn.players.specs import player_files
from evallearn.selfplay.openings import OpeningSource, describe_openings, opening_files
from evallearn.storage import PathLike


@dataclass(frozen=True)
class Outputs:
    """A dataset folder to resume from, and a file of games. Either may be absent."""

    game: Game
    openings: OpeningSource | None
    out: PathLike | None
    save_games: PathLike | None
    force: bool
    resume: bool

    @property
    def folder(self) -> Path | None:
        return None if self.out is None else Path(self.out)

    @property
    def keeps_games(self) -> bool:
        return self.out is not None or self.save_games is not None

    def check(self, given: Sequence[PlayerLike], players: Sequence[Player]) -> list[Path]:
        """Refuse, before long work, what cannot be written. Returns the files that are read."""
        if self.resume and self.out is None:
            raise InputError(
                f"{argument('resume')} needs {argument('out')}, the folder of the games"
            )
        inputs = opening_files(self.game, self.openings)
        for each in zip(given, players, strict=True):
            inputs += player_files(self.game, *each)
        if self.save_games is not None:
            file, resumed = Path(self.save_games), self.folder if self.resume else None
            require_writable(self.game, file, inputs, force=self.force, resumed=resumed)
        return inputs

    @contextmanager
    def opened(
        self, settings: Mapping[str, Any], inputs: Sequence[Path]
    ) -> Iterator[Callable[[GameBatch], None]]:
        """Claim the folder, and yield the function that adds games to the file."""
        with ExitStack() as stack:
            if self.folder is not None:
                stored = {**settings, "openings": describe_openings(self.game, self.openings)}
                claim = output_folder(
                    self.folder, "dataset", stored, force=self.force, resume=self.resume,
                    inputs=inputs,
                )  # fmt: skip
                stack.enter_context(claim)
            file = None if self.save_games is None else Path(self.save_games)
            yield stack.enter_context(game_saver(self.game, file))
