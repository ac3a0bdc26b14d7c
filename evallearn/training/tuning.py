"""`tune`: fitting someone's own engine from its coefficients, with no game rules involved."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallearn.errors import InputError, require_range, unknown_name
from evallearn.fitting.blocks import Block, Split
from evallearn.fitting.fit import FitSettings, Parameters
from evallearn.fitting.form import Floats, Form, as_pairs
from evallearn.formats.tuned import DEFAULT_SCALE, TunedWeights, table_of
from evallearn.native.threads import job_count
from evallearn.storage import PathLike
from evallearn.training.coefficients import Coefficients, CoefficientTable, read_matrix
from evallearn.training.driver import TrainResult, fit_figures, frozen_names, run_fit
from evallearn.training.memory import DEFAULT_MEMORY, Budget
from evallearn.training.rows import held_out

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
        [(name, copies)] = Counter(self.names).most_common(1)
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


def _blocks(source: _Source, holdout: float, seed: int) -> Iterator[tuple[Block, Block]]:
    """Each block's rows to fit, and its rows to hold out."""
    rows = 0
    for part in source.parts:
        for block in part.blocks(rows):
            kept_out = held_out(block.games.astype(np.int64), holdout, seed)
            yield block.take(np.flatnonzero(~kept_out)), block.take(np.flatnonzero(kept_out))
        rows += len(part.labels)


def _values(given: TunedWeights | PathLike | None, names: list[str]) -> Floats | None:
    """A pair of points for each name; 0 for one that `given` lacks."""
    if given is None:
        return None
    known = given if isinstance(given, TunedWeights) else TunedWeights.load(given)
    pairs = dict(zip(known.names, as_pairs(known.weights, len(known.names)), strict=True))
    if pairs.keys().isdisjoint(names):
        raise InputError(f"{given} names none of the columns")
    return np.array([pairs.get(name, (0, 0)) for name in names], np.float64)


def _free(names: list[str], owners: list[str], frozen: list[str]) -> NDArray[np.bool_]:
    if unknown := set(frozen) - {*names, *owners}:
        raise unknown_name("weight to freeze", min(unknown), list(dict.fromkeys(owners))[:100])
    held = {*frozen, OFFSET}
    return np.array([held.isdisjoint(pair) for pair in zip(names, owners, strict=True)])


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

    The arguments that are not listed here are as in `train`.

    Args:
        coefficients: A CSV or .npz file, or a dense or sparse matrix with a row for each position.
        labels: For a matrix, each row's result from 0 to 1; for an .npz file, a CSV file of them.
        phases: For a matrix, each row's phase, from `full_phase` in the opening down to 0.
        games: For a matrix, each row's game. Without it, each row is a game of its own.
        names: The names of a matrix's columns. One named "offset" is added as it is.
        full_phase: The phase of the opening.
        scale: The score that means odds of ten to one.

    Returns:
        The tuned weights, and how well they predict the fitted rows and those held out.

    Raises:
        InputError: A setting or the data cannot be used. For a table, the message names the line.
    """
    threads = job_count(jobs)
    budget = Budget.of(memory, threads)
    settings = FitSettings(method, ridge, threads, budget.solver, progress=progress)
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

    names, form = source.names, Form(source.tapered, scale / math.log(10))
    owners = [table_of(name)[0] for name in names]
    begun, target = _values(start, names), _values(prior, names)
    frozen = frozen_names(freeze, begun is not None or target is not None)
    target = np.zeros((len(names), 2)) if target is None else target
    begun = target.copy() if begun is None else begun
    is_offset = np.array([name == OFFSET for name in names])
    begun[is_offset] = 1
    free = _free(names, owners, frozen)
    parameters = Parameters(form, begun, free, prior=target, names=names.copy, owners=owners)

    with closing(Split(budget.rows, holdout, shared_numbers=True)) as rows:
        rows.fill(_blocks(source, holdout, seed), progress)
        if not rows.fitted:
            cause = "the holdout took every game" if rows.held_out else "there are no rows"
            raise InputError(f"{source.title}: {cause}")
        weights, result = run_fit(parameters, rows, settings, errors)

    provenance = {
        "made_by": "train",
        "coefficients": source.title,
        "method": method,
        "ridge": ridge,
        "frozen": frozen,
        "full_phase": int(full_phase) if full_phase % 1 == 0 else full_phase,
        "holdout": holdout,
        "seed": seed,
        **fit_figures(result),
    }
    kept = [name for name in names if name != OFFSET]
    tuned = TunedWeights(kept, form.used(weights)[~is_offset], scale, provenance)
    return replace(result, model=tuned)
