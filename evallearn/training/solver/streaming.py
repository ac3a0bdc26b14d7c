"""Minimising the loss over more rows than an exact fit can afford: averaged stochastic descent.

Each entry has a fixed rate, the geometric mean of its variances before and after the data:
1 / sqrt(ridge × (ridge + curvature)). The result is the mean of the later iterates, as in
Polyak-Ruppert averaging. Other threads make the rows, so the result does not depend on `jobs`.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from evallearn.features.form import Floats
from evallearn.native.threads import map_threads
from evallearn.training.solver import passes
from evallearn.training.solver.blocks import row_count, sample_of
from evallearn.training.solver.lbfgs import Problem

_CAUTION = 3.0  # multiplies the curvature in a rate
_HASTE = 3.0  # multiplies the rates before the last pass
_LEAST_RIDGE = 5.0  # in a rate
_SAMPLED_TERMS = 4e7  # from which the curvatures are estimated
_UNAVERAGED = 0.3  # the share of the last pass that only leaves its start behind
_SWEEPS = 100  # in a pass: each applies the ridge to every weight, and adds them to the mean


def stream(problem: Problem, pass_count: int, on_rows: Callable[[int], object]) -> Floats:
    """Weights near the problem's best, from a start that is roughly right."""
    blocks, method = problem.objective.blocks, problem.objective.method
    jobs = problem.objective.jobs
    total, weights, last_rates = row_count(blocks), problem.start.copy(), _rates(problem)
    mean, averaged, random = np.zeros_like(weights), 0.0, np.random.default_rng(total)
    for number in range(pass_count):
        done, swept, is_last = 0, 0, number == pass_count - 1
        rates = last_rates if is_last else _HASTE * last_rates
        order = random.permutation(len(blocks)).tolist()
        with closing(map_threads(blocks.__getitem__, order, jobs, ahead=1)) as shuffled:
            for block in shuffled:
                rows = block.rows.compiled()
                passes.step_through(
                    rows, block.labels, random.permutation(len(block)), method, weights, rates
                )
                done += len(block)
                on_rows(len(block))
                if done - swept >= total / _SWEEPS or done == total:
                    is_averaged = is_last and done > _UNAVERAGED * total
                    passes.sweep(
                        weights, len(weights), rates, problem.ridge, problem.prior,
                        (done - swept) / total, mean if is_averaged else None,
                    )  # fmt: skip
                    swept, averaged = done, averaged + is_averaged * (done - swept) / total
    return np.where(problem.free[:, None], mean / averaged, problem.start)


def _rates(problem: Problem) -> Floats:
    blocks = problem.objective.blocks
    sample = sample_of(blocks, _SAMPLED_TERMS)
    own = replace(problem.objective, blocks=sample).sums(problem.start, own=True).own
    curvature = (own[:, 0] + own[:, 2]) * row_count(blocks) / row_count(sample)
    ridge = np.maximum(problem.ridge, _LEAST_RIDGE)
    return np.asarray(problem.free / np.sqrt(ridge * (ridge + _CAUTION * curvature)))
