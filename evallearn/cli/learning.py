"""The `learn` and `experiment` commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, match_lines, table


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
        float | None, Option(help="The pull toward zero, or toward --from.  [default: chosen]")
    ] = None,
    td_lambda: Annotated[
        float | None, Option("--lambda", help="What the labels' λ falls to.  [default: 0.88]")
    ] = None,
    exploration: Annotated[
        float | None, Option(help="The share of random moves.  [default: 0.01; 0.1 for patterns]")
    ] = None,
    window: Annotated[
        float | None, Option(help="The share of all rows that a fit sees.  [default: 0.4]")
    ] = None,
    games: Annotated[
        int | None, Option(help="In the first generation; they grow.  [default: 30]")
    ] = None,
    nodes: Annotated[
        int | None, Option(help="A move, at first; they grow.  [default: 80; 1 for patterns]")
    ] = None,
    opponent: Annotated[
        str | None,
        Option(metavar="PLAYER", help="For the closing match.  [default: material, or else mcts]"),
    ] = None,
    memory: o.Memory = None,
    *,
    execution: o.Execution,
    as_json: o.Json = False,
) -> None:
    """Learn a model from nothing by self-play, and test it."""
    from evallearn.learning.recipe import Recipe
    from evallearn.tools.learn import learn

    changed = given(
        td_lambda=td_lambda, exploration=exploration, window=window, games=games, nodes=nodes
    )
    result = learn(
        game, out, minutes=minutes, generations=generations, features=features, start=start,
        method=method, label=label, ridge=ridge, recipe=Recipe(**changed) if changed else None,
        memory=memory, opponent=opponent, **execution,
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


def experiment(
    game: o.GameName,
    recipes: Annotated[
        list[str],
        Option(
            "--recipe",
            metavar="KEY=VALUE[,...]",
            help="default, or any of lambda, exploration, window, games, nodes and ridge. "
            "Repeat it for each recipe.",
        ),
    ],
    seeds: Annotated[int, Option(help="Runs of each recipe.")] = 3,
    cpu_seconds: Annotated[float | None, Option(help="For each run.  [default: 20]")] = None,
    features: o.Features = None,
    opponent: Annotated[
        str | None,
        Option(metavar="PLAYER", help="Who rates the models.  [default: the shipped model]"),
    ] = None,
    pairs: Annotated[int, Option(help="Of quick games, for each rating.")] = 200,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the runs here, with DIR/experiment.html.")
    ] = None,
    *,
    execution: o.LocalExecution,
    as_json: o.Json = False,
) -> None:
    """Compare recipes for learn, as Elo against CPU time."""
    from evallearn.tools.experiments import experiment

    result = experiment(
        game, recipes, seeds=seeds, features=features, opponent=opponent, pairs=pairs, out=out,
        **given(cpu_seconds=cpu_seconds), **execution,
    )  # fmt: skip
    emit(as_json, result.to_json(), [f"Elo against {result.opponent}", *table(result.table())])
