"""`Uncertainty`: a fit's standard errors, as users get them."""

import csv
import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.features.form import Form
from evallearn.formats.weights import spreadsheet_text
from evallearn.storage import PathLike, write_text
from evallearn.training.solver.errors import StandardErrors


class Uncertainty(StandardErrors):
    """How well the data determine each weight, by sandwich estimates clustered by game.

    Attributes:
        names: The name of each entry.
        weights: In points, a row for each entry: opening and endgame, or one without phases.
        errors: Their standard errors; NaN for a weight that is frozen, unseen or very rare.
        counts: For each entry, the rows in which it is not zero.
        games: How many games the rows came from.
        collinear: Groups of features that the data cannot tell apart.
        contrast_errors: The errors of the sums of weights that were asked for.
    """

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of `weights`."""
        return Form.of(self.weights).columns

    def save(self, path: PathLike) -> None:
        """Write a CSV file with a line for each entry, replacing any file of that name."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["name", *self.columns, *(f"{x}_error" for x in self.columns), "rows"])
        numbers = np.hstack([self.weights, self.errors]).round(3) + 0.0
        for name, line, count in zip(self.names, numbers.tolist(), self.counts, strict=True):
            writer.writerow(
                [spreadsheet_text(name), *("" if math.isnan(x) else x for x in line), count]
            )
        write_text(Path(path), text.getvalue())

    def to_json(self) -> dict[str, Any]:
        """Each weight that was seen, and the collinear groups."""
        weights = {
            self.names[entry]: {
                "weight": self.weights[entry].round(3).tolist(),
                "error": [None if math.isnan(x) else round(x, 3) for x in self.errors[entry]],
                "count": int(self.counts[entry]),
            }
            for entry in np.flatnonzero(self.counts)
        }
        return {"games": self.games, "collinear": self.collinear, "weights": weights}
