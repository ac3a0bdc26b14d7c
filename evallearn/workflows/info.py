"""`info`: what a dataset, a model or a run holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.datasets.dataset import RUN_VERSION
from evallearn.features import Model
from evallearn.features.model_file import model_by_name
from evallearn.games import Game
from evallearn.storage import PathLike, read_document


def info(path: PathLike, *, game: str | Game | None = None) -> dict[str, Any]:
    """A JSON-ready summary. Its "kind" is "dataset", "model" or "run".

    `path` may be a name such as `default`, which is chess's unless `game` is given.
    """
    path, named = Path(path), model_by_name(path, game)
    if named or path.is_file():
        model = named or Model.load(path)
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
    if not (path / "run.json").is_file():
        return {"kind": "dataset", **summary}
    manifest = read_document(path / "run.json", "run", RUN_VERSION)
    results = {key: manifest.get(key) for key in ("piece_values", "verdict")}
    return {
        "kind": "run",
        **summary,
        "generations": len(manifest.get("generations", [])),
        **results,
    }
