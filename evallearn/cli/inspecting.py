"""The commands that show what a model has learned."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, table
from evallearn.storage import refuse_overwrite


def explain(
    model: o.ModelName,
    position: o.PositionText = None,
    game: o.ModelGame = None,
    entries: Annotated[bool, Option("--entries", help="List each table's entries too.")] = False,
    as_json: o.Json = False,
) -> None:
    """Show one position's score, term by term."""
    from evallearn.models.explanation import explain

    result = explain(model, position, game=game)
    rows = result.table(entries)
    width = max(len(cell) for row in rows for cell in row[1:])
    terms = table((name, *(cell.rjust(width) for cell in cells)) for name, *cells in rows)
    board = [result.position.draw(), str(result.position)]
    emit(as_json, result.to_json(), [*board, "", *terms, "", result.sentence])


def report(
    path: Annotated[Path, Argument(help="A run, a dataset, weights, a model or default.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    game: o.ModelGame = None,
    data: Annotated[
        Path | None, Option(metavar="DATASET", help="Judge a model's predictions on these games.")
    ] = None,
    seconds: Annotated[
        float | None, Option(help="For the matches between a run's generations.  [default: 3]")
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    force: o.Force = False,
    as_json: o.Json = False,
) -> None:
    """Write one self-contained page about a run, a model, a dataset or tuned weights."""
    from evallearn.tools.reports.page import write_report

    refuse_overwrite(out, force)
    write_report(path, out, game=game, data=data, seed=seed, jobs=jobs, **given(seconds=seconds))
    emit(as_json, {"path": str(out)}, [str(out)])


def features(game: o.GameName, as_json: o.Json = False) -> None:
    """List a game's features."""
    from evallearn.features import list_features

    found = list_features(game)
    listed = [
        {"name": x.name, "size": x.size, "sets": list(x.sets), "description": x.description}
        | {"scales": x.scales}
        for x in found
    ]
    rows = [(x.name, f"{x.size:,}", ",".join(x.sets), x.description) for x in found]
    emit(as_json, {"features": listed}, table([("feature", "entries", "sets", "meaning"), *rows]))
