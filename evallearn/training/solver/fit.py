"""A fit: the weights to find, the settings, and the choice of a solver."""

import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import require_range, unknown_name
from evallearn.features.form import Floats, Form
from evallearn.progress import progress_bar
from evallearn.training.solver import passes
from evallearn.training.solver.blocks import Block, row_count, sample_of, term_count
from evallearn.training.solver.lbfgs import Problem, descend, linear_algebra
from evallearn.training.solver.objective import Objective
from evallearn.training.solver.streaming import stream

METHODS = ("logistic", "linear", "texel")
SMALL = "small"  # in place of a table's name, for the entries that are in no table
SAMPLE_TERMS = 5e7  # that stand for all the rows, where those are too many

Ridges = Mapping[str, float]  # by table

_OPENING_STEPS, _PILOT_STEPS = 4, 30
_STREAMED_ROWS, _MOST_PASSES = 2e7, 4  # it passes over the rows until it has seen so many


@dataclass(frozen=True)
class FitSettings:
    method: str = "logistic"
    ridge: float | Ridges = 0
    jobs: int = 1
    memory: float = math.inf  # bytes for the solver's own arrays
    max_steps: int = 300  # few mean that the start is nearly right
    progress: bool = False
    exact_terms: float = 2e8  # rows with more are streamed

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown_name("method", self.method, METHODS)
        for ridge in self.ridge.values() if isinstance(self.ridge, Mapping) else [self.ridge]:
            require_range("ridge", ridge, 0)

    def objective(self, blocks: Sequence[Block]) -> Objective:
        loss = passes.TEXEL if self.method == "texel" else passes.LOGISTIC
        return Objective(blocks, loss, self.jobs)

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
    pulled: Floats | float = 1  # multiplies the ridge, which pulls toward the prior
    prior: Floats | float = 0
    names: Callable[[], list[str]] = list  # made only when asked for, as there may be millions
    owners: Sequence[str] = ()  # each entry's feature
    ties: Sequence[Tie] = ()
    tables: Mapping[str, Any] = field(default_factory=dict)  # the entries of each, as an index

    def entries_of(self, table: str) -> NDArray[np.bool_]:
        """Which entries have this table's ridge."""
        chosen = np.full(len(self.weights), table == SMALL)
        for name, entries in self.tables.items():
            if table in (name, SMALL):
                chosen[entries] = table != SMALL
        return chosen

    def problem(self, blocks: Sequence[Block], settings: FitSettings) -> Problem:
        start = self.weights / self.form.scale
        ridges = settings.ridge if isinstance(settings.ridge, Mapping) else {SMALL: settings.ridge}
        ridge = np.full(len(start), float(ridges[SMALL]))
        for name, entries in self.tables.items():
            ridge[entries] = ridges.get(name, ridges[SMALL])
        ridge *= self.pulled
        prior = np.full(start.shape, self.prior / self.form.scale)
        free = np.full(len(start), self.free)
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
    blocks = problem.objective.blocks
    if term_count(blocks) <= settings.exact_terms:
        return _solve_exactly(problem, settings)
    is_near = settings.max_steps < _PILOT_STEPS
    if not is_near:
        pilot = replace(problem, objective=settings.objective(sample_of(blocks, SAMPLE_TERMS)))
        found = _solve_exactly(pilot, replace(settings, max_steps=_PILOT_STEPS))
        problem = replace(problem, start=found)
    count = 1 if is_near else min(math.ceil(_STREAMED_ROWS / row_count(blocks)), _MOST_PASSES)
    with progress_bar(
        settings.progress, count * row_count(blocks), "row", "fit", unit_scale=True
    ) as bar:
        return stream(problem, count, bar.update)


def _solve_exactly(problem: Problem, settings: FitSettings) -> Floats:
    with progress_bar(settings.progress, None, "pass", "fit") as bar:
        if _scales_nothing_yet(problem):
            problem = replace(problem, start=descend(problem, _OPENING_STEPS, bar.update))
        return descend(problem, settings.max_steps, bar.update)


def errors_by_game(
    start: Parameters, candidates: Sequence[Floats], blocks: Sequence[Block], jobs: int
) -> Floats:
    """For each set of weights in points, each game's summed squared error of predicted results."""
    in_logits = [weights / start.form.scale for weights in candidates]
    return FitSettings(jobs=jobs).objective(blocks).errors_by_game(in_logits)
