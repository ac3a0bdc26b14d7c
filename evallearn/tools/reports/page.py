"""`write_report`: gathers what there is to say, and fills in the page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError, require_range
from evallearn.formats.tuned import holds_tuned_weights
from evallearn.games import Game
from evallearn.learning.run import Run
from evallearn.models import Model
from evallearn.models.opening import is_model_name, open_model, shipped_model_file
from evallearn.native.threads import job_count
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike
from evallearn.tools.reports.model_sections import model_plots, model_sections
from evallearn.tools.reports.rendering import write_page
from evallearn.tools.reports.run_sections import run_plots, run_totals, verdicts
from evallearn.tools.reports.sample import Sample, own_games
from evallearn.tools.reports.survey import Survey, survey
from evallearn.tools.reports.tuned_page import write_tuned_report

DEFAULT_SECONDS = 3.0

_STORED_SUFFIXES = (".json", ".parquet")  # of the files that runs and datasets are made of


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
    """Write an HTML page about a run, a model, a dataset or tuned weights, replacing any such file.

    Args:
        path: The subject. It may be a name such as `default`, which is chess's unless `game` is
            given.
        data: Games to judge a model on. A run has its own, and a lone model plays a few.
        seconds: For the matches between the generations of a run that has kept none; 0 leaves
            them out.

    Returns:
        The page's path.

    Raises:
        InputError: The subject or the games cannot be read, or `out` is one of their files.
    """
    path, out, threads = Path(path), Path(out), job_count(jobs)
    require_range("seconds", seconds, 0, 10**4)
    _refuse_own_input(out, path, None if data is None else Path(data))
    if holds_tuned_weights(path):
        if data is not None:
            raise InputError(f"{path} holds tuned weights, which cannot be judged on games")
        write_tuned_report(path, out)
        return out
    run = Run(path) if RunFolder(path).exists() else None
    model = _model_at(path, game)
    if model and is_model_name(path):
        _refuse_own_input(out, shipped_model_file(model.game))
    has_games = data is not None or model is None or path.is_dir()
    source = Dataset(path if data is None else data) if has_games else None
    if model and source and source.game is not model.game:
        raise InputError(f"{source.path} holds {source.game_name}, not {model.game.name}")
    seen: Survey | None
    if source and run and run.history and data is None:  # its first games were played at random
        seen = survey(source, threads, sum(x["positions"] for x in run.history) // 2 + 1)
    else:
        seen = None if source is None else survey(source, threads)

    totals = run_totals(run) if run else {}
    drawn = run_plots(run, seconds, seed, threads) if model and run else []
    sections: dict[str, Any] = {"model": None}
    if model:
        sample = Sample.of(model, seen.games if seen else own_games(model, seed, threads))
        drawn += model_plots(sample, not seen, run.piece_values if run else {})
        sections = model_sections(sample, not seen)
        totals |= {"features": str(len(model.features)), "weights": f"{model.weight_count:,}"}
    elif source:
        summary = source.summary()
        totals = {"games": f"{summary.games:,}", "positions": f"{summary.positions:,}"}
    write_page(
        out,
        "page.html",
        name=path.resolve().name,
        game=model.game.name if model else source and source.game_name,
        kind="run" if run else "model" if model else "dataset",
        verdicts=verdicts(run) if run else [],
        totals=totals,
        plots=drawn,
        survey=seen,
        warnings=model.provenance.get("warnings", ()) if model else (),
        settings=_plain(model.provenance if model else source and source.settings),
        **sections,
    )
    return out


def _model_at(path: Path, game: str | Game | None) -> Model | None:
    if is_model_name(path):
        return open_model(path, game)
    return Model.load(path) if path.is_file() or RunFolder(path).model_file.is_file() else None


def _refuse_own_input(out: Path, *inputs: Path | None) -> None:
    """A page may go into a run's folder, but not over a file that the run is made of."""
    if not out.exists():
        return
    for each in inputs:
        if each is None or not each.exists():
            continue
        is_inside = any(each.samefile(folder) for folder in out.resolve().parents)
        if out.samefile(each) or (is_inside and out.resolve().suffix in _STORED_SUFFIXES):
            raise InputError(f"{out} is an input of this report; write the page to another file")


def _plain(settings: Any, prefix: str = "") -> dict[str, str]:
    """Nested settings as one row each."""
    if not isinstance(settings, Mapping):
        shown = ", ".join(map(str, settings)) if isinstance(settings, list) else settings
        shown = f"{shown:.5g}" if isinstance(shown, float) else shown
        return {} if shown is None else {prefix.replace("_", " "): str(shown)}
    listed = {key: x for key, x in settings.items() if key != "warnings"}
    parts = (_plain(value, f"{prefix} {key}".strip()) for key, value in listed.items())
    return {name: text for part in parts for name, text in part.items()}
