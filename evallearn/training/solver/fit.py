"""A fit: the weights to find, the settings, and the choice of a solver."""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import require_range, unknown_name
from evallearn.features.form import Floats, Form
from evallearn.progress import progress_bar
from evallearn.training.solver import passes
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.lbfgs import Problem, descend, linear_algebra
from evallearn.training.solver.objective import Objective
from evallearn.training.solver.passes import METHODS

_OPENING_STEPS = 4


@dataclass(frozen=True)
class FitSettings:
    method: str = "logistic"
    ridge: float = 0
    jobs: int = 1
    memory: float = math.inf  # bytes for the solver's own arrays
    max_steps: int = 300
    progress: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown_name("method", self.method, METHODS)
        require_range("ridge", self.ridge, 0)

    @property
    def link(self) -> str:
        return "linear" if self.method == "linear" else "logistic"

    def objective(self, blocks: Sequence[Block]) -> Objective:
        return Objective(blocks, METHODS.index(self.method), self.jobs)

    def load_solver(self) -> None:
        """Import and compile all that a fit needs, so that timing one measures the fit alone."""
        if self.method == "linear":
            importlib.import_module("evallearn.training.solver.linear")
        linear_algebra()
        passes.add_loss.load()
        passes.add_joint_curvature.load()
        passes.fill_derivatives.load()


@dataclass(frozen=True)
class Tie:
    """For each side, these entries' values sum to a constant plus `multiples` of the material's."""

    entries: slice
    shares: Floats  # how much of that sum each entry has in real positions, in each phase
    material: NDArray[np.intp]
    multiples: Floats

    def mean(self, weights: Floats) -> Floats:
        found: Floats = np.einsum("ep,ep...->p...", self.shares, weights[self.entries])
        return found

    def shift(self, weights: Floats, amount: Floats) -> None:
        weights[self.entries] -= amount
        weights[self.material] += np.multiply.outer(self.multiples, amount)


@dataclass(frozen=True)
class Parameters:
    """A pair of weights in points for each entry, and what a fit may do with each."""

    form: Form
    weights: Floats
    free: NDArray[np.bool_] | bool = True
    pulled: NDArray[np.bool_] | bool = True  # by the ridge, toward the prior
    prior: Floats | float = 0
    names: Callable[[], list[str]] = list  # made only when asked for, as there may be millions
    owners: Sequence[str] = ()  # each entry's feature
    ties: Sequence[Tie] = ()

    def problem(self, blocks: Sequence[Block], settings: FitSettings) -> Problem:
        start = self.weights / self.form.scale
        ridge = np.full(len(start), self.pulled) * float(settings.ridge)
        prior, free = (
            np.full(start.shape, self.prior / self.form.scale),
            np.full(len(start), self.free),
        )
        return Problem(settings.objective(blocks), start, ridge, prior, free, settings.memory)


def fit_weights(start: Parameters, blocks: Sequence[Block], settings: FitSettings) -> Floats:
    """The best weights. A frozen entry, or one that no row has, keeps exactly its value."""
    problem = start.problem(blocks, settings)
    return start.weights + (_solve(problem, settings) - problem.start) * start.form.scale


def with_equal_halves(
    fitted: Parameters, chosen: NDArray[np.bool_], blocks: Sequence[Block], settings: FitSettings
) -> Parameters:
    """Each chosen entry frozen at the one weight, for both phases, that costs the least loss."""
    own = settings.objective(blocks).sums(fitted.weights / fitted.form.scale, own=True).own
    assert own is not None
    stiffness = own[:, :2] + own[:, 1:3] + 1e-12
    means = (stiffness * fitted.weights).sum(axis=1) / stiffness.sum(axis=1)
    weights = np.where(chosen[:, None], means[:, None], fitted.weights)
    return replace(fitted, weights=weights, free=fitted.free & ~chosen)


def _scales_nothing_yet(problem: Problem) -> bool:
    """While every score is 0, no row says anything of the weights that scale it."""
    if not len(problem.objective.blocks):
        return False
    rows = problem.objective.blocks[0].rows
    return rows.is_scaled and not rows.unscaled_scores(problem.start).any()


def _solve(problem: Problem, settings: FitSettings) -> Floats:
    if settings.method == "linear":
        from evallearn.training.solver import linear  # scikit-learn is slow to import

        if linear.is_small(problem):
            return linear.solve_linear(problem)
    with progress_bar(settings.progress, None, "pass", "fit") as bar:
        if _scales_nothing_yet(problem):
            problem = replace(problem, start=descend(problem, _OPENING_STEPS, bar.update))
        return descend(problem, settings.max_steps, bar.update)
