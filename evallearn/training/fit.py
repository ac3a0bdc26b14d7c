"""Fitting a model's weights to blocks of rows."""

import importlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import require_range, unknown_name
from evallearn.fitting import passes
from evallearn.fitting.blocks import Block
from evallearn.fitting.form import MAX_WEIGHT, SCALE, Floats
from evallearn.fitting.objective import Objective
from evallearn.fitting.passes import LINEAR, METHODS
from evallearn.fitting.solver import Problem, descend, linear_algebra
from evallearn.models import Model

DEFAULT_RIDGE = 30.0
MAX_STEPS = 300


def solve(
    problem: Problem, max_steps: int = MAX_STEPS, on_pass: Callable[[], object] = lambda: None
) -> Floats:
    """The problem's best weights. An entry that no row has keeps its starting value."""
    if problem.objective.method == LINEAR:
        from evallearn.fitting.linear import is_small, solve_linear

        if is_small(problem):
            return solve_linear(problem)
    return descend(problem, max_steps, on_pass)


def method_number(method: str) -> int:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    return METHODS.index(method)


def load_solver(method: str) -> None:
    """Import and compile all that a fit needs, so that timing one measures the fit alone."""
    if method_number(method) == LINEAR:
        importlib.import_module("evallearn.fitting.linear")
    linear_algebra()
    passes.add_loss.load()
    passes.add_joint_curvature.load()


def free_entries(model: Model, frozen: str | Iterable[str]) -> NDArray[np.bool_]:
    """Which entries may move. `frozen` names features, sets, or weights: "material: pawn"."""
    sizes = [each.size for each in model.features]
    free = np.ones(len(model.weights), bool)
    for name in frozen.split(",") if isinstance(frozen, str) else frozen:
        owner, _, label = (part.strip() for part in name.partition(":"))
        chosen = [each for each in model.features if owner in (each.name, *each.sets)]
        if not chosen:
            known = [each.name for each in model.features]
            raise unknown_name("feature to freeze", owner, known)
        held = np.repeat([each in chosen for each in model.features], sizes)
        if label:
            labels = np.array([text for each in chosen for text in each.labels()])
            if label not in labels:
                raise unknown_name(f"weight of {owner}", label, labels[:100].tolist())
            held[held.copy()] = labels == label
        free &= ~held
    return free


def model_problem(
    start: Model,
    blocks: Sequence[Block],
    *,
    method: str,
    ridge: float,
    jobs: int,
    frozen: str | Iterable[str] = (),
    prior: Model | None = None,
    memory: float = math.inf,
) -> Problem:
    """The ridge pulls toward `prior`, or else toward zero; then it spares the material."""
    require_range("ridge", ridge, 0)
    known = () if prior is None else prior.features
    pulled = [each.textbook is None or each in known for each in start.features]
    target = 0 * start.weights if prior is None else prior.with_features(start.features).weights
    return Problem(
        Objective(blocks, method_number(method), jobs),
        start=start.weights / SCALE,
        ridge=np.repeat(pulled, [each.size for each in start.features]) * float(ridge),
        prior=target / SCALE,
        free=free_entries(start, frozen),
        memory=memory,
    )


def fit_model(
    start: Model,
    blocks: Sequence[Block],
    *,
    method: str,
    ridge: float,
    jobs: int,
    frozen: str | Iterable[str] = (),
    prior: Model | None = None,
    memory: float = math.inf,
    max_steps: int = MAX_STEPS,
    on_pass: Callable[[], object] = lambda: None,
) -> Model:
    """`start` with its weights fitted to the blocks, but for the `frozen` ones."""
    problem = model_problem(
        start, blocks, method=method, ridge=ridge, jobs=jobs, frozen=frozen, prior=prior,
        memory=memory,
    )  # fmt: skip
    moved = solve(problem, max_steps, on_pass) - problem.start  # exactly 0 where frozen
    weights = np.clip(start.weights + moved * SCALE, -MAX_WEIGHT, MAX_WEIGHT)
    return replace(start, weights=weights, link="linear" if method == "linear" else "logistic")


def model_error(model: Model, blocks: Sequence[Block], jobs: int) -> float | None:
    """The mean squared error of the model's predicted result; None if there are no rows."""
    return Objective(blocks, method_number(model.link), jobs).mean_squared_error(
        model.weights / SCALE
    )
