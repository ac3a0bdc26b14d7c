"""Games as pandas tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evallearn.datasets.batch import GameBatch, GameRecord
from evallearn.games import Game

_COLUMNS = ("first", "second", "result", "ending", "plies", "start", "moves")


def games_frame(game: Game, records: Iterable[GameRecord]) -> Any:
    import pandas as pd

    def row(record: GameRecord) -> tuple[Any, ...]:
        players, moves = record.tags.get("players", (None, None)), record.move_texts(game)
        return *players, record.result, record.ending, len(moves), record.start, " ".join(moves)

    return pd.DataFrame(map(row, records), columns=_COLUMNS).astype({"result": float})


@dataclass(frozen=True)
class PlayedGames(GameBatch):
    """The games of a match. Iterating or indexing gives each as a `GameRecord`."""

    game: Game

    @staticmethod
    def joined(game: Game, batches: Sequence[GameBatch]) -> "PlayedGames":
        """The games of all the batches, in order."""
        return PlayedGames(**vars(GameBatch.concatenate(batches)), game=game)

    @property
    def _game_name(self) -> str:
        return self.game.name

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each game, and its moves as text. It needs pandas."""
        return games_frame(self.game, self)
