"""The commands that measure what features are worth in games."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.matches import Alpha, Beta, parse_sprt
from evallearn.cli.output import emit, given, table
from evallearn.cli.parsing import headings
from evallearn.storage import refuse_overwrite

Data = Annotated[
    Path | None, Option(metavar="DATASET", help="Fit on these games.  [default: fresh self-play]")
]
Games = Annotated[
    int | None, Option(help="Games of self-play.  [default: as many as 10% of the time allows]")
]
Minutes = Annotated[float | None, Option(help="The time for everything.  [default: 5]")]
Movetime = Annotated[
    float | None, Option(metavar="MS", help="Play whole games at equal time, not quick ones.")
]
Nodes = Annotated[int | None, Option(help="Nodes a move in the quick games.  [default: 120]")]


@headings(
    {
        "The fit": "--data --games --refit --label --ridge",
        "The match": "--nodes --movetime --clock --pairs --openings",
        "The test": "--sprt --elo-model --alpha --beta",
    }
)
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
        float | None, Option(help="The L2 penalty on changes of weight.  [default: chosen]")
    ] = None,
    elo: Annotated[
        float | None, Option(help="The least net gain that matters.  [default: 5]")
    ] = None,
    sprt: o.SprtBounds = None,
    elo_model: o.EloModel = "logistic",
    alpha: Alpha = None,
    beta: Beta = None,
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
    *,
    execution: o.Execution,
    as_json: o.Json = False,
) -> None:
    """Test whether new features win games at equal time."""
    from evallearn.search.limit import Limit
    from evallearn.tools.workbench.trial import DEFAULT_ELO, try_features

    if out is not None:
        refuse_overwrite(out, execution["force"])
    if execution["resume"]:
        execution["force"] = False  # it was for --out
    if sprt is None and (elo_model != "logistic" or given(alpha=alpha, beta=beta)):
        sprt, elo = f"0,{DEFAULT_ELO if elo is None else elo}", None
    result = try_features(
        game, ",".join(features), base=base, data=data, games=games, refit=refit, label=label,
        limit=Limit.parse(None, nodes, movetime, clock), pairs=pairs, minutes=minutes, ridge=ridge,
        elo=elo, sprt=parse_sprt(sprt, elo_model, alpha, beta), openings=openings, keep=keep,
        **execution,
    )  # fmt: skip
    if out is not None:
        result.model.save(out)
    lines = [*table(result.figures()), "", result.sentence]
    emit(as_json, result.to_json() | {"model": out and str(out)}, lines)


@headings(
    {
        "The fit": "--data --games --refit --label",
        "The match": "--nodes --movetime --clock --pairs",
    }
)
def ablate(
    model: o.ModelName,
    game: o.ModelGame = None,
    features: Annotated[
        str | None, Option(metavar="NAME,...", help="Take out only these, one at a time.")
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
    as_json: o.Json = False,
) -> None:
    """Measure what each of a model's features is worth."""
    from evallearn.search.limit import Limit
    from evallearn.tools.workbench.ablation import ablate

    result = ablate(
        model, game=game, features=features, data=data, games=games, refit=refit, label=label,
        limit=Limit.parse(None, nodes, movetime, clock), pairs=pairs, seed=seed, jobs=jobs,
        scheduler=scheduler, progress=True, **given(minutes=minutes),
    )  # fmt: skip
    emit(as_json, result.to_json(), [*table(result.table()), result.caption])
