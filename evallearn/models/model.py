"""`Model`: features, their weights, and where they came from."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.display import html_table
from evallearn.errors import InputError, unknown_name
from evallearn.features.declaration import feature_offsets
from evallearn.features.form import (
    LINKS,
    MAX_WEIGHT,
    Floats,
    Form,
    as_pairs,
    expected_result,
    pack_weights,
)
from evallearn.features.registry import (
    MAX_WEIGHTS,
    Feature,
    FeatureChoice,
    list_features,
    select_features,
)
from evallearn.features.rows import FeatureRows
from evallearn.games import Game, Position, get_game
from evallearn.games.position_text import as_position
from evallearn.models.evaluator import Evaluator, bind_evaluator, score_boards
from evallearn.models.file import check_probes, model_document, read_weights, rounded, write_model
from evallearn.storage import PathLike

_LISTED_ENTRIES = 6  # a notebook shows a larger table by its range


@dataclass(frozen=True, eq=False)
class Model:
    """An evaluation function. It is immutable, and may be shared between threads.

    Attributes:
        game: The game that it evaluates.
        features: What it looks at.
        weights: A row for each entry of each feature: its opening and its endgame weight, in
            points. A game without phases uses the first alone.
        link: How a score becomes an expected result: "logistic" or "linear".
        provenance: How it was made.

    Raises:
        InputError: The weights do not suit the features, or one is not within ±100,000.
    """

    game: Game
    features: tuple[Feature, ...]
    weights: Floats
    link: str = "logistic"
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        offsets = feature_offsets(self.features)
        if offsets[-1] > MAX_WEIGHTS:
            raise InputError(f"a model has at most {MAX_WEIGHTS:,} entries, not {offsets[-1]:,}")
        weights = np.array(self.weights, np.float64)
        if weights.shape != (offsets[-1], 2):
            raise InputError(f"these features need {offsets[-1]} × 2 weights, not {weights.shape}")
        if len(wild := np.argwhere(~(np.abs(weights) <= MAX_WEIGHT))):
            row, column = wild[0]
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
        return Model(game, features, as_pairs(values, len(values)))

    @staticmethod
    def from_weights(game: str | Game, weights: Mapping[Any, Any]) -> "Model":
        """Weights of your own choice, in points, by feature: `{"men": 100, "kings": 150}`.

        A table takes a weight for each entry, or a mapping from some entries' names. Any weight
        may be a pair instead, for the opening and the endgame.

        Raises:
            InputError: A name is unknown, or a feature is given too few weights or too many.
        """
        game, features, tables = get_game(game), [], [np.zeros((0, 2))]
        for name, given in weights.items():
            each, *others = select_features(game, name)
            if others or each in features:
                raise InputError(f"name each feature by itself, and once: not {name!r}")
            features.append(each)
            tables.append(_chosen_table(each, given))
        return Model(game, tuple(features), np.concatenate(tables))

    @staticmethod
    def load(path: PathLike, game: str | Game | None = None) -> "Model":
        """Read a model file, or a run folder's model. It never runs code that the file names.

        Raises:
            InputError: The file is damaged, needs a plugin that is not loaded, or is not of `game`.
        """
        wanted = None if game is None else get_game(game)
        with model_document(Path(path)) as document:
            provenance = dict(document.get("provenance", {}))
            model = Model(*read_weights(document, wanted), document["link"], provenance)
            check_probes(document.get("probes", {}), model.scores)
        return model

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, replacing any file of that name."""
        stored, facts = as_stored(self), {"link": self.link, "provenance": dict(self.provenance)}
        tables = {each: stored.weights_of(each.name) for each in self.features}
        write_model(Path(path), self.game, tables, facts, stored.scores)

    def weights_of(self, name: str) -> Floats:
        """The rows of `weights` that belong to one feature."""
        for each, start in zip(self.features, feature_offsets(self.features), strict=False):
            if each.name == name:
                return self.weights[start : start + each.size]
        raise unknown_name("feature of this model", name, [each.name for each in self.features])

    @property
    def form(self) -> Form:
        """How its terms become a score."""
        return Form(self.game.full_phase > 0)

    @property
    def weight_count(self) -> int:
        """Two for each entry, or one in a game without phases."""
        return self.form.used(self.weights).size

    def column_names(self) -> list[str]:
        """A name for each weight in use, such as "piece_square: knight f3 (opening)"."""
        return self.form.column_names(self.weight_names())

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

    def bind(self, fused: bool = True) -> Evaluator:
        """The model for compiled code, in one thread of this process.

        A `fused` one takes longer to compile, and is faster in a search.
        """
        return bind_evaluator(self.game, self.features, self._packed_weights, fused)

    def score_boards(self, boards: NDArray[np.uint8]) -> NDArray[np.int64]:
        """The score of each row of `Game.read_many`, exactly as the search computes it."""
        scores = np.zeros(len(boards), np.int64)
        evaluator = self.bind(fused=False)
        score_boards(evaluator, boards, self.game.board_type.itemsize, len(boards), scores)
        return scores

    def predict_rows(self, rows: FeatureRows) -> Floats:
        """The expected result of each row of this model's features."""
        return expected_result(rows.scores(self.weights), self.link)

    def scores(self, positions: Sequence[Position | str]) -> NDArray[np.int64]:
        """Static scores for the first player, in points: about 100 to a pawn or a man.

        Raises:
            InputError: A position cannot be read, or is another game's.
        """
        texts = [x if isinstance(x, str) else str(as_position(self.game, x)) for x in positions]
        return self.score_boards(self.game.read_many(texts))

    def score(self, position: Position | str) -> int:
        """One position's static score for the first player."""
        return int(self.scores([position])[0])

    def _repr_html_(self) -> str:
        rows = []
        for each in self.features:
            weights = self.form.used(self.weights_of(each.name))
            shown = f"from {weights.min():.0f} to {weights.max():.0f}"
            if each.size <= _LISTED_ENTRIES:
                labels = each.labels() if each.axes else [""]
                pairs = (" / ".join(f"{weight:.0f}" for weight in pair) for pair in weights)
                shown = ", ".join(map(" ".join, zip(labels, pairs, strict=True))).strip()
            rows.append((each.name, f"{each.size:,}", shown))
        heading = f"{' / '.join(self.form.columns)} weights" if self.form.tapered else "weights"
        return html_table(repr(self).strip("<>"), rows, ("feature", "entries", heading))

    def __repr__(self) -> str:
        counts = f"{len(self.features)} features, {len(self.weights):,} entries"
        return f"<{self.game.name} model: {counts}>"


def _chosen_pairs(name: str, given: Any, entries: int) -> Floats:
    try:
        numbers = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the weights of {name} must be all numbers, or all pairs") from None
    if numbers.size != entries and (numbers.size, numbers.shape[-1:]) != (2 * entries, (2,)):
        raise InputError(f"{name} takes {entries:,} weights or pairs, not {numbers.size:,} numbers")
    return as_pairs(numbers, entries)


def _chosen_table(feature: Feature, given: Any) -> Floats:
    if not isinstance(given, Mapping):
        return _chosen_pairs(feature.name, given, feature.size)
    table, labels = np.zeros((feature.size, 2)), feature.labels()
    for label, weight in given.items():
        if str(label) not in labels:
            raise unknown_name(f"weight of {feature.name}", str(label), labels[:100])
        table[labels.index(str(label))] = _chosen_pairs(f"{feature.name}: {label}", weight, 1)
    return table


def as_stored(model: Model) -> Model:
    """The model with its weights rounded as its file rounds them."""
    tables = (rounded(model.weights_of(each.name)) for each in model.features)
    return replace(model, weights=np.concatenate([np.zeros((0, 2)), *tables]))
