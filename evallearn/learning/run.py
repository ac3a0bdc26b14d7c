"""`Run`: what `learn` has left in a folder."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError
from evallearn.models import Model
from evallearn.run_folder import RunFolder
from evallearn.search.limit import Limit
from evallearn.storage import PathLike

_KINDS = {"settings": dict, "history": list, "piece_values": dict, "elo_by_generation": list}
_COUNTS = ("games", "positions", "rows", "play_seconds", "fit_seconds")
_ERRORS = ("train_mse", "holdout_mse")  # None for a generation that gave no rows
_VERDICT_COUNTS = ("elo", "wins", "draws", "losses")
_RATING_COUNTS = ("generation", "elo", "pairs")
_ENDS = ("elo_low", "elo_high")  # None where the interval is unbounded


class Run:
    """The folder of a finished or unfinished `learn`, as it was when it was opened.

    Attributes:
        path: The folder.
        settings: All that decided the run's result.
        history: The figures of each finished generation, oldest first.
        piece_values: What the final model thinks each piece is worth.
        verdict: The closing match, as `MatchResult.to_json` gives it; None until it is played.
        against_default: Likewise a quick match against the shipped model, if the game has one.
        elo_by_generation: How some generations fared against the final model. Each has the keys
            "generation", "elo", "elo_low", "elo_high" and "pairs".

    Raises:
        InputError: The folder holds no run, or a damaged one, or one from a later release.
    """

    def __init__(self, path: PathLike) -> None:
        self._folder = RunFolder(path)
        manifest = self._folder.manifest()
        self.path: Path = self._folder.path
        self.settings: dict[str, Any] = manifest.get("settings", {})
        self.history: list[dict[str, Any]] = manifest.get("generations", [])
        self.piece_values: dict[str, float] = manifest.get("piece_values", {})
        self.verdict: dict[str, Any] | None = manifest.get("verdict")
        self.against_default: dict[str, Any] | None = manifest.get("against_default")
        self.elo_by_generation: list[dict[str, Any]] = manifest.get("elo_by_generation", [])
        try:
            self._check()
        except (TypeError, ValueError) as cause:
            raise InputError(f"{self._folder.manifest_file} is damaged: {cause}") from None

    def _check(self) -> None:
        for name, kind in _KINDS.items():
            if not isinstance(getattr(self, name), kind):
                raise TypeError(f"its {name} is not a {kind.__name__}")
        _require_numbers("piece_values", self.piece_values, list(self.piece_values))
        for number, generation in enumerate(self.history):
            _require_numbers(f"generation {number}", generation, _COUNTS, _ERRORS)
            ridges = generation.get("ridges", {})
            _require_numbers(f"generation {number}", ridges, list(ridges))
        for rating in self.elo_by_generation:
            _require_numbers("elo_by_generation", rating, _RATING_COUNTS, _ENDS)
        for name, played in ("verdict", self.verdict), ("against_default", self.against_default):
            if played is not None:
                _require_numbers(name, played, _VERDICT_COUNTS, _ENDS)
                if not isinstance(played.get("sentence"), str) or "limit" not in played:
                    raise TypeError(f"{name} lacks its sentence or its limit")
                played.setdefault("limits", [played["limit"]])
                for limit in played["limits"]:
                    Limit(**limit)

    def model(self, generation: int | None = None) -> Model:
        """Read the latest model, or the one fitted after a generation. The first is 0."""
        if generation is None:
            return Model.load(self._folder.model_file)
        return Model.load(self._folder.generation_model_file(generation))

    def games(self, generation: int | None = None) -> Dataset:
        """Open all the games, or those of one generation. The first is 0."""
        return Dataset(self.path if generation is None else self._folder.generation(generation))

    def to_pandas(self) -> Any:
        """The history as a DataFrame, with a row for each generation. It needs pandas.

        A generation that has played the final model has "elo", "elo_low", "elo_high" and "pairs".
        """
        import pandas as pd

        ratings = {each["generation"]: each for each in self.elo_by_generation}
        rows = [{"generation": n, **x, **ratings.get(n, {})} for n, x in enumerate(self.history)]
        return pd.json_normalize(rows, sep="_")

    def __repr__(self) -> str:
        return f"<run {self.path}: {len(self.history)} generations>"


def _require_numbers(
    name: str, record: Any, required: Sequence[str], optional: Sequence[str] = ()
) -> None:
    """Each `optional` figure may be None, and is set to that if it is absent."""
    if not isinstance(record, dict):
        raise TypeError(f"{name} holds no figures")
    for key in (*required, *(x for x in optional if record.setdefault(x, None) is not None)):
        if not isinstance(record.get(key), int | float) or not math.isfinite(record[key]):
            raise TypeError(f"{name} has no number for {key!r}")
