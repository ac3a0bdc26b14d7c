"""The commands that bring files in, take them out and describe them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, table
from evallearn.display import one_line

_ORIGIN_SHOWN = (
    "made_by", "datasets", "coefficients", "player", "a", "b", "limit", "method", "label", "rows",
    "holdout_mse", "seconds",
)  # fmt: skip


def import_(
    game: o.GameName,
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="Games or labelled positions, as text, binary or archives."
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The dataset folder.")],
    view: Annotated[
        str | None,
        Option(help="Whose the labels are: white, black or mover.  [default: the format's own]"),
    ] = None,
    score_view: Annotated[
        str | None, Option(metavar="VIEW", help="The same, for the scores alone.")
    ] = None,
    score_unit: Annotated[
        str | None, Option(help="centipawns or pawns.  [default: detected]")
    ] = None,
    columns: o.Columns = None,
    strict: Annotated[bool, Option("--strict", help="Stop at the first bad record.")] = False,
    force: o.Force = False,
    resume: o.Resume = False,
    as_json: o.Json = False,
) -> None:
    """Read games or labelled positions into a dataset."""
    from evallearn.tools.files.importing import import_files

    result = import_files(
        game, files, out, view=view, score_view=score_view, score_unit=score_unit, strict=strict,
        columns=columns, force=force, resume=resume, progress=True,
    )  # fmt: skip
    lines = [f"{path}: {detected}" for path, detected in result.formats.items()]
    counts = f"{result.records:,} records, {result.skipped:,} skipped"
    lines.append(f"{out}: {counts}, {result.positions:,} positions in {result.seconds:.1f} s")
    lines.append(f"read {result.scores:,} scores and {result.results:,} results")
    if result.mean_result is not None:
        lines.append(
            f"mean result {result.mean_result:.3f} for {result.dataset.game.side_names[0]}"
        )
    emit(as_json, result.to_json(), lines)


def export(
    source: Annotated[
        Path,
        Argument(
            metavar="SOURCE",
            help="A dataset, a run, a model file, default, or a file that import reads.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="A name in .gz or .zst is compressed.")],
    format: Annotated[
        str | None,
        Option(
            help="Of games: pgn, pdn, epd, bullet, bulletformat, viriformat, csv, parquet or "
            "matrix. Of a model: evaluator, c, rust or csv.  [default: by the suffix]"
        ),
    ] = None,
    game: o.ModelGame = None,
    quiet_only: Annotated[
        bool, Option("--quiet-only", help="Leave out checks, captures and shuffles.")
    ] = False,
    features: o.Features = None,
    label: Annotated[
        str, Option(help="For the matrix: outcome, td, score or a blend.")
    ] = "outcome",
    unit: Annotated[int, Option(help="Multiply weights by this before rounding them.")] = 1,
    like: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A C, C++ or Rust file to copy with the new weights in it. "
            "Repeat it for several; --out is then a folder.",
        ),
    ] = None,
    first_square: Annotated[
        str | None,
        Option(metavar="a1|a8", help="Where its chess tables begin.  [default: by their values]"),
    ] = None,
    no_mirror: Annotated[
        bool,
        Option("--no-mirror", help="Change only the weights that have columns, not their images."),
    ] = False,
    tests: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write test positions here, with their scores by feature."),
    ] = None,
    force: o.Force = False,
    as_json: o.Json = False,
) -> None:
    """Write games, positions or weights for other programs."""
    from evallearn.tools.files.exporting import export

    result = export(
        source, out, format, game=game, quiet_only=quiet_only, features=features, label=label,
        unit=unit, like=like, first_square=first_square, mirror=not no_mirror, tests=tests,
        force=force, progress=True,
    )  # fmt: skip
    line = f"{result.path}: {result.count:,} {result.items} as {result.format}"
    if result.left_out:
        line += f"; {result.left_out:,} left out, for want of a label or a move"
    emit(as_json, result.to_json(), [line, *result.notes])


def info(
    path: Annotated[Path, Argument(help="A dataset, a run, weights, a model or default.")],
    game: o.ModelGame = None,
    as_json: o.Json = False,
) -> None:
    """Describe a dataset, a model, tuned weights or a run."""
    from evallearn.tools.files.info import info

    found = info(path, game=game)
    emit(as_json, found, [*table(_info_rows(found)), *_old_beside_new(found.get("values", {}))])


def _info_rows(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Digests and nested settings are left to the JSON."""
    for name, value in found.items():
        if name in ("digest", "fingerprint", "values") or value in (None, [], {}):
            continue
        label = name.replace("_", " ")
        if name in ("verdict", "against_default"):
            yield label, value["sentence"]
        elif name == "elo_by_generation":
            yield label, ", ".join(f"{x['generation']}: {x['elo']:+z.0f}" for x in value)
        elif name == "piece_values":
            yield label, ", ".join(f"{piece} {worth:.0f}" for piece, worth in value.items())
        elif name == "warnings":
            yield from (("warning", one_line(str(each))) for each in value)
        elif name in ("provenance", "settings"):
            shown = (key for key in _ORIGIN_SHOWN if value.get(key) not in (None, []))
            yield from ((key.replace("_", " "), _plain(value[key])) for key in shown)
        else:
            yield label, _plain(value)


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return _plain(value.get("name") or [f"{name} {x}" for name, x in value.items()])
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    return f"{value:,}" if type(value) is int else one_line(str(value))


def _old_beside_new(values: dict[str, dict[str, list[float] | None]]) -> list[str]:
    def cell(weights: list[float] | None) -> str:
        return ", ".join(f"{each:g}" for each in weights or ())

    rows = [(name, cell(each["old"]), cell(each["new"])) for name, each in values.items()]
    return ["", *table([("weight", "old", "new"), *rows])] if rows else []
