"""The part of `export` that writes models and tuned weights for other programs."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evallearn.display import one_line
from evallearn.errors import DataWarning, InputError, argument, require_range
from evallearn.features.form import WEIGHT_UNIT, Floats
from evallearn.formats.models import model_tables, write_model_weights
from evallearn.formats.port_checks import PortChecks
from evallearn.formats.source_weights import Place, SourceWeights
from evallearn.formats.tuned import TunedWeights, holds_tuned_weights
from evallearn.formats.weights import MAX_UNIT, WEIGHT_FORMATS, WeightTable, write_weights
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike, refuse_overwrite, write_text

_NOTED_POSITIONS, _TEST_POSITIONS = 6, 200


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
    return TunedWeights.load(path) if holds_tuned_weights(path) else Model.load(path)


def export_weights(weights: Model | TunedWeights, wanted: WeightExport) -> int:
    """Write the weights, and return how many were written."""
    out, format, unit = wanted.out, wanted.format, wanted.unit
    if format not in WEIGHT_FORMATS:
        raise InputError(f"a model goes out as {', '.join(WEIGHT_FORMATS)}, and not as {format}")
    require_range("the unit", unit, 1, MAX_UNIT)
    tables, checks = model_tables(weights) if isinstance(weights, Model) else weights.tables(), None
    if wanted.tests:
        refuse_overwrite(wanted.tests, wanted.force)
    if isinstance(weights, Model):
        checks = PortChecks.of(weights, unit, _TEST_POSITIONS if wanted.tests else _NOTED_POSITIONS)
    elif wanted.tests:
        raise InputError(f"{argument('tests')} is for a model; tuned weights have no positions")

    count = weights.weight_count
    if wanted.like:
        count = _write_like(_named_weights(weights, tables), wanted.like, wanted)
    elif isinstance(weights, TunedWeights):
        write_weights(tables, out, format, notes=weights.notes(), unit=unit)
    elif checks:
        write_model_weights(weights, out, format, unit, checks.notes(_NOTED_POSITIONS))
    if checks and wanted.tests:
        write_text(wanted.tests, checks.csv())
    if isinstance(weights, Model) or not wanted.like:  # an engine's own unit is no choice of ours
        _warn_of_lost_tables(tables, unit)
    return count


def _named_weights(weights: Model | TunedWeights, tables: list[WeightTable]) -> dict[str, Floats]:
    """Each entry under the name that source code has for it, such as `passer[2]`."""
    if isinstance(weights, TunedWeights):
        return dict(zip(weights.names, weights.weights, strict=True))
    return {
        table.name + "".join(f"[{at}]" for at in index): values
        for table in tables
        for index, values in zip(np.ndindex(table.shape), table.values, strict=True)
    }


def _write_like(weights: dict[str, Floats], like: Path, wanted: WeightExport) -> int:
    """Copy the source file, with the new weights in place of the old."""
    if wanted.format != (format := "rust" if like.suffix.lower() == ".rs" else "c"):
        raise InputError(f"a copy of {like} is in the format {format}, not {wanted.format}")
    source, homeless = SourceWeights(like), []
    placed: dict[Place, list[float]] = {}
    for name, values in weights.items():
        place = source.find(name, tapered=len(values) == 2)
        if place is None:
            homeless += [name] if values.any() else []
        elif len(place.values) < len(values) and np.ptp(values) * wanted.unit >= 0.5:
            raise InputError(
                f"{like} has one number for {name}, whose opening and endgame weights differ; "
                f"make it a pair, or tune again with that file as {argument('start')}"
            )
        elif place in placed:
            raise InputError(f"{like} has one place for {name} and for another weight")
        else:
            placed[place] = (values[: len(place.values)] * wanted.unit).tolist()
    if not placed:
        raise InputError(f"{like} declares none of the weights, such as {next(iter(weights), '')}")
    write_text(wanted.out, source.rewritten(placed))
    if homeless:
        names = one_line(", ".join(homeless[:5]))
        problem = f"{like} has no place for {len(homeless):,} weights, which were left out: {names}"
        warnings.warn(problem, DataWarning, stacklevel=4)
    return sum(map(len, placed.values()))


def _warn_of_lost_tables(tables: Sequence[WeightTable], unit: int) -> None:
    """Some entries of any large table round to 0, but a whole feature should not."""
    for table in tables:
        largest = float(np.abs(table.values).max(initial=0))
        if largest * unit <= 0.5 < largest * WEIGHT_UNIT:
            enough = argument("unit", 2 ** (math.floor(math.log2(0.5 / largest)) + 1))
            problem = f"all of {one_line(table.name)}, at most {largest:.2g} in size, rounds to 0"
            warnings.warn(f"{problem}; {enough} would keep it", DataWarning, stacklevel=4)
