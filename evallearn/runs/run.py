"""`Run`: what `learn` has left in a folder."""

from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError
from evallearn.models import Model
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike

_COUNTS = ("games", "positions", "rows", "play_seconds", "fit_seconds")
_ERRORS = ("train_mse", "holdout_mse")  # None for a generation that gave no rows
_VERDICT_KEYS = ("sentence", "elo", "elo_low", "elo_high", "wins", "draws", "losses", "limit")


class Run:
    """The folder of a finished or unfinished `learn`, as it was when it was opened.

    Attributes:
        path: The folder.
        settings: All that decided the run's result.
        history: The figures of each finished generation, oldest first.
        piece_values: What the final model thinks each piece is worth.
        verdict: The closing match, as `MatchResult.to_json` gives it; None until it is played.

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
        try:
            self._check()
        except (KeyError, TypeError, AttributeError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{self._folder.manifest_file} is damaged: {cause}") from None

    def _check(self) -> None:
        numbers = list(self.piece_values.values())
        for generation in self.history:
            numbers += [generation[key] for key in _COUNTS]
            numbers += [generation.get(key) or 0 for key in _ERRORS]
        if not all(isinstance(number, int | float) for number in numbers):
            raise TypeError("a figure is not a number")
        if self.verdict and (absent := [x for x in _VERDICT_KEYS if x not in self.verdict]):
            raise KeyError(absent[0])

    def model(self, generation: int | None = None) -> Model:
        """Read the latest model, or the one fitted after a generation. The first is 0."""
        if generation is None:
            return Model.load(self._folder.model_file)
        return Model.load(self._folder.generation_model_file(generation))

    def games(self, generation: int | None = None) -> Dataset:
        """Open all the games, or those of one generation. The first is 0."""
        return Dataset(self.path if generation is None else self._folder.generation(generation))

    def __repr__(self) -> str:
        return f"<run {self.path}: {len(self.history)} generations>"
