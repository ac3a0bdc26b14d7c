"""Whose view a label takes, and the check of that against material."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import replay
from evallearn.errors import unknown_name
from evallearn.games import Game
from evallearn.models import Model

FIRST, SECOND, MOVER = "first", "second", "mover"

_SAMPLE = 512  # games of a batch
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


@dataclass(frozen=True)
class Contradiction:
    kind: str  # "results" or "scores"
    wrong_sides: tuple[int, ...]  # the labels are backward when these are to move
    share: float  # of those labels that favour the side with less material

    def better_view(self, view: str) -> str | None:
        """The view that would agree with material, given the one that was used."""
        wanted = [is_turned(view, side) != (side in self.wrong_sides) for side in range(2)]
        fitting = (
            x for x in (FIRST, SECOND, MOVER) if [is_turned(x, 0), is_turned(x, 1)] == wanted
        )
        return next(fitting, None)

    def describe(self, game: Game, view: str) -> str:
        when = f" with {game.side_names[self.wrong_sides[0]]} to move"
        text = (
            f"read as for {describe_view(game, view)}, {self.share:.0%} of the {self.kind}"
            f"{when if len(self.wrong_sides) == 1 else ''} favour the side with less material"
        )
        better = self.better_view(view)
        return f"{text}; they seem to be for {describe_view(game, better)}" if better else text


class MaterialCheck:
    """Counts how often labels favour the side that is ahead, for each side to move."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._counts = {kind: np.zeros((2, 2), np.int64) for kind in ("results", "scores")}

    def add(self, batch: GameBatch) -> None:
        """Take a sample of the batch. A game's result is judged by its last position."""
        if len(batch) > _SAMPLE:
            middle = (len(batch) - _SAMPLE) // 2
            batch = batch.section(middle, middle + _SAMPLE)
        if not len(batch):
            return
        replayed = replay(self._game, batch)
        material = Model.material(self._game).score_boards(replayed.boards)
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

    def contradictions(self) -> list[Contradiction]:
        found = []
        for kind, counts in self._counts.items():
            agreed, opposed = counts.T
            total, excess = agreed + opposed, opposed - agreed
            is_sure = (total >= _FEWEST) & (excess > _DEVIATIONS * np.sqrt(total))
            is_backward = opposed > 1.5 * agreed
            if (is_sure & is_backward).any():
                share = float(opposed[is_backward].sum() / total[is_backward].sum())
                found.append(
                    Contradiction(kind, tuple(np.flatnonzero(is_backward).tolist()), share)
                )
        return found
