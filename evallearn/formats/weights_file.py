"""The weights file: tables that were fitted with no game's rules, as JSON. See docs/files.md."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.errors import InputError
from evallearn.formats.weights import WeightTable
from evallearn.storage import PathLike, read_document, write_text

WEIGHTS_VERSION = 1


def save_weights(
    tables: Sequence[WeightTable],
    path: PathLike,
    *,
    notes: Sequence[str] = (),
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Replaces any file of that name. `notes` say how a score is made from the weights."""
    document = {
        "format": "evallearn-weights",
        "version": WEIGHTS_VERSION,
        "notes": list(notes),
        "provenance": dict(provenance or {}),
        "tables": [vars(table) | {"values": table.values.tolist()} for table in tables],
    }
    write_text(Path(path), json.dumps(document, allow_nan=False) + "\n")


def read_weights(path: PathLike) -> tuple[list[WeightTable], list[str]]:
    """The tables and the notes."""
    document = read_document(Path(path), "weights", WEIGHTS_VERSION)
    try:
        return [_table(entry) for entry in document["tables"]], list(map(str, document["notes"]))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _table(entry: dict[str, Any]) -> WeightTable:
    values = np.array(entry["values"], np.float64)
    axes = tuple(x if isinstance(x, int) else tuple(map(str, x)) for x in entry["axes"])
    table = WeightTable(str(entry["name"]), values, axes, str(entry["description"]))
    entries = math.prod(table.shape)
    if values.shape not in ((entries,), (entries, 1), (entries, 2)) or min((*table.shape, 1)) < 1:
        raise ValueError(f"the weights of {table.name} do not match its axes")
    return table
