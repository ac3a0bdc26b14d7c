"""The `discover` command."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, match_lines, table


def discover(
    game: o.GameName,
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for features.py, model.json and a page.")
    ],
    base: Annotated[
        str | None, Option(metavar="MODEL", help="The model to improve.  [default: default]")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="DATASET", help="Search these games first, not self-play.")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="The time, match included.  [default: 10]")
    ] = None,
    label: o.Label = "td",
    *,
    execution: o.Execution,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Find features that a model lacks, write them as Python, and test them."""
    from evallearn.tools.discovery.discover import discover

    result = discover(
        game, out, base=base, data=data, label=label, **given(minutes=minutes), **execution
    )
    found = sorted(result.features, key=lambda each: -each.gain)
    rows = [(f"{x.gain:6.2%}", f"{x.nanoseconds:5.1f}", x.sentence) for x in found]
    lines = [*table([(" error", "   ns", "feature"), *rows]), ""] if rows else []
    lines += [f"{result.sentence} See {result.plugin} and {result.page}."]
    needed = {each.resolve(): each for each in (*(plugins or ()), result.plugin)}.values()
    flags = shlex.join(word for each in needed for word in ("--plugin", str(each)))
    lines += [f"Use {result.path} with {flags}", ""]
    emit(as_json, result.to_json(), [*lines, *match_lines(result.verdict)])
