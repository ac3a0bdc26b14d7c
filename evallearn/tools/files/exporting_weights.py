"""The part of `export` that writes models and tuned weights for other programs."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evallearn.display import one_line
from evallearn.errors import DataWarning, InputError, argument, require_range
from evallearn.features.form import WEIGHT_UNIT
from evallearn.formats.models import model_tables, write_model_weights
from evallearn.formats.port_checks import PortChecks
from evallearn.formats.source_files import SOURCE_SUFFIXES
from evallearn.formats.tuned import TunedWeights, holds_tuned_weights
from evallearn.formats.weights import MAX_UNIT, WEIGHT_FORMATS, WeightTable, write_weights
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike, atomic_path, refuse_overwrite, write_text
from evallearn.tools.files.exporting_sources import rewrite_sources

MODEL_FORMATS = ("evaluator", *WEIGHT_FORMATS)

_EVALUATOR_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
_NOTED_POSITIONS, _TEST_POSITIONS = 6, 200


@dataclass(frozen=True)
class WeightExport:
    """Where and how weights are to be written."""

    out: Path  # a folder, if there are several files `like`
    format: str
    unit: int
    like: tuple[Path, ...]  # source files whose names and shapes are kept
    first_square: str | None  # of their chess tables, in place of what the values suggest
    mirror: bool
    tests: Path | None  # where test positions go
    force: bool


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
        is_code = format in ("evaluator", "c", "rust")
        return Model.load(path) if is_code and RunFolder(path).model_file.is_file() else None
    if path.suffix.lower() != ".json":
        return None
    return TunedWeights.load(path) if holds_tuned_weights(path) else Model.load(path)


def export_weights(weights: Model | TunedWeights, wanted: WeightExport) -> tuple[int, list[str]]:
    """Write the weights. Return how many were written, and notes for the user."""
    out, format, unit = wanted.out, wanted.format, wanted.unit
    if format not in MODEL_FORMATS:
        raise InputError(f"a model goes out as {', '.join(MODEL_FORMATS)}, and not as {format}")
    require_range("the unit", unit, 1, MAX_UNIT)
    if wanted.first_square and not (wanted.like and isinstance(weights, Model)):
        raise InputError(f"{argument('first_square')} is for a model, with {argument('like')}")
    if format == "evaluator":
        return weights.weight_count, [_write_evaluator(weights, wanted)]
    tables, checks = model_tables(weights) if isinstance(weights, Model) else weights.tables(), None
    if wanted.tests:
        refuse_overwrite(wanted.tests, wanted.force)
    if isinstance(weights, Model) and (wanted.tests or not wanted.like):
        checks = PortChecks.of(weights, unit, _TEST_POSITIONS if wanted.tests else _NOTED_POSITIONS)
    elif wanted.tests:
        raise InputError(f"{argument('tests')} is for a model; tuned weights have no positions")

    count, notes = weights.weight_count, list[str]()
    if wanted.like:
        count, notes = _write_like(weights, wanted)
    elif isinstance(weights, TunedWeights):
        write_weights(tables, out, format, notes=weights.notes(), unit=unit)
    elif checks:
        write_model_weights(weights, out, format, unit, checks.notes(_NOTED_POSITIONS))
    if checks and wanted.tests:
        write_text(wanted.tests, checks.csv())
    if isinstance(weights, Model) or not wanted.like:  # an engine's own unit is no choice of ours
        _warn_of_lost_tables(tables, unit)
    return count, notes


def _write_evaluator(model: Model | TunedWeights, wanted: WeightExport) -> str:
    """Write the C file and its header, and return a note that names the header."""
    from evallearn.formats.evaluator.writer import evaluator_files

    if not isinstance(model, Model):
        raise InputError(
            "tuned weights have no features to make an evaluator of; write them back to their "
            f"source with {argument('like')}"
        )
    others = {"like": wanted.like, "tests": wanted.tests, "unit": wanted.unit != 1}
    for name, is_given in others.items():
        if is_given:
            raise InputError(f"{argument(name)} does not apply to an evaluator")
    if wanted.out.suffix.lower() not in _EVALUATOR_SUFFIXES:
        raise InputError(f"an evaluator's name ends in .c or .cpp, unlike {wanted.out}")
    header = wanted.out.with_suffix(".h")
    if not header.name.isprintable() or re.search(r'["\\]|\?\?', header.name):
        raise InputError(f"C cannot include a header named {header.name!r}; give a plainer name")
    refuse_overwrite(header, wanted.force)
    files = evaluator_files(model, header.name)
    with atomic_path(wanted.out) as partial:  # so that neither is replaced if one cannot be written
        partial.write_text(files.source, encoding="utf-8", newline="\n")
        write_text(header, files.header)
    return f"{header} says how to call it"


def _write_like(weights: Model | TunedWeights, wanted: WeightExport) -> tuple[int, list[str]]:
    """Copy the source files, with the new weights in place of the old."""
    is_folder = len(wanted.like) > 1
    outputs = {x: wanted.out / x.name if is_folder else wanted.out for x in wanted.like}
    if len(set(outputs.values())) < len(outputs):
        raise InputError(f"two of the files to copy into {wanted.out} have the same name")
    if is_folder and wanted.out.suffix.lower() in SOURCE_SUFFIXES:
        raise InputError(f"several files need a folder for their copies, and not {wanted.out}")
    for like, out in outputs.items():
        if wanted.format != (format := "rust" if like.suffix.lower() == ".rs" else "c"):
            raise InputError(f"a copy of {like} is in the format {format}, not {wanted.format}")
        refuse_overwrite(out, wanted.force)
    contents, count, notes = rewrite_sources(
        weights, wanted.like, wanted.unit, wanted.first_square, wanted.mirror
    )
    for like, content in contents.items():
        with atomic_path(outputs[like]) as partial:
            partial.write_bytes(content)
    return count, notes


def _warn_of_lost_tables(tables: Sequence[WeightTable], unit: int) -> None:
    """Some entries of any large table round to 0, but a whole feature should not."""
    for table in tables:
        largest = float(np.abs(table.values).max(initial=0))
        if largest * unit <= 0.5 < largest * WEIGHT_UNIT:
            enough = argument("unit", 2 ** (math.floor(math.log2(0.5 / largest)) + 1))
            problem = f"all of {one_line(table.name)}, at most {largest:.2g} in size, rounds to 0"
            warnings.warn(f"{problem}; {enough} would keep it", DataWarning, stacklevel=4)
