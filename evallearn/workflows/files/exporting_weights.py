"""The part of `export` that writes models and tuned weights for other programs."""

import re
from dataclasses import dataclass
from pathlib import Path

from evallearn.errors import InputError, argument
from evallearn.formats.models import write_model_weights
from evallearn.formats.tuned import TunedWeights
from evallearn.formats.weights import WEIGHT_FORMATS, write_weights
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike, read_text

_WEIGHTS_FILE = re.compile(r'"format"\s*:\s*"evallearn-weights"')


@dataclass(frozen=True)
class WeightExport:
    """Where and how weights are to be written."""

    out: Path
    format: str
    unit: int = 1
    like: Path | None = None  # a source file whose names and shapes are kept
    tests: Path | None = None  # where test positions go
    force: bool = False


def find_weights(
    source: Model | TunedWeights | PathLike, format: str, game: str | Game | None
) -> Model | TunedWeights | None:
    """The weights that `source` is or names; None if it stands for games."""
    if isinstance(source, Model | TunedWeights):
        return source
    if is_model_name(source):
        return open_model(source, game)
    path = Path(source)
    if path.is_dir():
        means_the_runs_model = format in ("c", "rust") and RunFolder(path).model_file.is_file()
        return Model.load(path) if means_the_runs_model else None
    if path.suffix.lower() != ".json":
        return None
    return TunedWeights.load(path) if _WEIGHTS_FILE.search(read_text(path)) else Model.load(path)


def export_weights(weights: Model | TunedWeights, wanted: WeightExport) -> int:
    """Write the weights, and return how many there are."""
    out, format, unit = wanted.out, wanted.format, wanted.unit
    if format not in WEIGHT_FORMATS:
        raise InputError(f"a model goes out as {', '.join(WEIGHT_FORMATS)}, and not as {format}")
    if wanted.like or wanted.tests:
        raise InputError(f"{argument('like')} and {argument('tests')} are not supported")
    if isinstance(weights, Model):
        write_model_weights(weights, out, format, unit)
    else:
        write_weights(weights.tables(), out, format, notes=weights.notes(), unit=unit)
    return weights.weight_count
