"""Choosing games by their players' ratings."""

import json
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch
from evallearn.errors import InputError
from evallearn.formats.values import read_number
from evallearn.games import Game


@dataclass(frozen=True)
class RatingRange:
    """Both players must be within it. With any bound, a game that lacks a rating is left out."""

    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if not self._bounds[0] <= self._bounds[1]:
            raise InputError(f"no rating is from {self._bounds[0]:g} to {self._bounds[1]:g}")

    @property
    def _bounds(self) -> tuple[float, float]:
        return (
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
        )

    def admits(self, game: Game, batch: GameBatch) -> NDArray[np.bool_]:
        """Whether each game of the batch is to be used."""
        if self.low is None and self.high is None:
            return np.ones(len(batch), bool)
        ratings = np.array([_ratings(game, tags) for tags in batch.tags]).reshape(-1, 2)
        low, high = self._bounds
        return np.asarray(((ratings >= low) & (ratings <= high)).all(axis=1))


def _ratings(game: Game, tags: str) -> list[float]:
    """From the tags WhiteElo and BlackElo, or PDN's WhiteRating and BlackRating; or else NaN."""
    headers = json.loads(tags or "{}").get("headers", {})
    texts = {name.lower(): str(text).strip() for name, text in headers.items()}
    stated = (
        texts.get(f"{side}elo") or texts.get(f"{side}rating", "")
        for side in map(str.lower, game.side_names)
    )
    return [read_number(text.rstrip("?")) or math.nan for text in stated]  # ? marks a provisional
