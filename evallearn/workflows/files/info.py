"""`info`: what a dataset, a model or a run holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model
from evallearn.run_folder import RunFolder
from evallearn.runs.run import Run
from evallearn.storage import PathLike


def info(path: PathLike, *, game: str | Game | None = None) -> dict[str, Any]:
    """A JSON-ready summary. Its "kind" is "dataset", "model" or "run".

    `path` may be a name such as `default`, which is chess's unless `game` is given.
    """
    if is_model_name(path) or Path(path).is_file():
        model = open_model(path, game) if is_model_name(path) else Model.load(path)
        return {
            "kind": "model",
            "game": model.game.name,
            "features": [each.name for each in model.features],
            "weights": model.weight_count,
            "fingerprint": model.fingerprint,
            "provenance": dict(model.provenance),
        }
    dataset = Dataset(path)
    summary = {"game": dataset.game_name, **asdict(dataset.summary()), "settings": dataset.settings}
    if not RunFolder(path).exists():
        return {"kind": "dataset", **summary}
    run = Run(path)
    results = {"piece_values": run.piece_values or None, "verdict": run.verdict}
    return {"kind": "run", **summary, "generations": len(run.history), **results}
