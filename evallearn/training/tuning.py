"""`tune`: fitting someone's own engine from its coefficients, with no game rules involved."""

import math
import os
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallearn.errors import DataWarning, InputError, require_range, unknown_name
from evallearn.fitting.blocks import Block, BlockStore
from evallearn.fitting.form import Floats
from evallearn.fitting.objective import Objective
from evallearn.fitting.solver import Problem
from evallearn.formats.tuned import DEFAULT_SCALE, TunedWeights, table_of
from evallearn.native.threads import job_count
from evallearn.progress import progress_bar
from evallearn.storage import PathLike
from evallearn.training.coefficients import Coefficients, CoefficientTable, read_matrix
from evallearn.training.fit import load_solver, method_number, solve
from evallearn.training.health import too_few_rows
from evallearn.training.memory import DEFAULT_MEMORY, Budget
from evallearn.training.reading import block_stores
from evallearn.training.rows import held_out
from evallearn.training.trainer import TrainResult, frozen_names
from evallearn.training.uncertainty import measure

LIGHT_RIDGE = 1.0  # nothing tells piece values from the rest here, so all are pulled but gently
OFFSET = "offset"  # a column of points that the engine adds as they are


@dataclass(frozen=True)
class _Source:
    title: str
    names: list[str]
    tapered: bool
    parts: Iterable[Coefficients]

    def __post_init__(self) -> None:
        if not self.names:
            raise InputError(f"{self.title} has no columns of coefficients")
        for name, copies in Counter(self.names).most_common(1):
            if copies > 1:
                raise InputError(f"{self.title} has {copies} columns named {name[:60]!r}")


def _whole(title: str, found: Coefficients, names: Sequence[str] | None) -> _Source:
    width = found.matrix.shape[1]
    names = [f"weights[{column}]" for column in range(width)] if names is None else names
    if len(names) != width:
        raise InputError(f"{title} has {width:,} columns, and {len(names):,} names")
    return _Source(title, [str(name) for name in names], found.phases is not None, [found])


def _open(path: Path, labels: Any, names: Sequence[str] | None, full_phase: float) -> _Source:
    if path.suffix.lower() == ".npz":
        found, stored = read_matrix(path, None if labels is None else Path(labels), full_phase)
        return _whole(path.name, found, stored if names is None else names)
    if labels is not None or names is not None:
        raise InputError(f"{path} is a table, whose header gives the labels and the names")
    table = CoefficientTable(path, full_phase)
    return _Source(path.name, table.names, table.tapered, table.parts())


def _blocks(source: _Source) -> Iterator[Block]:
    rows = 0
    for part in source.parts:
        yield from part.blocks(rows)
        rows += len(part.labels)


def _values(given: TunedWeights | PathLike | None, names: list[str]) -> Floats | None:
    """A pair of points for each name; 0 for one that `given` lacks."""
    if given is None:
        return None
    known = given if isinstance(given, TunedWeights) else TunedWeights.load(given)
    pairs = dict(zip(known.names, known.weights[:, [0, -1]], strict=True))
    if pairs.keys().isdisjoint(names):
        raise InputError(f"{given} names none of the columns")
    return np.array([pairs.get(name, (0, 0)) for name in names], np.float64)


def _free(names: list[str], owners: list[str], frozen: list[str]) -> NDArray[np.bool_]:
    for name in sorted(set(frozen) - {*names, *owners})[:1]:
        raise unknown_name("weight to freeze", name, list(dict.fromkeys(owners))[:100])
    held = {*frozen, OFFSET}
    return np.array([held.isdisjoint(pair) for pair in zip(names, owners, strict=True)])


def _split(
    source: _Source,
    stores: tuple[BlockStore, BlockStore],
    holdout: float,
    seed: int,
    progress: bool,
) -> None:
    with progress_bar(progress, None, "row", "read", unit_scale=True) as bar:
        for block in _blocks(source):
            kept_out = held_out(block.games.astype(np.int64), holdout, seed)
            for store, chosen in zip(stores, (~kept_out, kept_out), strict=True):
                store.append(block.take(np.flatnonzero(chosen)))
            bar.update(len(block))
    if not stores[0]:
        cause = "the holdout took every game" if stores[1] else "there are no rows"
        raise InputError(f"{source.title}: {cause}")


def tune(
    coefficients: PathLike | Any,
    labels: PathLike | ArrayLike | None = None,
    *,
    phases: ArrayLike | None = None,
    games: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    full_phase: float = 1,
    scale: float = DEFAULT_SCALE,
    method: str = "logistic",
    ridge: float = LIGHT_RIDGE,
    holdout: float = 0.1,
    start: TunedWeights | PathLike | None = None,
    freeze: str | Iterable[str] = (),
    prior: TunedWeights | PathLike | None = None,
    errors: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    memory: str | float = DEFAULT_MEMORY,
    progress: bool = False,
) -> TrainResult[TunedWeights]:
    """Fit one weight to each column of coefficients; or two, where phases are given.

    `coefficients` is a CSV or .npz file, or else a matrix with its `labels` (from 0 to 1) and
    perhaps `phases` (from `full_phase` in the opening to 0), `games` and the columns' `names`.
    `scale` is the score that means odds of ten to one. The rest is as in `train`.
    """
    threads, number = job_count(jobs), method_number(method)
    budget = Budget.of(memory, threads)
    require_range("ridge", ridge, 0)
    require_range("holdout", holdout, 0, 0.95)
    require_range("the full phase", full_phase, 1)
    require_range("scale", scale, 1e-6)
    if not isinstance(coefficients, str | os.PathLike):
        found = Coefficients.checked(coefficients, labels, phases, games, full_phase)
        source = _whole("the matrix", found, names)
    elif phases is None and games is None:
        source = _open(Path(coefficients), labels, names, full_phase)
    else:
        raise InputError("a file of coefficients brings its own phases and games")

    names, points = source.names, scale / math.log(10)
    owners = [table_of(name)[0] for name in names]
    begun, target = _values(start, names), _values(prior, names)
    frozen = frozen_names(freeze, begun is not None or target is not None)
    target = np.zeros((len(names), 2)) if target is None else target
    begun = target.copy() if begun is None else begun
    is_offset = np.array([name == OFFSET for name in names])
    begun[is_offset] = 1
    free = _free(names, owners, frozen)
    load_solver(method)

    with block_stores(budget, holdout) as (fitted, kept_out):
        _split(source, (fitted, kept_out), holdout, seed, progress)
        objective, ridges = Objective(fitted, number, threads), np.full(len(names), float(ridge))
        problem = Problem(objective, begun / points, ridges, target / points, free, budget.solver)
        began = time.perf_counter()
        with progress_bar(progress, None, "pass", "fit") as bar:
            logits = solve(problem, on_pass=bar.update)
        fit_seconds = time.perf_counter() - began
        train_mse = objective.mean_squared_error(logits) or 0.0
        holdout_mse = replace(objective, blocks=kept_out).mean_squared_error(logits)
        uncertainty = None
        if errors:
            uncertainty = measure(
                replace(problem, start=logits), names, owners, scale=points,
                tapered=source.tapered, shared_numbers=True,
            )  # fmt: skip

    weights = (logits * points)[:, : 1 + source.tapered]
    problems = too_few_rows(fitted.rows, int(np.count_nonzero(weights[free])))
    for text in problems:
        warnings.warn(text, DataWarning, stacklevel=2)
    provenance = {
        "made_by": "train",
        "coefficients": source.title,
        "method": method,
        "ridge": ridge,
        "frozen": frozen,
        "full_phase": int(full_phase) if full_phase % 1 == 0 else full_phase,
        "holdout": holdout,
        "seed": seed,
        "rows": fitted.rows,
        "train_mse": train_mse,
        "holdout_mse": holdout_mse,
    }
    kept = [name for name in names if name != OFFSET]
    return TrainResult(
        TunedWeights(kept, weights[~is_offset], scale, provenance), fitted.rows, kept_out.rows,
        train_mse, holdout_mse, fit_seconds, problems, uncertainty,
    )  # fmt: skip
