"""`tune`: fitting someone's own engine from its coefficients, with no game rules involved."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallearn.errors import InputError, argument, require_range, unknown_name
from evallearn.features.form import Floats, Form
from evallearn.formats.columns import parse_columns
from evallearn.formats.tuned import DEFAULT_SCALE, TunedWeights, table_of
from evallearn.native.threads import job_count
from evallearn.storage import PathLike
from evallearn.tools.coefficients.labelling import CoefficientRows
from evallearn.tools.coefficients.matrix import OFFSET, Coefficients
from evallearn.tools.coefficients.sources import (
    CoefficientSource,
    open_file,
    open_matrix,
    require_alike,
)
from evallearn.tools.coefficients.starting_weights import Start, StartingWeights
from evallearn.training.driver import FitTask, TrainResult, fit_figures, frozen_names, run_fit
from evallearn.training.labels import Labelling
from evallearn.training.memory import Memory
from evallearn.training.scale import stated_scale
from evallearn.training.solver.blocks import Split
from evallearn.training.solver.fit import FitSettings, Parameters, fit_weights, with_equal_halves

_SMALLEST_TABLE = 32  # entries: a smaller one has no ridge of its own


def _open(
    coefficients: Any, facts: dict[str, Any], names: Sequence[str] | None, full_phase: float,
    named: Mapping[str, str],
) -> list[CoefficientSource]:  # fmt: skip
    paths = coefficients if isinstance(coefficients, list | tuple) else [coefficients]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        found = Coefficients.checked(coefficients, facts, full_phase)
        return [open_matrix("the matrix", found, names)]
    if given := [role for role, values in facts.items() if values is not None and role != "label"]:
        raise InputError(f"a file of coefficients brings its own {given[0]}s")
    if len(paths) > 1 and facts["label"] is not None:
        raise InputError(f"{argument('labels')} is for one matrix; store each one's labels in it")
    sources = [open_file(Path(path), facts["label"], names, full_phase, named) for path in paths]
    require_alike(sources)
    return sources


def _free(names: list[str], owners: list[str], frozen: list[str]) -> NDArray[np.bool_]:
    if unknown := set(frozen) - {*names, *owners}:
        raise unknown_name("weight to freeze", min(unknown), list(dict.fromkeys(owners))[:100])
    held = {*frozen, OFFSET}
    return np.array([held.isdisjoint(pair) for pair in zip(names, owners, strict=True)])


def tune(
    coefficients: PathLike | Sequence[PathLike] | Any,
    labels: PathLike | ArrayLike | None = None,
    *,
    phases: ArrayLike | None = None,
    games: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    evals: ArrayLike | None = None,
    endgame_scales: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    columns: str | Mapping[str, str] | None = None,
    full_phase: float = 1,
    scale: float | str = DEFAULT_SCALE,
    label: str = "td",
    method: str = "logistic",
    ridge: float | None = None,
    holdout: float = 0.1,
    start: Start | None = None,
    freeze: str | Iterable[str] = (),
    prior: Start | None = None,
    errors: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    memory: str | float | None = None,
    progress: bool = False,
) -> TrainResult[TunedWeights]:
    """Fit one weight to each column of coefficients; or two, where phases are given.

    The arguments that are not listed here are as in `train`.

    Args:
        coefficients: CSV or .npz files, or a dense or sparse matrix with a row for each position.
        labels: For a matrix, each row's result from 0 to 1; for an .npz file, a CSV file of them.
        phases: For a matrix, each row's phase, from `full_phase` in the opening down to 0.
            A higher one is clamped.
        games: For a matrix, each row's game. Without it, games are told from the rows' order.
        scores: For a matrix, each row's search score, for the label "score".
        evals: For a matrix, the engine's own evaluations. `start` must give the same ones.
        endgame_scales: For a matrix, a factor for each row's endgame part.
        names: The names of a matrix's columns. One named "offset" is added as it is.
        full_phase: The phase of the opening.
        scale: The score that means odds of ten to one; "auto" fits it from `start`.
        label: "outcome", "score" or a blend. "td" is the result, or the score where there is none.
        start: The engine's weights: tuned ones, or its C, C++ or Rust source in one or more files.
        prior: What the ridge pulls toward; by default `start`, or else zero.

    Returns:
        The tuned weights, and how well they predict the fitted rows and those held out.

    Raises:
        InputError: A setting or the data cannot be used. For a table, the message names the line.
    """
    threads = job_count(jobs)
    limits = Memory.of(memory, threads)
    settings = FitSettings(method, ridge or 0, threads, limits.solver, progress=progress)
    require_range("holdout", holdout, 0, 0.95)
    require_range("the full phase", full_phase, 1)
    stated = stated_scale(scale)
    facts = {"label": labels, "phase": phases, "game": games, "score": scores, "eval": evals}
    facts["endgame_scale"] = endgame_scales
    sources = _open(coefficients, facts, names, full_phase, parse_columns(columns))
    names, tapered = sources[0].names, "phase" in sources[0].roles
    begun, target = (
        None if each is None else StartingWeights.read(each, names, tapered)
        for each in (start, prior)
    )
    begun, target = begun or target, target or begun
    frozen, owners = frozen_names(freeze, begun is not None), [table_of(x)[0] for x in names]
    free, is_offset = _free(names, owners, frozen), np.array([name == OFFSET for name in names])
    old = np.where(is_offset[:, None], 1, begun.pairs if begun else np.zeros((len(names), 2)))
    reader = CoefficientRows(
        sources, old if begun else None, Labelling(label), begun.lacking_note if begun else ""
    )

    with closing(Split(limits.rows, holdout)) as rows:
        reader.read(rows, holdout, seed, progress)
        used_scale = stated or reader.sample.best_scale(reader.sampled)
        reader.label(rows, used_scale)
        if not rows.fitted:
            cause = "the holdout took every game" if rows.held_out else "there are no rows"
            raise InputError(f"{reader.title}: {cause}")
        form, pull = Form(tapered, used_scale / math.log(10)), target.pairs if target else 0.0
        large = [name for name, size in Counter(owners).items() if size >= _SMALLEST_TABLE]
        tables = {name: np.flatnonzero(np.array(owners) == name) for name in large}
        parameters = Parameters(form, old, free, 1, pull, names.copy, owners, tables=tables)
        reader.sample.require_forward(reader.sampled)

        def polish(weights: Floats, settings: FitSettings) -> Floats:
            if begun is None or not (single := begun.single & free).any():
                return weights
            equal = with_equal_halves(
                replace(parameters, weights=weights), single, rows.fitted, settings
            )
            return fit_weights(equal, rows.fitted, settings)

        def doubts(weights: Floats) -> list[str]:
            problems = reader.problems(used_scale)
            if begun and (weights != old).any() and (weights.round() == old).all():
                problems.append(
                    "these data hardly improve on the starting weights: "
                    "in whole numbers, the new ones are the same; add games"
                )
            return problems

        shared = reader.rows_per_game if begun or ridge is not None else 1
        task = FitTask(parameters, settings, ridge is None, bool(begun), shared, polish, doubts)
        weights, result = run_fit(task, rows, errors)

    result = replace(
        result, scale=used_scale, dropped={"no_label": reader.unlabelled},
        clamped_phases=reader.clamped,
    )  # fmt: skip
    provenance = {
        "made_by": "train",
        "coefficients": reader.title,
        "method": method,
        "label": label,
        "frozen": frozen,
        "full_phase": int(full_phase) if full_phase % 1 == 0 else full_phase,
        "endgame_scale": "endgame_scale" in reader.roles,
        "holdout": holdout,
        "seed": seed,
        **fit_figures(result),
    }
    kept = [name for name in names if name != OFFSET]
    new, before = (form.used(pairs)[~is_offset] for pairs in (weights, old))
    tuned = TunedWeights(kept, new, used_scale, provenance, before if begun else None)
    return replace(result, model=tuned)
