"""The `train` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, table
from evallearn.storage import refuse_overwrite


def train(
    datasets: Annotated[list[Path], Argument(metavar="DATASET...", help="Dataset or run folders.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    features: o.Features = None,
    method: o.Method = "logistic",
    label: o.Label = "td",
    ridge: o.Ridge = None,
    holdout: Annotated[float, Option(help="The share of games kept out of the fit.")] = 0.1,
    all_positions: Annotated[
        bool, Option("--all-positions", help="Keep checks, captures and shuffles too.")
    ] = False,
    start: o.Start = None,
    td_lambda: Annotated[
        float | None, Option("--lambda", help="For td labels.  [default: 0.85]")
    ] = None,
    rollouts: Annotated[int | None, Option(help="For each rollout label.  [default: 16]")] = None,
    rollout_model: Annotated[
        str | None, Option(metavar="MODEL", help="Guides the rollouts.")
    ] = None,
    rollout_cutoff: Annotated[
        int | None, Option(metavar="PLIES", help="Then that model's score ends a rollout.")
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    force: o.Force = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Fit a model's weights to datasets."""
    from evallearn.training import train

    refuse_overwrite(out, force)
    result = train(
        datasets, features=features, method=method, label=label, holdout=holdout,
        quiet_only=not all_positions, start=start, rollout_model=rollout_model,
        rollout_cutoff=rollout_cutoff, seed=seed, jobs=jobs, progress=True,
        **given(ridge=ridge, td_lambda=td_lambda, rollouts=rollouts),
    )  # fmt: skip
    result.model.save(out)
    rows = [("fitted", f"{result.rows:,} rows", f"mean squared error {result.train_mse:.5f}")]
    if result.holdout_mse is not None:
        rows.append(
            (
                "held out",
                f"{result.holdout_rows:,} rows",
                f"mean squared error {result.holdout_mse:.5f}",
            )
        )
    heading = f"{out}: {result.model.weight_count:,} weights, fitted in {result.fit_seconds:.2f} s"
    emit(as_json, result.to_json() | {"model": str(out)}, [heading, *table(rows)])


COMMANDS = [train]
