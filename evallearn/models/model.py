"""`Model`: features, their weights, and where they came from."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallearn.display import html_table
from evallearn.errors import InputError, unknown_name
from evallearn.features.evaluator import (
    SCALE,
    Evaluator,
    bind_evaluator,
    feature_offsets,
    score_boards,
)
from evallearn.features.feature import Feature
from evallearn.features.matrix import FeatureRows
from evallearn.features.registry import MAX_WEIGHTS, FeatureChoice, list_features, select_features
from evallearn.features.terms import MAX_WEIGHT, pack_weights
from evallearn.games import Game, Position, get_game
from evallearn.games.position import as_position
from evallearn.storage import PathLike

LINKS = ("logistic", "linear")
_LISTED_ENTRIES = 6  # a notebook shows a larger table by its range


def expected_result(scores: ArrayLike, link: str = "logistic") -> NDArray[np.float64]:
    """Scores as expected results from 0 to 1. Both links have the same slope at 0."""
    logits = np.asarray(scores, np.float64) / SCALE
    if link == "linear":
        return np.clip(0.5 + logits / 4, 0, 1)
    return 0.5 + 0.5 * np.tanh(logits / 2)


@dataclass(frozen=True, eq=False)
class Model:
    """An evaluation function. It is immutable, and may be shared between threads.

    `weights` has one row for each entry of each feature: its opening and its endgame weight.
    A game without phases uses the first alone.
    """

    game: Game
    features: tuple[Feature, ...]
    weights: NDArray[np.float64]
    link: str = "logistic"
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        offsets = feature_offsets(self.features)
        if offsets[-1] > MAX_WEIGHTS:
            raise InputError(f"a model has at most {MAX_WEIGHTS:,} entries, not {offsets[-1]:,}")
        weights = np.array(self.weights, np.float64)
        if weights.shape != (offsets[-1], 2):
            raise InputError(f"these features need {offsets[-1]} × 2 weights, not {weights.shape}")
        for row, column in np.argwhere(~(np.abs(weights) <= MAX_WEIGHT))[:1]:
            raise InputError(
                f"the weight {self.weight_names()[row]!r} is {weights[row, column]}; "
                f"it must be a number within ±{MAX_WEIGHT:,}"
            )
        for each in self.features:
            if each.game is not self.game:
                raise InputError(f"{each.name} is not a feature of {self.game.name}")
        if self.link not in LINKS:
            raise unknown_name("link", str(self.link), LINKS)
        weights.flags.writeable = False
        object.__setattr__(self, "weights", weights)

    @staticmethod
    def zeros(game: str | Game, features: FeatureChoice | None = None) -> "Model":
        """A model that knows nothing, with the default features unless others are chosen."""
        game = get_game(game)
        chosen = select_features(game, features)
        return Model(game, chosen, np.zeros((feature_offsets(chosen)[-1], 2)))

    @staticmethod
    def material(game: str | Game) -> "Model":
        """Textbook piece values; zero weights in a game that has none."""
        game = get_game(game)
        features = tuple(each for each in list_features(game) if each.textbook is not None)
        values = [value for each in features for value in each.textbook or ()]
        return Model(game, features, np.repeat(np.array(values, np.float64)[:, None], 2, axis=1))

    @staticmethod
    def load(path: PathLike, game: str | Game | None = None) -> "Model":
        """Read a model file, or a run folder's model. With `game`, another game's is refused."""
        from evallearn.models.file import read_model

        return read_model(Path(path), None if game is None else get_game(game))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, replacing any file of that name."""
        from evallearn.models.file import write_model

        write_model(self, Path(path))

    def weights_of(self, name: str) -> NDArray[np.float64]:
        """The rows of `weights` that belong to one feature."""
        for each, start in zip(self.features, feature_offsets(self.features), strict=False):
            if each.name == name:
                return self.weights[start : start + each.size]
        raise unknown_name("feature of this model", name, [each.name for each in self.features])

    @property
    def weight_count(self) -> int:
        """Two for each entry, or one in a game without phases."""
        return len(self.weights) * (2 if self.game.full_phase else 1)

    def weight_names(self) -> list[str]:
        """A name for each row of `weights`, such as "piece_square: knight f3"."""
        return [
            f"{each.name}: {label}" if each.axes else label
            for each in self.features
            for label in each.labels()
        ]

    def with_features(self, features: FeatureChoice) -> "Model":
        """A model of other features. Those that this one has keep their weights; the rest get 0."""
        chosen = select_features(self.game, features)
        parts = [
            self.weights_of(each.name) if each in self.features else np.zeros((each.size, 2))
            for each in chosen
        ]
        return replace(self, features=chosen, weights=np.concatenate(parts))

    @functools.cached_property
    def _packed_weights(self) -> NDArray[np.int64]:
        return pack_weights(self.weights)

    @functools.cached_property
    def fingerprint(self) -> str:
        """A short digest of all that decides its scores."""
        names = ",".join([self.game.name, *(each.name for each in self.features)])
        weights = self._packed_weights.astype("<i8").tobytes()
        return hashlib.sha256(names.encode() + weights).hexdigest()[:16]

    def bind(self) -> Evaluator:
        """The model for compiled code, in one thread of this process."""
        return bind_evaluator(self.game, self.features, self._packed_weights)

    def score_boards(self, boards: NDArray[np.uint8]) -> NDArray[np.int64]:
        """The score of each row of `Game.read_many`, exactly as the search computes it."""
        scores = np.zeros(len(boards), np.int64)
        score_boards(self.bind(), boards, self.game.board_type.itemsize, len(boards), scores)
        return scores

    def predict_rows(self, rows: FeatureRows) -> NDArray[np.float64]:
        """The expected result of each row of this model's features."""
        from scipy.sparse import csr_array

        matrix = csr_array((rows.values, rows.indices, rows.starts), (len(rows), rows.width))
        opening, endgame = (matrix @ self.weights).T
        return expected_result(endgame + rows.phases * (opening - endgame), self.link)

    def scores(self, positions: Sequence[Position | str]) -> NDArray[np.int64]:
        """Static scores for the first player, in points: about 100 to a pawn or a man."""
        texts = [x if isinstance(x, str) else str(as_position(self.game, x)) for x in positions]
        return self.score_boards(self.game.read_many(texts))

    def score(self, position: Position | str) -> int:
        """One position's static score for the first player."""
        return int(self.scores([position])[0])

    def _repr_html_(self) -> str:
        rows = []
        for each in self.features:
            weights = self.weights_of(each.name)[:, : 2 if self.game.full_phase else 1]
            shown = f"from {weights.min():.0f} to {weights.max():.0f}"
            if each.size <= _LISTED_ENTRIES:
                labels = each.labels() if each.axes else [""]
                pairs = (" / ".join(f"{weight:.0f}" for weight in pair) for pair in weights)
                shown = ", ".join(map(" ".join, zip(labels, pairs, strict=True))).strip()
            rows.append((each.name, f"{each.size:,}", shown))
        heading = "opening / endgame weights" if self.game.full_phase else "weights"
        return html_table(repr(self).strip("<>"), rows, ("feature", "entries", heading))

    def __repr__(self) -> str:
        counts = f"{len(self.features)} features, {len(self.weights):,} entries"
        return f"<{self.game.name} model: {counts}>"
