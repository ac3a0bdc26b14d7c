"""The `learn` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, match_lines


def learn(
    game: o.GameName,
    out: Annotated[
        Path, Option(metavar="DIR", help="The run folder; the model is DIR/model.json.")
    ],
    minutes: Annotated[float | None, Option(help="The time, match included.  [default: 2]")] = None,
    generations: Annotated[int | None, Option(help="Run this many generations instead.")] = None,
    features: o.Features = None,
    start: o.Start = None,
    method: o.Method = "logistic",
    label: o.Label = "td",
    ridge: Annotated[
        float | None, Option(help="The pull toward zero on all but material.  [default: 120]")
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    resume: o.Resume = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Learn a model from nothing by self-play, and test it."""
    from evallearn.workflows.learning.learn import learn

    result = learn(
        game, out, minutes=minutes, generations=generations, features=features, start=start,
        method=method, label=label, seed=seed, jobs=jobs, scheduler=scheduler, force=force,
        resume=resume, progress=True, **given(ridge=ridge),
    )  # fmt: skip
    lines = [
        f"{result.path}: {result.generations} generations, {result.games:,} games, "
        f"{result.positions:,} positions"
    ]
    if result.piece_values:
        values = ", ".join(f"{name} {value:.0f}" for name, value in result.piece_values.items())
        lines.append(f"piece values: {values}")
    if result.against_default:
        stats = result.against_default.stats
        lines.append(
            f"against the shipped model: {stats.elo:+z.0f} Elo (95%: {stats.elo_low:+z.0f} to "
            f"{stats.elo_high:+z.0f}) in {stats.pairs:,} quick pairs"
        )
    emit(as_json, result.to_json(), [*lines, *match_lines(result.verdict)])


COMMANDS = [learn]
