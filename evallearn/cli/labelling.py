"""The `label` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, table


def label(
    source: Annotated[
        Path, Argument(metavar="DATASET", help="A dataset, or a file that `train` reads.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The new dataset.")],
    teacher: Annotated[
        str | None,
        Option("--teacher", "--player", metavar="PLAYER", help="Who scores, as in uci:stockfish."),
    ] = None,
    tables: Annotated[
        str | None,
        Option(metavar="DIR|N", help="Exact values: a Syzygy folder, or 2 to 4 checkers pieces."),
    ] = None,
    *,
    limit: o.ClocklessLimit,
    execution: o.LocalExecution,
    as_json: o.Json = False,
) -> None:
    """Score a dataset's positions with a teacher, or with endgame tables.

    The default limit is depth 8. Learn from the result with `train --label score`.
    """
    from evallearn.tools.labelling.label import label

    result = label(source, out, teacher=teacher, tables=tables, limit=limit, **execution)
    rows = [
        ("dataset", f"{result.path}: {result.games:,} games, {result.positions:,} positions"),
        ("labelled", f"{result.scored:,} by the teacher and {result.exact:,} by the tables"),
        ("seconds", f"{result.seconds:.1f}"),
    ]
    emit(as_json, result.to_json(), table(rows))
