"""Fitting the features of a trial on top of its base."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evallearn.features import Feature
from evallearn.features.declaration import feature_offsets
from evallearn.features.form import Floats
from evallearn.models import Model
from evallearn.models.calibration import scaled
from evallearn.models.model import as_stored
from evallearn.tools.workbench.evidence import Evidence
from evallearn.training.fit import fit_model, model_parameters
from evallearn.training.ridges import choose_ridges
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.errors import StandardErrors
from evallearn.training.solver.fit import SMALL, FitSettings, Ridges

_WEIGHTS_SHOWN = 8
SMALL_RIDGE = 30.0  # for a few new weights: a stronger one would hide how little is known of them
_UNMEASURED_POINTS = 8  # the standard error of what a feature adds to a score, where it applies
_CLEAR = 3  # standard errors: a weight so far from 0 has been measured, however roughly


@dataclass(frozen=True)
class FitFigures:
    """What the fit of a trial found. Errors are standard errors, clustered by game."""

    games: int
    rows: int
    holdout_mse: float
    holdout_gain: float
    holdout_gain_error: float
    feature_gains: dict[str, list[float]]  # each new feature's own gain, and its error
    weights: dict[str, list[float]]  # the largest of the new ones, by phase
    weight_errors: dict[str, list[float | None]]
    too_rare: list[str] = field(default_factory=list)  # the features that the rows did not measure


class TrialFitter:
    """Fits some or all of the features that `widened` has beyond `base`, at the labels' scale."""

    def __init__(
        self, evidence: Evidence, base: Model, widened: Model, refit: bool, ridge: float | None
    ) -> None:
        self._evidence, self._base, self._scale = evidence, base, evidence.best_scale(widened)
        self._start, self._refits = scaled(widened, self._scale), refit and bool(base.features)
        self._new = [each for each in widened.features if each not in base.features]
        self._all_rows = evidence.fitted + evidence.held_out
        self._settings = FitSettings(jobs=evidence.jobs)
        self.fit = functools.cache(self._fit)
        self._settings = replace(self._settings, ridge=self._ridges() if ridge is None else ridge)

    def _frozen(self, chosen: Sequence[Feature]) -> list[str]:
        free = [*chosen, *(self._base.features if self._refits else ())]
        return [each.name for each in self._start.features if each not in free]

    def _ridges(self) -> Ridges:
        start = model_parameters(self._start, self._frozen(self._new), self._start)
        if not any(np.any(np.asarray(start.free)[table]) for table in start.tables.values()):
            return {SMALL: SMALL_RIDGE}
        rows = self._evidence
        choice = choose_ridges(start, rows.fitted, self._settings, False, rows.rows_per_game)
        return {**choice.ridges, SMALL: SMALL_RIDGE}

    def _fitted(self, blocks: list[Block], chosen: Sequence[Feature]) -> Model:
        if not chosen and not self._refits:
            return self._start
        return fit_model(self._start, blocks, self._settings, self._frozen(chosen), self._start)

    @functools.cached_property
    def control(self) -> Model:
        """What the new models play: the base, or the base refitted alike."""
        if not self._refits:
            return self._base
        refitted = scaled(self._fitted(self._all_rows, []), 1 / self._scale)
        return as_stored(refitted.with_features(self._base.features))

    @functools.cached_property
    def _measured_control(self) -> Model:
        return self._fitted(self._evidence.fitted, [])

    def _fit(self, chosen: tuple[Feature, ...]) -> tuple[Model, FitFigures]:
        """Once the gain is known, the holdout joins the other rows for the weights that play."""
        evidence, base = self._evidence, self._base
        gain = evidence.gain(self._fitted(evidence.fitted, chosen), self._measured_control)
        best = self._fitted(self._all_rows, chosen)
        errors, rare = self._errors(best, chosen)
        model = as_stored(scaled(best, 1 / self._scale))
        if not self._refits:
            added = model.weights[len(base.weights) :]
            model = replace(model, weights=np.concatenate([base.weights, added]))
        is_new = np.repeat([x in chosen for x in best.features], [x.size for x in best.features])
        sizes = np.where(is_new, np.abs(model.weights).sum(axis=1), -1)
        largest = np.sort(np.argsort(-sizes, kind="stable")[: min(_WEIGHTS_SHOWN, is_new.sum())])
        names, used = model.weight_names(), model.form.used(model.weights)
        known = np.where(np.isnan(errors), np.array(None), errors)
        return model.with_features([*base.features, *chosen]), FitFigures(
            evidence.games, sum(map(len, self._all_rows)), gain.control_mse, gain.share, gain.error,
            {each.name: [gain.share, gain.error] for each in chosen},
            {names[row]: used[row].tolist() for row in largest},
            {names[row]: known[row].tolist() for row in largest}, rare,
        )  # fmt: skip

    def _errors(self, best: Model, chosen: Sequence[Feature]) -> tuple[Floats, list[str]]:
        """The standard errors in the base's points, and the features that are too rare to judge."""
        frozen = [each.name for each in best.features if each not in chosen]
        added_only = replace(model_parameters(best, frozen, self._start), owners=())
        shared = self._evidence.rows_per_game
        found = StandardErrors.measure(added_only, self._all_rows, self._settings, None, shared)
        squares = sum(
            np.bincount(x.rows.indices, x.rows.values**2, len(best.weights)) for x in self._all_rows
        )
        typical = np.sqrt(np.maximum(squares, 1) / np.maximum(found.counts, 1))
        doubts = np.nan_to_num(found.errors, nan=np.inf)
        is_known = doubts.min(axis=1) * typical < _UNMEASURED_POINTS * self._scale
        is_known |= (np.abs(found.weights) > _CLEAR * doubts).any(axis=1)
        starts = dict(zip(best.features, feature_offsets(best.features), strict=False))
        rare = [x.name for x in chosen if not is_known[starts[x] : starts[x] + x.size].any()]
        units = [1 if each.scales else self._scale for each in best.features]
        return found.errors / np.repeat(units, [x.size for x in best.features])[:, None], rare
