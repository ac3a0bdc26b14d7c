"""Fitting a discovery's model: the base's weights are pulled toward the base, and new ones to 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evallearn.features import Feature
from evallearn.features.declaration import feature_offsets
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.tools.discovery.proposal import NEW_RIDGE
from evallearn.training.fit import fit_model, model_parameters
from evallearn.training.ridges import FIRST_RIDGE, adjusted_ridges
from evallearn.training.solver.blocks import Block, row_count
from evallearn.training.solver.errors import StandardErrors
from evallearn.training.solver.fit import SMALL, FitSettings, Ridges

_NEW_TABLE_RIDGE = 30.0
_MOST_ADJUSTMENTS = 4  # in one round
_STEPS = 10  # each fit starts from the last
_ENTRIES_SHOWN = 8


class Refitter:
    def __init__(self, base: Model, jobs: int) -> None:
        self._base = base
        self.settings = FitSettings("logistic", NEW_RIDGE, jobs, max_steps=_STEPS)

    def fit(self, model: Model, blocks: Sequence[Block], ridges: Ridges) -> Model:
        if not model.features:
            return model
        settings = replace(self.settings, ridge=self._completed(model, ridges))
        return as_stored(fit_model(model, blocks, settings, prior=self._base))

    def _completed(self, model: Model, ridges: Ridges) -> dict[str, float]:
        known = {each.name for each in self._base.features}
        first = {
            x: FIRST_RIDGE if x in known else _NEW_TABLE_RIDGE
            for x in model_parameters(model).tables
        }
        return {name: ridges.get(name, x) for name, x in (first | {SMALL: NEW_RIDGE}).items()}

    def fit_with_better_ridges(
        self, model: Model, fitted: Sequence[Block], unseen: Sequence[Block], ridges: Ridges
    ) -> tuple[Model, dict[str, float]]:
        """How far the base can be trusted, and how noisy new tables are, unseen games decide."""
        model, ridges = self.fit(model, fitted, ridges), self._completed(model, ridges)
        for _ in range(_MOST_ADJUSTMENTS if len(ridges) > 1 else 0):
            parameters = model_parameters(model, prior=self._base)
            better = adjusted_ridges(
                [(parameters, unseen)], ridges, row_count(fitted), self.settings
            )
            if (better := better | {SMALL: NEW_RIDGE}) == ridges:
                break
            model, ridges = self.fit(model, fitted, better), better
        return model, ridges

    def errors(
        self, model: Model, features: Sequence[Feature], blocks: Sequence[Block]
    ) -> dict[str, dict[str, list[float | None]]]:
        """For each feature, the standard errors of its weights, with the base's held as they are.

        Of a large table, only the entries that move the scores most are measured.
        """
        if not features:
            return {}
        objective = self.settings.objective(blocks)
        own = objective.sums(model.weights / model.form.scale, own=True).own
        assert own is not None
        effects = own[:, 3] * (model.weights**2).sum(axis=1)
        starts = dict(zip(model.features, feature_offsets(model.features), strict=False))
        shown = {
            each: np.sort(np.argsort(-effects[start : start + each.size])[:_ENTRIES_SHOWN]).tolist()
            for each, start in starts.items()
            if each in features
        }
        free = np.zeros(len(model.weights), bool)
        free[[starts[each] + entry for each, entries in shown.items() for entry in entries]] = True
        parameters = replace(model_parameters(model), free=free, owners=(), names=list)
        errors = StandardErrors.measure(parameters, blocks, self.settings).errors
        known = np.where(np.isnan(errors), None, errors.round(4))  # type: ignore[call-overload]
        return {
            each.name: {each.label(x): known[starts[each] + x].tolist() for x in entries}
            for each, entries in shown.items()
        }
