"""Weights tuned for someone's own engine: names and numbers, with no game behind them."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.form import Form
from evallearn.formats.weights import WeightTable
from evallearn.storage import PathLike, read_document, read_text, write_text

TUNED_VERSION = 1
DEFAULT_SCALE = 400.0

_ELEMENT = re.compile(r"(.+?)((?:\[\d{1,7}\])+)")
_PLACE = re.compile(r"\s*(-?)\s*([A-Za-z_]\w*(?:\[\d{1,7}\])*)\s*")
_LARGEST_TABLE = 1 << 23
_FORMAT = re.compile(r'"format"\s*:\s*"evallearn-weights"')


def holds_tuned_weights(path: PathLike) -> bool:
    """Whether `path` is a file of tuned weights, and not a model, a folder or anything else."""
    path = Path(path)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        is_json = b"{" in file.read(64)  # other files may be too large to read
    is_json = is_json and (path.suffix.lower() == ".json" or path.stat().st_size < _LARGEST_TABLE)
    return is_json and _FORMAT.search(read_text(path)) is not None


def table_of(name: str) -> tuple[str, tuple[int, ...]]:
    """`psqt[1][12]` is the element (1, 12) of the table `psqt`. A plain name has no indices.

    A column of tied elements counts as the first of them.
    """
    found = _ELEMENT.fullmatch(next(iter(tied_names(name))))
    return (found[1], tuple(map(int, found[2][1:-1].split("][")))) if found else (name, ())


def element_name(table: str, index: tuple[int, ...]) -> str:
    """The inverse of `table_of`."""
    return table + "".join(f"[{at}]" for at in index)


def tied_names(column: str) -> dict[str, int]:
    """The weights that a column stands for, with their signs: `a[1]=-a[7]` ties two."""
    parts = [_PLACE.fullmatch(part) for part in column.split("=")] if "=" in column else [None]
    return {x[2]: -1 if x[1] else 1 for x in parts if x} if all(parts) else {column: 1}


@dataclass(frozen=True, eq=False)
class TunedWeights:
    """Weights for someone's own engine, as `tune` finds them.

    Attributes:
        names: The names of the coefficients' columns.
        weights: A row for each name: its opening and endgame weight, or else just one.
        scale: The score that means odds of ten to one.
        provenance: How they were made.
        start: The weights that the fit began from, shaped like `weights`; or None.
    """

    names: list[str]
    weights: NDArray[np.float64]
    scale: float = DEFAULT_SCALE
    provenance: Mapping[str, Any] = field(default_factory=dict)
    start: NDArray[np.float64] | None = None

    @property
    def tapered(self) -> bool:
        """Whether each name has an opening and an endgame weight."""
        return Form.of(self.weights).tapered

    @property
    def weight_count(self) -> int:
        return self.weights.size

    def tables(self) -> list[WeightTable]:
        """Names such as `psqt[1][12]` gathered into tables. An element with no name is 0.

        Raises:
            InputError: A table's names differ in their number of indices, or it is too large.
        """
        elements: dict[str, dict[tuple[int, ...], NDArray[np.float64]]] = {}
        for column, weights in zip(self.names, self.weights, strict=True):
            for name, sign in (tied_names(column) if table_of(column)[1] else {column: 1}).items():
                table, indices = table_of(name)
                elements.setdefault(table, {})[indices] = sign * weights
        tables = []
        for table, rows in elements.items():
            if len(set(map(len, rows))) > 1:
                raise InputError(f"the names of {table!r} differ in their number of indices")
            shape = [max(axis) + 1 for axis in zip(*rows, strict=True)]
            if math.prod(shape) > _LARGEST_TABLE:
                raise InputError(f"the table {table!r} has more than {_LARGEST_TABLE:,} elements")
            values = np.zeros((*shape, self.weights.shape[1]))
            for indices, weights in rows.items():
                values[indices] = weights
            tables.append(WeightTable(table, values.reshape(math.prod(shape), -1), tuple(shape)))
        return tables

    def notes(self) -> list[str]:
        """How an engine makes a score from them, for the top of an exported file."""
        full = self.provenance.get("full_phase", 1)
        blend = f"(opening * phase + endgame * ({full} - phase)) / {full}"
        if self.provenance.get("endgame_scale"):
            blend = blend.replace("endgame *", "endgame * endgame_scale *")
        return [
            "Tuned by evallearn. Indices and view are those of the coefficients that were given.",
            f"score = sum(coefficient * {blend if self.tapered else 'weight'}) / UNIT.",
            f"A score of {self.scale:g} means odds of ten to one.",
        ]

    def save(self, path: PathLike) -> None:
        """Write the weights as JSON, one to a line, replacing any file of that name."""
        head = {"format": "evallearn-weights", "version": TUNED_VERSION, "scale": self.scale}
        head["provenance"] = dict(self.provenance)
        parts = [json.dumps(head, indent=1).removesuffix("\n}")]
        for key, table in {"weights": self.weights, "start": self.start}.items():
            if table is not None:
                values = (table if self.tapered else table[:, 0]).round(3) + 0.0
                lines = ",\n".join(
                    f"  {json.dumps(name)}: {json.dumps(value)}"
                    for name, value in zip(self.names, values.tolist(), strict=True)
                )
                parts.append(f' "{key}": {{\n{lines}\n }}')
        write_text(Path(path), ",\n".join(parts) + "\n}\n")

    @staticmethod
    def load(path: PathLike) -> "TunedWeights":
        """Read the file that `save` wrote.

        Raises:
            InputError: The file is damaged, or holds something else.
        """
        document = read_document(Path(path), "weights", TUNED_VERSION)
        try:
            named, scale = document["weights"], float(document.get("scale", DEFAULT_SCALE))
            weights, start = _numbers(list(named.values())), None
            if old := document.get("start"):  # a name that was added by hand had no start
                zero = [0, 0] if weights.shape[1] == 2 else 0
                start = _numbers([old.get(name, zero) for name in named]).reshape(weights.shape)
            if not 0 < scale < math.inf:
                raise ValueError
            provenance = dict(document.get("provenance", {}))
            return TunedWeights(list(named), weights, scale, provenance, start)
        except (KeyError, AttributeError, TypeError, ValueError, OverflowError):
            raise InputError(
                f'{path} is damaged: "weights" must give each name a number, or each a pair, '
                'and "scale" must be above 0'
            ) from None

    def __repr__(self) -> str:
        return f"<tuned weights: {len(self.names):,} names>"


def _numbers(values: list[Any]) -> NDArray[np.float64]:
    table = np.array(values, np.float64).reshape(len(values), -1)
    if table.shape[1] not in (1, 2) or not np.isfinite(table).all():
        raise ValueError
    return table
