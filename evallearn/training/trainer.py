"""`train`: from datasets to a model."""

import itertools
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evallearn.datasets import Dataset, GameBatch
from evallearn.datasets.digest import Digest
from evallearn.datasets.replay import REPLAY_POSITIONS
from evallearn.errors import DataWarning, InputError, require_range
from evallearn.features import Model
from evallearn.features.model_file import as_model, as_stored
from evallearn.features.registry import FeatureChoice
from evallearn.native.threads import StopFlag, job_count, map_threads
from evallearn.progress import progress_bar
from evallearn.search.rollouts import RolloutPolicy
from evallearn.storage import PathLike
from evallearn.training.fit import DEFAULT_RIDGE, fit_model, load_solver, model_error
from evallearn.training.health import Health
from evallearn.training.labels import DEFAULT_LAMBDA, DEFAULT_ROLLOUTS, Labelling
from evallearn.training.rows import Block, RowMaker

DatasetChoice = Dataset | PathLike | Sequence[Dataset | PathLike]

_BATCHES_PER_THREAD = 8  # read ahead at a time


@dataclass(frozen=True)
class TrainResult:
    model: Model
    rows: int  # those fitted
    holdout_rows: int
    train_mse: float
    holdout_mse: float | None
    fit_seconds: float  # of the fit alone, without reading or extraction
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "model"}
        return fields | {"weights": self.model.weight_count}


def open_datasets(chosen: DatasetChoice) -> list[Dataset]:
    """One or more datasets, all of one game."""
    items = [chosen] if isinstance(chosen, Dataset | str | os.PathLike) else chosen
    datasets = [item if isinstance(item, Dataset) else Dataset(item) for item in items]
    if not datasets:
        raise InputError("give at least one dataset")
    for other in datasets[1:]:
        if other.game_name != datasets[0].game_name:
            raise InputError(
                f"{datasets[0].path} holds {datasets[0].game_name}, "
                f"and {other.path} holds {other.game_name}"
            )
    return datasets


def make_blocks(
    maker: RowMaker, batches: Iterable[GameBatch], jobs: int, health: Health | None = None
) -> Iterator[tuple[Block, Block]]:
    """Each part of the batches as training rows and holdout rows, in order, made on every core."""
    stop = StopFlag()
    parts = (part for batch in batches for part in batch.split(REPLAY_POSITIONS))
    while group := list(itertools.islice(parts, _BATCHES_PER_THREAD * jobs)):
        yield from map_threads(lambda part: maker.blocks(part, stop, health), group, jobs, stop)


def train(
    datasets: DatasetChoice,
    *,
    features: FeatureChoice | None = None,
    method: str = "logistic",
    label: str = "td",
    ridge: float = DEFAULT_RIDGE,
    holdout: float = 0.1,
    quiet_only: bool = True,
    start: Model | PathLike | None = None,
    td_lambda: float = DEFAULT_LAMBDA,
    rollouts: int = DEFAULT_ROLLOUTS,
    rollout_model: Model | PathLike | None = None,
    rollout_cutoff: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> TrainResult:
    """Fit a model to the positions of one or more datasets. Save it with `result.model.save`.

    `label` may be a blend, such as "outcome:0.3,score:0.7". `holdout` is the share of the games
    that is kept out of the fit. The fit begins at `start`, whose features are then the default.
    Doubts about the data are raised as `DataWarning`s, and listed in the result.
    """
    sources, threads = open_datasets(datasets), job_count(jobs)
    game = sources[0].game
    require_range("ridge", ridge, 0)
    model = Model.zeros(game, features) if start is None else as_model(game, start)
    model = model if features is None else model.with_features(features)
    guide = None if rollout_model is None else as_model(game, rollout_model)
    policy = RolloutPolicy(guide, cutoff=rollout_cutoff)
    labelling = Labelling(label, td_lambda, rollouts, policy, seed)
    maker = RowMaker(game, model.features, labelling, quiet_only, holdout, seed)
    load_solver(method)

    health, digest = Health(), Digest()
    fitted, held_out = _read_rows(sources, maker, threads, health, digest, progress)
    began = time.perf_counter()
    with progress_bar(progress, None, "pass", "fit") as bar:
        model = fit_model(
            model, fitted, method=method, ridge=ridge, jobs=threads, on_pass=bar.update
        )
    fit_seconds = time.perf_counter() - began

    problems = health.problems(int(np.count_nonzero(model.weights)))
    for problem in problems:
        warnings.warn(problem, DataWarning, stacklevel=2)
    model = as_stored(model)
    rows = sum(map(len, fitted))
    train_mse, holdout_mse = (model_error(model, part, threads) for part in (fitted, held_out))
    provenance = {
        "made_by": "train",
        "datasets": [source.path.resolve().name for source in sources],
        "digest": str(digest),
        "method": method,
        **labelling.describe(),
        "ridge": ridge,
        "holdout": holdout,
        "quiet_only": quiet_only,
        "seed": seed,
        "rows": rows,
        "train_mse": train_mse,
        "holdout_mse": holdout_mse,
        "health": health.summary(),
    }
    model = replace(model, provenance=provenance)
    return TrainResult(
        model, rows, health.rows - rows, train_mse or 0.0, holdout_mse, fit_seconds, problems
    )


def _read_rows(
    sources: list[Dataset],
    maker: RowMaker,
    jobs: int,
    health: Health,
    digest: Digest,
    progress: bool,
) -> tuple[list[Block], list[Block]]:
    def batches() -> Iterator[GameBatch]:
        for source in sources:
            for batch in source.batches():
                digest.add(batch)
                yield batch

    fitted: list[Block] = []
    held_out: list[Block] = []
    with progress_bar(progress, None, "row", "extract", unit_scale=True) as bar:
        for training, holdout in make_blocks(maker, batches(), jobs, health):
            fitted += [training] if len(training) else []
            held_out += [holdout] if len(holdout) else []
            bar.update(len(training) + len(holdout))
    names = ", ".join(str(source.path) for source in sources)
    if health.games == 0:
        raise InputError(f"the dataset {names} is empty")
    if health.rows == 0:
        kind = "quiet position" if maker.quiet_only else "position"
        raise InputError(f"no {kind} in {names} has the label {maker.labelling.label!r}")
    if not fitted:
        raise InputError(f"the holdout took every game of {names}; add games, or lower the holdout")
    return fitted, held_out
