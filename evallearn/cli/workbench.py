"""The commands that test and explain features."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.matches import parse_sprt
from evallearn.cli.output import emit, given, table
from evallearn.storage import refuse_overwrite

ModelName = Annotated[
    str, Argument(metavar="MODEL", help="A model file, a run folder, default or material.")
]
Data = Annotated[
    Path | None, Option(metavar="DATASET", help="Fit on these games.  [default: fresh self-play]")
]
Games = Annotated[
    int | None, Option(help="Games of self-play.  [default: as many as 15% of the time allows]")
]
Minutes = Annotated[float | None, Option(help="The time for everything.  [default: 5]")]
Movetime = Annotated[
    float | None, Option(metavar="MS", help="Play whole games at equal time, not quick ones.")
]
Nodes = Annotated[int | None, Option(help="Nodes a move in the quick games.  [default: 120]")]


def try_(
    game: o.GameName,
    features: Annotated[list[str], Argument(metavar="FEATURE...", help="The features to add.")],
    base: Annotated[
        str | None, Option(metavar="MODEL", help="The model to add them to.  [default: default]")
    ] = None,
    data: Data = None,
    games: Games = None,
    minutes: Minutes = None,
    refit: Annotated[
        bool, Option("--refit", help="Free the base's weights too, and refit the control.")
    ] = False,
    label: o.Label = "td",
    ridge: Annotated[
        float | None, Option(help="The pull toward the starting weights.  [default: 30]")
    ] = None,
    elo: Annotated[
        float | None, Option(help="The least net gain that matters.  [default: 5]")
    ] = None,
    sprt: o.SprtBounds = None,
    elo_model: o.EloModel = "logistic",
    nodes: Nodes = None,
    movetime: Movetime = None,
    clock: o.Clock = None,
    pairs: Annotated[int | None, Option(help="The most pairs to play.")] = None,
    openings: o.Openings = None,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the models, the games and a page here.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="Save the model with the new features.")
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    resume: o.Resume = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Test whether new features win games at equal time."""
    from evallearn.search.limit import Limit
    from evallearn.tools.workbench.trial import DEFAULT_ELO, try_features

    if out is not None:
        refuse_overwrite(out, force)
    if sprt is None and elo_model != "logistic":
        sprt, elo = f"0,{DEFAULT_ELO if elo is None else elo}", None
    result = try_features(
        game, ",".join(features), base=base, data=data, games=games, refit=refit, label=label,
        limit=Limit.parse(None, nodes, movetime, clock), pairs=pairs, seed=seed, jobs=jobs,
        scheduler=scheduler, elo=elo, sprt=parse_sprt(sprt, elo_model), openings=openings,
        keep=keep, force=force and not resume, resume=resume, progress=True,
        **given(minutes=minutes, ridge=ridge),
    )  # fmt: skip
    if out is not None:
        result.model.save(out)
    lines = [*table(result.figures()), "", result.sentence]
    emit(as_json, result.to_json() | {"model": out and str(out)}, lines)


def ablate(
    model: ModelName,
    game: o.ModelGame = None,
    features: Annotated[
        str | None, Option(metavar="A,B", help="Take out only these, one at a time.")
    ] = None,
    data: Data = None,
    games: Games = None,
    minutes: Minutes = None,
    refit: Annotated[bool, Option(help="Let the other weights make up for each one.")] = True,
    label: o.Label = "td",
    nodes: Nodes = None,
    movetime: Movetime = None,
    clock: o.Clock = None,
    pairs: Annotated[
        int | None, Option(help="Pairs for each feature.  [default: as time allows]")
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Measure each feature of a model: in holdout loss, time and Elo."""
    from evallearn.search.limit import Limit
    from evallearn.tools.workbench.ablation import ablate

    result = ablate(
        model, game=game, features=features, data=data, games=games, refit=refit, label=label,
        limit=Limit.parse(None, nodes, movetime, clock), pairs=pairs, seed=seed, jobs=jobs,
        scheduler=scheduler, progress=True, **given(minutes=minutes),
    )  # fmt: skip
    emit(as_json, result.to_json(), [*table(result.table()), result.caption])


def explain(
    model: ModelName,
    position: o.PositionText = None,
    game: o.ModelGame = None,
    entries: Annotated[bool, Option("--entries", help="List each table's entries too.")] = False,
    plugins: o.Plugins = None,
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
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Write one self-contained page about a run, a model, a dataset or tuned weights."""
    from evallearn.tools.reports.page import write_report

    refuse_overwrite(out, force)
    write_report(path, out, game=game, data=data, seed=seed, jobs=jobs, **given(seconds=seconds))
    emit(as_json, {"path": str(out)}, [str(out)])


def features(game: o.GameName, plugins: o.Plugins = None, as_json: o.Json = False) -> None:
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


COMMANDS = [try_, ablate, explain, report, features]
