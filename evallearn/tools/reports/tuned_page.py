"""The page for an engine's tuned weights: the old beside the new."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from evallearn.features.form import Form
from evallearn.formats.tuned import TunedWeights, table_of
from evallearn.tools.reports.rendering import write_page

_LARGEST_CHANGES = 12
_MOST_ROWS = 5000
_OPEN_ROWS = 16  # a longer table starts folded
_ERRORS = {
    "error before": "start_mse",
    "error after": "train_mse",
    "held-out error before": "start_holdout_mse",
    "held-out error after": "holdout_mse",
}


def _figures(tuned: TunedWeights) -> dict[str, str]:
    figures = {"weights": f"{tuned.weight_count:,}", "scale": f"{tuned.scale:g}"}
    if isinstance(rows := tuned.provenance.get("rows"), int):
        figures["rows"] = f"{rows:,}"
    for label, key in _ERRORS.items():
        if isinstance(error := tuned.provenance.get(key), float):
            figures[label] = f"{error:.5f}"
    return figures


def write_tuned_report(path: Path, out: Path) -> None:
    """Write one HTML page on the tuned weights in `path`, replacing any file named `out`.

    Raises:
        InputError: `path` does not hold tuned weights.
    """
    tuned = TunedWeights.load(path)
    old = tuned.start
    members: defaultdict[str, list[int]] = defaultdict(list)
    for entry, name in enumerate(tuned.names[:_MOST_ROWS]):
        table, index = table_of(name)
        members[table if index else "Single weights"].append(entry)
    changes = np.zeros(0) if old is None else np.abs(tuned.weights - old).max(axis=1)
    largest = np.argsort(-changes, kind="stable")[:_LARGEST_CHANGES].tolist()
    write_page(
        out,
        "tuned_page.html",
        title=path.name,
        figures=_figures(tuned),
        columns=Form.of(tuned.weights).columns,
        tuned=tuned,
        largest=largest if len(changes) > _LARGEST_CHANGES else [],
        tables=members,
        open_rows=_OPEN_ROWS,
        left_out=max(len(tuned.names) - _MOST_ROWS, 0),
    )
