"""The `train` command."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, table
from evallearn.display import one_line
from evallearn.errors import InputError, argument
from evallearn.storage import refuse_overwrite

if TYPE_CHECKING:
    from evallearn.training.driver import TrainResult
    from evallearn.training.uncertainty import Uncertainty

_WEIGHTS_SHOWN = 8


def train(
    datasets: Annotated[
        list[Path],
        Argument(
            metavar="DATASET...",
            help="Dataset or run folders; PGN, PDN or labelled files; or files of coefficients.",
        ),
    ],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    features: o.Features = None,
    method: o.Method = "logistic",
    label: o.Label = "td",
    ridge: o.Ridge = None,
    holdout: Annotated[float, Option(help="The share of games kept out of the fit.")] = 0.1,
    start: Annotated[
        list[str] | None,
        Option(
            "--from",
            metavar="MODEL",
            help="Begin at a model; or at tuned weights, or an engine's C, C++ or Rust source. "
            "Repeat it for several source files.",
        ),
    ] = None,
    freeze: Annotated[
        str, Option(metavar="A,B", help="Features or weights that stay as they begin.")
    ] = "",
    prior: Annotated[
        str | None, Option(metavar="MODEL", help="The ridge pulls toward this, not toward zero.")
    ] = None,
    errors: Annotated[
        Path | None,
        Option(
            metavar="FILE.csv", help="Write standard errors and counts; name collinear features."
        ),
    ] = None,
    memory: o.Memory = None,
    game: Annotated[str | None, Option(help="The game of a file.  [default: detected]")] = None,
    all_positions: Annotated[
        bool, Option("--all-positions", help="Keep checks, captures, shuffles and duplicates too.")
    ] = False,
    min_rating: Annotated[
        float | None, Option(help="Use only games whose players are both rated at least this.")
    ] = None,
    max_rating: Annotated[float | None, Option(help="Likewise, at most this.")] = None,
    columns: o.Columns = None,
    no_centre: Annotated[
        bool, Option("--no-centre", help="Leave each table's mean in the table.")
    ] = False,
    td_lambda: Annotated[
        float | None, Option("--lambda", help="For td labels.  [default: 0.85]")
    ] = None,
    rollouts: Annotated[int | None, Option(help="For each rollout label.  [default: 16]")] = None,
    rollout_model: Annotated[
        str | None,
        Option(
            help="Guides the rollouts; zero plays at random.  [default: material]", metavar="MODEL"
        ),
    ] = None,
    rollout_cutoff: Annotated[
        int | None, Option(help="Then that model's score ends a rollout.", metavar="PLIES")
    ] = None,
    coefficients: Annotated[
        bool,
        Option("--coefficients", help="A table's columns are coefficients, even beside a FEN."),
    ] = False,
    labels: Annotated[
        Path | None,
        Option(help="Label, phase and game for an .npz matrix.", metavar="FILE.csv"),
    ] = None,
    full_phase: Annotated[
        float | None, Option(help="For coefficients: the phase of the opening.  [default: 1]")
    ] = None,
    scale: Annotated[
        str | None,
        Option(metavar="NUMBER|auto", help="The data's score for 10:1 odds.  [default: 400]"),
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    force: o.Force = False,
    as_json: o.Json = False,
) -> None:
    """Fit a model's weights to games, to labelled positions, or to an engine's coefficients."""
    from evallearn.formats.columns import parse_columns
    from evallearn.formats.source_files import is_source_file
    from evallearn.tools.coefficients.table import holds_coefficients
    from evallearn.tools.coefficients.tune import tune
    from evallearn.training.trainer import train

    starts = start or []
    code = [Path(each) for each in (*starts, prior) if each and is_source_file(Path(each))]
    inputs = [*datasets, *code, *([labels] if labels else [])]
    _check_outputs([out] if errors is None else [out, errors], inputs, force)
    shared = given(
        method=method, ridge=ridge, holdout=holdout, freeze=freeze, prior=prior,
        start=starts[0] if len(starts) == 1 else start or None,
        errors=errors is not None, seed=seed, jobs=jobs, memory=memory, progress=True,
        label=label, scale=scale, columns=columns,
    )  # fmt: skip
    for_games = given(
        game=game, features=features, min_rating=min_rating, max_rating=max_rating,
        td_lambda=td_lambda, rollouts=rollouts, rollout_model=rollout_model,
        rollout_cutoff=rollout_cutoff,
    )  # fmt: skip
    for_coefficients = given(labels=labels, full_phase=full_phase)
    named = parse_columns(columns)
    result: TrainResult[Any]
    if coefficients or code or any(holds_coefficients(path, named) for path in datasets):
        switches = given(all_positions=all_positions or None, no_centre=no_centre or None)
        _refuse(for_games | switches, "coefficients")
        result = tune(datasets, **shared, **for_coefficients)
    else:
        _refuse(for_coefficients, "games and positions")
        if starts[1:]:
            raise InputError("--from is given twice; only an engine's source may be several files")
        for_games |= {"quiet_only": not all_positions, "centre": not no_centre}
        result = train(datasets, **shared, **for_games)
    result.model.save(out)
    lines = _fit_lines(result, out, show_scale=scale is not None)
    if code and result.ridge is not None:
        likes = " ".join(f"--like {path}" for path in dict.fromkeys(code))
        lines.append(f"To write them back, export {out} with {likes}")
    if errors is not None and result.uncertainty is not None:
        result.uncertainty.save(errors)
        lines += _error_lines(result.uncertainty, errors)
    emit(as_json, result.to_json() | {"model": str(out)}, lines)


def _check_outputs(outputs: list[Path], inputs: list[Path], force: bool) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice; each output needs a file of its own")
        refuse_overwrite(path, force)
        taken.add(path.resolve())


def _refuse(options: dict[str, Any], kind: str) -> None:
    if options:
        raise InputError(f"{argument(next(iter(options)))} does not apply to {kind}")


def _fit_lines(result: "TrainResult[Any]", out: Path, show_scale: bool) -> list[str]:
    from evallearn.training.health import dropped_text

    parts = [
        ("fitted", result.rows, result.train_mse, result.start_mse),
        ("held out", result.holdout_rows, result.holdout_mse, result.start_holdout_mse),
    ]
    rows = [
        (name, f"{count:,} rows, mean squared error {error:.5f} ({start:.5f} at the start)")
        for name, count, error, start in parts
        if error is not None
    ]
    if dropped := dropped_text(result.dropped):
        rows.append(("dropped", dropped))
    if result.clamped_phases:
        rows.append(("clamped", f"{result.clamped_phases:,} phases above the full one"))
    rows += [("positions", guess) for guess in result.guesses]
    if result.ridge is not None and result.ridges:
        low, high = min(result.ridges.values()), max(result.ridges.values())
        spread = (
            f"{round(low, 1):,g}"
            if low == high
            else f"from {round(low, 1):,g} to {high:,.0f}, by table"
        )
        rows.append(("ridge", f"{spread}, chosen from unseen games"))
    if show_scale:
        rows.append(("scale", f"a score of {result.scale:g} in the data means odds of ten to one"))
    heading = f"{out}: {result.model.weight_count:,} weights, fitted in {result.fit_seconds:.2f} s"
    return [heading, *table(rows)]


def _error_lines(found: "Uncertainty", path: Path) -> list[str]:
    rows = [
        (
            one_line(found.names[entry]),
            *(
                f"{weight:.0f}" + ("" if math.isnan(error) else f" ± {error:.1f}")
                for weight, error in zip(found.weights[entry], found.errors[entry], strict=True)
            ),
            f"{found.counts[entry]:,}",
        )
        for entry in found.counts.nonzero()[0][:_WEIGHTS_SHOWN]
    ]
    return [
        f"{path}: every weight's standard error, clustered by {found.games:,} games",
        *table([("", *found.columns, "rows"), *rows]),
        *(f"collinear: {one_line(', '.join(group))}" for group in found.collinear),
    ]
