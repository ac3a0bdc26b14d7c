"""`info`: what a dataset, a model, tuned weights or a run holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.formats.tuned import TunedWeights, holds_tuned_weights
from evallearn.games import Game
from evallearn.learning.run import Run
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model
from evallearn.models.piece_values import piece_values
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike


def info(path: PathLike, *, game: str | Game | None = None) -> dict[str, Any]:
    """A JSON-ready summary. Its "kind" is "dataset", "model", "weights" or "run".

    `path` may be a name such as `default`, which is chess's unless `game` is given.
    Of tuned weights, "values" gives each name's "old" and "new" weights.
    """
    if holds_tuned_weights(path):
        return _tuned_info(TunedWeights.load(path))
    if is_model_name(path) or Path(path).is_file():
        model = open_model(path, game) if is_model_name(path) else Model.load(path)
        return {
            "kind": "model",
            "game": model.game.name,
            "features": [each.name for each in model.features],
            "weights": model.weight_count,
            "piece_values": piece_values(model),
            "warnings": list(model.provenance.get("warnings", ())),
            "fingerprint": model.fingerprint,
            "provenance": dict(model.provenance),
        }
    dataset = Dataset(path)
    summary = {"game": dataset.game_name, **asdict(dataset.summary()), "settings": dataset.settings}
    if not RunFolder(path).exists():
        return {"kind": "dataset", **summary}
    run = Run(path)
    results = {
        "piece_values": run.piece_values or None,
        "verdict": run.verdict,
        "against_default": run.against_default,
        "elo_by_generation": run.elo_by_generation or None,
    }
    return {"kind": "run", **summary, "generations": len(run.history), **results}


def _tuned_info(tuned: TunedWeights) -> dict[str, Any]:
    old = [None] * len(tuned.names) if tuned.start is None else tuned.start.tolist()
    rows = zip(tuned.names, old, tuned.weights.tolist(), strict=True)
    return {
        "kind": "weights",
        "weights": tuned.weight_count,
        "scale": tuned.scale,
        "provenance": dict(tuned.provenance),
        "values": {name: {"old": before, "new": after} for name, before, after in rows},
    }
