"""`write_report`: gathers what there is to say, and fills in the page."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError, require_range
from evallearn.features.samples import SAMPLE_SIZE, position_in, sample_boards
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model
from evallearn.models.piece_values import piece_values
from evallearn.native.threads import job_count
from evallearn.reports import plots
from evallearn.reports.plots import Plot
from evallearn.reports.progression import LIMIT, elo_by_generation
from evallearn.reports.rendering import render
from evallearn.reports.survey import Survey, piece_value_errors, some_positions, survey
from evallearn.reports.weights import feature_views
from evallearn.run_folder import RunFolder
from evallearn.runs.run import Run
from evallearn.search.limit import Limit
from evallearn.storage import PathLike, write_text

DEFAULT_SECONDS = 3.0

_SAMPLE_STEP = 401  # positions apart, where piece values come from random games


def write_report(
    path: PathLike,
    out: PathLike,
    *,
    game: str | Game | None = None,
    data: PathLike | None = None,
    seconds: float = DEFAULT_SECONDS,
    seed: int = 0,
    jobs: int | None = None,
) -> Path:
    """Write an HTML page about a run, a model or a dataset, replacing any file of that name.

    `data` gives games to judge a model's predictions on; a run has its own. `seconds` is the time
    for the matches between a run's generations, and 0 leaves them out. `path` may be a name such
    as `default`, which is chess's unless `game` is given.
    """
    path, threads = Path(path), job_count(jobs)
    require_range("seconds", seconds, 0, 10**4)
    run = Run(path) if RunFolder(path).exists() else None
    model = open_model(path, game) if is_model_name(path) else None
    if path.is_file() or RunFolder(path).model_file.is_file():
        model = Model.load(path)
    has_games = data is not None or model is None or path.is_dir()
    source = Dataset(path if data is None else data) if has_games else None
    if model and source and source.game is not model.game:
        raise InputError(f"{source.path} holds {source.game_name}, not {model.game.name}")
    seen = None if source is None else survey(source, model, threads)

    drawn = _run_plots(run, seconds, seed, threads) if model and run else []
    drawn += _model_plots(model, seen, run) if model else []
    totals = _run_totals(run) if run else {}
    if source and not model:
        summary = source.summary()
        totals = {"games": f"{summary.games:,}", "positions": f"{summary.positions:,}"}
    if model:
        totals |= {"features": str(len(model.features)), "weights": f"{model.weight_count:,}"}
    page = render(
        "page.html",
        name=path.resolve().name,
        game=model.game.name if model else source and source.game_name,
        kind="run" if run else "model" if model else "dataset",
        verdict=_verdict(run.verdict) if run and run.verdict else None,
        totals=totals,
        plots=drawn,
        model=model,
        views=feature_views(model, model.features) if model else [],
        health=seen and _health_rows(seen),
        problems=seen.problems if seen else [],
        settings=_plain(model.provenance if model else source and source.settings),
    )
    write_text(Path(out), page)
    return Path(out)


def _plain(settings: Any, prefix: str = "") -> dict[str, str]:
    """Nested settings as one row each."""
    if not isinstance(settings, Mapping):
        shown = ", ".join(map(str, settings)) if isinstance(settings, list) else settings
        shown = f"{shown:.5g}" if isinstance(shown, float) else shown
        return {} if shown is None else {prefix.replace("_", " "): str(shown)}
    parts = (_plain(value, f"{prefix} {key}".strip()) for key, value in settings.items())
    return {name: text for part in parts for name, text in part.items()}


def _run_totals(run: Run) -> dict[str, str]:
    totals = {key: f"{sum(x[key] for x in run.history):,}" for key in ("games", "positions")}
    return {"generations": str(len(run.history)), **totals}


def _verdict(found: dict[str, Any]) -> dict[str, str]:
    low, high = (
        "unbounded" if found[key] is None else f"{found[key]:+.0f}"
        for key in ("elo_low", "elo_high")
    )
    games = f"{found['wins']:,} won, {found['draws']:,} drawn and {found['losses']:,} lost"
    won_all = found["draws"] == found["losses"] == 0
    return {
        "sentence": found["sentence"][:1].upper() + found["sentence"][1:],
        "elo": f"at least {low} Elo" if won_all else f"{found['elo']:+.0f} Elo",
        "detail": f"95% interval: {low} to {high}. {games}, at {Limit(**found['limit'])}.",
    }


def _run_plots(run: Run, seconds: float, seed: int, jobs: int) -> list[Plot]:
    drawn = []
    matches = elo_by_generation(run, seconds, seed, jobs)
    if matches:
        pairs = sum(each.pairs for each in matches.values())
        caption = f"{2 * pairs:,} games in all, at {LIMIT} a move, with 95% intervals."
        if any(not sum(each.pentanomial[1:]) for each in matches.values()):
            caption += " A triangle is the upper bound of a generation that lost every game."
        drawn.append(Plot("Elo by generation", plots.elo_plot(matches, len(run.history)), caption))
    if run.history:
        caption = (
            "On each generation's new games. The labels change as play improves, so the gap "
            "between the lines says more than their height."
        )
        holdout, fitted = (
            [math.nan if x.get(key) is None else x[key] for x in run.history]
            for key in ("holdout_mse", "train_mse")
        )
        drawn.append(Plot("Loss", plots.loss_plot(holdout, fitted), caption))
    return drawn


def _model_plots(model: Model, seen: Survey | None, run: Run | None) -> list[Plot]:
    drawn, errors = [], {}
    if seen and seen.calibration:
        caption = (
            f"On {len(seen.games):,} games, which the model may have been fitted to. "
            "A line steeper than the diagonal means that it is too cautious."
        )
        drawn.append(Plot("Calibration", plots.calibration_plot(seen.calibration), caption))
    if seen and len(seen.games):
        positions = some_positions(model.game, seen.games)
        errors = piece_value_errors(model, seen.blocks, positions)
    else:
        boards = sample_boards(model.game)
        positions = [
            position_in(model.game, boards, x) for x in range(0, SAMPLE_SIZE, _SAMPLE_STEP)
        ]
    values = (run and run.piece_values) or piece_values(model, positions)
    if values:
        caption = "The mean score lost when a piece is lifted off, with every feature counted."
        if errors:
            caption += " Bars are 95% intervals, clustered by game, with the other weights fixed."
        drawn.append(Plot("Piece values", plots.piece_value_plot(values, errors), caption))
    return drawn


def _health_rows(seen: Survey) -> dict[str, str]:
    games, health = seen.games, seen.health
    rows = {
        "games looked at": f"{len(games):,}",
        "mean length": f"{len(games.moves) / max(len(games), 1):.0f} plies",
        "positions fit to learn from": f"{seen.rows / max(games.positions, 1):.0%}",
    }
    for name, key, style in (
        ("draws", "draw_share", ".0%"),
        ("duplicate positions", "duplicate_share", ".1%"),
        ("correlation of labels with material", "material_correlation", ".2f"),
    ):
        if health.get(key) is not None:
            rows[name] = format(health[key], style)
    return rows
