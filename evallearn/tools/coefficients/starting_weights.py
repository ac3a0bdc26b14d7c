"""An engine's present weights, from tuned weights or from its source, for the columns at hand."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.form import Floats, as_pairs
from evallearn.formats.source_weights import SourceWeights, is_source_file
from evallearn.formats.tuned import TunedWeights
from evallearn.storage import PathLike
from evallearn.tools.coefficients.matrix import OFFSET


@dataclass(frozen=True)
class StartingWeights:
    pairs: Floats  # 0 for a name that is lacking
    single: NDArray[np.bool_]  # the source has one number for both phases
    problems: list[str]

    @staticmethod
    def read(given: TunedWeights | PathLike, names: list[str], tapered: bool) -> "StartingWeights":
        wanted, problems = [name for name in names if name != OFFSET], []
        single: set[str] = set()
        if isinstance(given, TunedWeights) or not is_source_file(Path(given)):
            tuned = given if isinstance(given, TunedWeights) else TunedWeights.load(given)
            known = dict(zip(tuned.names, as_pairs(tuned.weights, len(tuned.names)), strict=True))
        else:
            source = SourceWeights(Path(given))
            places = {name: place for name in wanted if (place := source.find(name, tapered))}
            known = {name: np.array(place.values)[[0, -1]] for name, place in places.items()}
            single = {name for name, place in places.items() if tapered and len(place.values) == 1}
            if lacking := [name for name in wanted if name not in known]:
                shown = ", ".join(name[:60] for name in lacking[:5])
                problems.append(
                    f"{given} lacks {len(lacking):,} columns, which start at 0: {shown}"
                )
        if known.keys().isdisjoint(wanted):
            raise InputError(f"{given} names none of the columns")
        pairs = np.array([known.get(name, (0, 0)) for name in names], np.float64)
        return StartingWeights(pairs, np.array([name in single for name in names]), problems)
