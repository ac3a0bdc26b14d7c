"""Whose view a label takes, and the check of that against material."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.errors import unknown_name
from evallearn.games import Game
from evallearn.models import Model

FIRST, SECOND, MOVER = "first", "second", "mover"

_SAMPLE = 512  # games of a batch
_ALL_BATCHES = 8  # are sampled at first, and after them one in so many
_SCORE_STRIDE = 15  # plies; odd, so that both sides are seen to move
_LEAD = 50  # points of material that count as being ahead
_FEWEST = 10  # labels, before any verdict
_DEVIATIONS = 3


def parse_view(game: Game, name: str | None) -> str | None:
    """FIRST, SECOND or MOVER, from one of those, a side's name or "stm"."""
    sides = dict(zip(map(str.lower, game.side_names), (FIRST, SECOND), strict=True))
    views = sides | {FIRST: FIRST, SECOND: SECOND, MOVER: MOVER, "stm": MOVER}
    if name is not None and name.lower() not in views:
        raise unknown_name("view", name, views)
    return None if name is None else views[name.lower()]


def describe_view(game: Game, view: str) -> str:
    return "the side to move" if view == MOVER else game.side_names[view == SECOND]


def is_turned(view: str, side: int) -> bool:
    """Whether a label in this view is the second player's, when `side` is to move."""
    return view == SECOND or (view == MOVER and side == 1)


def _describe_backward(game: Game, kind: str, view: str, backward: list[bool], share: float) -> str:
    """`backward` says, for each side to move, whether the labels then contradict material."""
    when = "" if all(backward) else f" with {game.side_names[backward.index(True)]} to move"
    text = f"read as for {describe_view(game, view)}, {share:.0%} of the {kind}{when}"
    text += " favour the side with less material"
    for better in (FIRST, SECOND, MOVER):
        if [is_turned(better, side) != is_turned(view, side) for side in range(2)] == backward:
            return f"{text}; they seem to be for {describe_view(game, better)}"
    return text


class MaterialCheck:
    """Counts how often labels favour the side that is ahead, for each side to move."""

    def __init__(self, game: Game) -> None:
        self._game, self._material, self._batches = game, Model.material(game), 0
        self._counts = {kind: np.zeros((2, 2), np.int64) for kind in ("results", "scores")}

    def add(self, batch: GameBatch) -> None:
        """Take a sample of the batch. A game's result is judged by its last position."""
        self._batches += 1
        if self._batches > _ALL_BATCHES and self._batches % _ALL_BATCHES:
            return
        if len(batch) > _SAMPLE:
            middle = (len(batch) - _SAMPLE) // 2
            batch = batch.section(middle, middle + _SAMPLE)
        if not len(batch):
            return
        batch = next(batch.split(REPLAY_POSITIONS))
        replayed = replay(self._game, batch)
        material = self._material.score_boards(replayed.boards)
        leads, sides = np.sign(material) * (abs(material) >= _LEAD), replayed.header("side")
        last = batch.position_offsets[1:] - 1
        self._count("results", np.nan_to_num(batch.results - 0.5) * leads[last], sides[last])
        some = slice(None, None, _SCORE_STRIDE if len(batch.moves) else 1)
        scores = np.where(batch.scores == NO_SCORE, 0, batch.scores)
        self._count("scores", (scores * leads)[some], sides[some])

    def _count(self, kind: str, agreement: NDArray[np.float64], sides: NDArray[np.int64]) -> None:
        for side in range(2):
            seen = agreement[sides == side]
            self._counts[kind][side] += (seen > 0).sum(), (seen < 0).sum()

    def tally(self, kind: str) -> tuple[int, int]:
        """How many "results" or "scores" favour the side that is ahead, and how many the other."""
        agreed, opposed = self._counts[kind].sum(axis=0).tolist()
        return agreed, opposed

    def contradictions(self, views: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Each kind of label that is backward when read in its view, with the evidence."""
        for kind, counts in self._counts.items():
            agreed, opposed = counts.T
            total, excess = agreed + opposed, opposed - agreed
            is_sure = (total >= _FEWEST) & (excess > _DEVIATIONS * np.sqrt(total))
            is_backward = opposed > 1.5 * agreed
            if (is_sure & is_backward).any():
                share = float(opposed[is_backward].sum() / total[is_backward].sum())
                backward = is_backward.tolist()
                yield kind, _describe_backward(self._game, kind, views[kind], backward, share)
