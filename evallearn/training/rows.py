"""Turning games into labelled rows, a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch
from evallearn.datasets.digest import game_hashes
from evallearn.datasets.replay import OVER, replay
from evallearn.errors import require_range
from evallearn.features import Feature
from evallearn.features.matrix import extract_rows
from evallearn.fitting.blocks import Block
from evallearn.games import Game
from evallearn.models import Model
from evallearn.native.bits import signed
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.training.health import Health
from evallearn.training.labels import Labelling

_SPREAD = signed(0x9E3779B97F4A7C15)


def held_out(games: NDArray[np.int64], share: float, seed: int) -> NDArray[np.bool_]:
    """Whether each game, given by its number or its hash, is among the share that is held out."""
    hashes = ((games ^ combine(seed, 0)) * _SPREAD).view(np.uint64)
    mixed = (hashes ^ hashes >> np.uint64(32)).view(np.int64) * _SPREAD
    return mixed.view(np.uint64) / 2.0**64 < share


@dataclass(frozen=True)
class RowMaker:
    """Which positions become rows, how they are labelled, and which games are held out."""

    game: Game
    features: Sequence[Feature]
    labelling: Labelling
    quiet_only: bool = True
    holdout: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        require_range("holdout", self.holdout, 0, 0.95)

    def blocks(
        self, batch: GameBatch, stop: StopFlag, health: Health | None = None
    ) -> tuple[Block, Block]:
        """The batch's training rows and its holdout rows. Threads may call this side by side."""
        replayed = replay(self.game, batch)
        lengths = np.diff(batch.position_offsets)
        games = np.repeat(np.arange(len(batch), dtype=np.int32), lengths)
        if self.quiet_only:
            usable = replayed.quiet(batch, any(each.needs_forcing_rows for each in self.features))
        else:
            usable = (replayed.flags & OVER == 0) | (lengths[games] == 1)
        chosen = np.flatnonzero(usable)
        labels = self.labelling.labels(self.game, batch, replayed.boards, chosen, stop)
        chosen, labels = chosen[np.isfinite(labels)], labels[np.isfinite(labels)]
        if health is not None:
            material = Model.material(self.game).score_boards(replayed.boards)[chosen]
            health.add(batch, replayed, chosen, labels, material)

        def block(wanted: NDArray[np.bool_]) -> Block:
            rows = extract_rows(self.game, self.features, replayed.boards, chosen[wanted])
            return Block(rows, labels[wanted].astype(np.float32), games[chosen[wanted]])

        if not self.holdout:
            kept_out = np.zeros(len(chosen), bool)
        else:  # by each game's content, so that copies of a game fall on the same side
            kept_out = held_out(game_hashes(batch), self.holdout, self.seed)[games[chosen]]
        return block(~kept_out), block(kept_out)
