"""Games in memory: one at a time, or many in flat arrays."""

import itertools
import json
import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.games import Game, get_game
from evallearn.viewer.page import game_of, in_frame, viewer_page

NO_SCORE = -(1 << 15)
GAME_TAG = "game"  # of a labelled position: the name of the game that it came from


def _chained(lists: Iterable[list[str]]) -> list[str]:
    whole: list[str] = []
    for each in lists:
        whole += each
    return whole


@dataclass(frozen=True)
class GameRecord:
    """One game. A labelled position is a game with no moves. Everything is the first player's."""

    start: str
    moves: Sequence[int] = ()
    result: float | None = None  # from 0 to 1
    scores: Sequence[int] = ()  # none, or one for each position, the last included; or NO_SCORE
    explored: Sequence[bool] = ()  # none, or for each move whether it was played at random
    ending: str = ""  # why the game stopped
    tags: Mapping[str, Any] = field(default_factory=dict)
    game_name: str = field(default="", compare=False, repr=False)  # if its source has said

    def move_texts(self, game: str | Game) -> list[str]:
        """Each move as the game writes it. It raises `InputError` for another game's record."""
        return get_game(game).position(self.start).line_text(self.moves)

    def _repr_html_(self) -> str | None:
        if not self.game_name:
            return None
        last = get_game(self.game_name).position(self.start).play_all(self.moves)
        shown = game_of(last, self.tags.get("players"), self.result)
        return in_frame(viewer_page(last.game, self.game_name, "replay", [shown]))


@dataclass(frozen=True)
class GameBatch:
    """Game `i` owns `moves[offsets[i]:offsets[i + 1]]`, and one score more than it has moves."""

    starts: list[str]
    offsets: NDArray[np.int64]
    moves: NDArray[np.uint32]
    explored: NDArray[np.bool_]
    scores: NDArray[np.int16]
    results: NDArray[np.float32]  # NaN where unknown
    endings: list[str]
    tags: list[str]  # JSON objects, or empty

    @staticmethod
    def of(records: Sequence[GameRecord]) -> "GameBatch":
        def joined(parts: list[Any], dtype: type) -> Any:
            return np.concatenate([np.zeros(0, dtype), *(np.asarray(x, dtype) for x in parts)])

        lengths = [len(record.moves) for record in records]
        games = list(zip(records, lengths, strict=True))
        batch = GameBatch(
            starts=[record.start for record in records],
            offsets=np.array([0, *itertools.accumulate(lengths)], np.int64),
            moves=joined([record.moves for record in records], np.uint32),
            explored=joined([x.explored if len(x.explored) else [0] * n for x, n in games], bool),
            scores=joined(
                [x.scores if len(x.scores) else [NO_SCORE] * (n + 1) for x, n in games], np.int16
            ),
            results=np.array([record.result for record in records], np.float32),
            endings=[record.ending for record in records],
            tags=[json.dumps(dict(record.tags)) if record.tags else "" for record in records],
        )
        batch.check_shape()
        return batch

    @staticmethod
    def concatenate(batches: Sequence["GameBatch"]) -> "GameBatch":
        parts = [GameBatch.of([]), *batches]
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        return GameBatch(
            starts=_chained(part.starts for part in parts),
            offsets=np.cumsum(lengths, dtype=np.int64),
            moves=np.concatenate([part.moves for part in parts]),
            explored=np.concatenate([part.explored for part in parts]),
            scores=np.concatenate([part.scores for part in parts]),
            results=np.concatenate([part.results for part in parts]),
            endings=_chained(part.endings for part in parts),
            tags=_chained(part.tags for part in parts),
        )

    def check_shape(self) -> None:
        """Raise ValueError unless the arrays fit together, as compiled code assumes."""
        counts = {len(self.offsets) - 1, len(self.results), len(self.endings), len(self.tags)}
        ordered = self.offsets[0] == 0 and (np.diff(self.offsets) >= 0).all()
        plies = {self.offsets[-1], len(self.explored), len(self.scores) - len(self)}
        if counts != {len(self)} or not ordered or plies != {len(self.moves)}:
            raise ValueError("the numbers of games, moves and scores do not agree")
        if ((self.results < 0) | (self.results > 1)).any():
            raise ValueError("a result is outside 0 to 1")

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def positions(self) -> int:
        """Each game has one more than it has moves."""
        return len(self.scores)

    @property
    def position_offsets(self) -> NDArray[np.int64]:
        """Where each game's scores start, and then their total."""
        return self.offsets + np.arange(len(self) + 1)

    def section(self, first: int, end: int) -> "GameBatch":
        low, high = self.offsets[first], self.offsets[end]
        return GameBatch(
            starts=self.starts[first:end],
            offsets=self.offsets[first : end + 1] - low,
            moves=self.moves[low:high],
            explored=self.explored[low:high],
            scores=self.scores[low + first : high + end],
            results=self.results[first:end],
            endings=self.endings[first:end],
            tags=self.tags[first:end],
        )

    def split(self, positions: int) -> Iterator["GameBatch"]:
        """Sections of whole games, each with about this many positions."""
        cuts = np.searchsorted(self.position_offsets, np.arange(0, self.positions, positions))
        for first, end in itertools.pairwise(np.unique([*cuts, len(self)]).tolist()):
            yield self.section(first, end)

    @property
    def _game_name(self) -> str:
        return ""

    def __getitem__(self, index: int) -> GameRecord:
        """One game. A negative index counts from the end."""
        number = range(len(self))[operator.index(index)]
        return next(self.section(number, number + 1).records(self._game_name))

    def __iter__(self) -> Iterator[GameRecord]:
        return self.records(self._game_name)

    def records(self, game_name: str) -> Iterator[GameRecord]:
        """Each game, knowing its name so that a notebook can replay it."""
        for index, (low, high) in enumerate(itertools.pairwise(self.offsets.tolist())):
            result = float(self.results[index])
            yield GameRecord(
                start=self.starts[index],
                moves=self.moves[low:high].tolist(),
                result=None if math.isnan(result) else result,
                scores=self.scores[low + index : high + index + 1].tolist(),
                explored=self.explored[low:high].tolist(),
                ending=self.endings[index],
                tags=json.loads(self.tags[index] or "{}"),
                game_name=game_name,
            )
