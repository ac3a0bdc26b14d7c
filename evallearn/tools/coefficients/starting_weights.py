"""An engine's present weights, from tuned weights or from its source, for the columns at hand."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.form import Floats, as_pairs
from evallearn.formats.source_files import is_source_file
from evallearn.formats.source_weights import SourceWeights
from evallearn.formats.tuned import TunedWeights, tied_names
from evallearn.storage import PathLike
from evallearn.tools.coefficients.matrix import OFFSET

Start = TunedWeights | PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class StartingWeights:
    """A pair of weights for each column.

    Attributes:
        pairs: 0 for a column that is lacking.
        single: Whether the source has one number for both phases.
        lacking_note: A sentence that names the columns which the source lacks, if there are any.
    """

    pairs: Floats
    single: NDArray[np.bool_]
    lacking_note: str

    @staticmethod
    def read(given: Start, names: list[str], tapered: bool) -> "StartingWeights":
        """Read tuned weights, or any number of source files and files of tuned weights."""
        wanted = [name for name in names if name != OFFSET]
        several = [given] if isinstance(given, TunedWeights | str | os.PathLike) else list(given)
        paths = [Path(each) for each in several if not isinstance(each, TunedWeights)]
        code, title = list(filter(is_source_file, paths)), " + ".join(map(str, several))
        known = _from_source(SourceWeights(*code), wanted, tapered) if code else {}
        single = np.array([tapered and len(known.get(name, ())) == 1 for name in names])
        for each in several:
            if isinstance(each, TunedWeights) or Path(each) not in code:
                tuned = each if isinstance(each, TunedWeights) else TunedWeights.load(each)
                if twice := known.keys() & {*tuned.names} & {*wanted}:
                    raise InputError(f"{title}: two of them give {min(twice)[:60]!r} a weight")
                known |= zip(tuned.names, as_pairs(tuned.weights, len(tuned.names)), strict=True)
        if known.keys().isdisjoint(wanted):
            raise InputError(f"{title} names none of the columns")
        note = ""
        if code and (lacking := [name for name in wanted if name not in known]):
            shown = ", ".join(name[:60] for name in lacking[:5])
            note = f"{title} lacks {len(lacking):,} columns, which start at 0: {shown}"
        pairs = np.array([known.get(name, np.zeros(1))[[0, -1]] for name in names], np.float64)
        return StartingWeights(pairs, single, note)


def _from_source(source: SourceWeights, columns: list[str], tapered: bool) -> dict[str, Floats]:
    """The one or two numbers of each column that the source has. Tied places must agree."""
    ties = {column: tied_names(column) for column in columns}
    places = source.find({name: tapered for tied in ties.values() for name in tied})
    known = {}
    for column, tied in ties.items():
        found = {x: sign * np.array(places[x].values) for x, sign in tied.items() if x in places}
        if not found:
            continue
        first, known[column] = next(iter(found.items()))
        for name in tied:
            if not np.array_equal(found.get(name, ()), known[column]):
                cause = "their values differ" if name in found else f"there is no {name}"
                problem = f"the column {column[:80]!r} ties {first} to {name}, but {cause}"
                raise places[first].literals[0][0].error(problem)
    return known
