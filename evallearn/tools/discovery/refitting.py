"""Fitting a discovery's model: the base's weights are pulled toward the base, and new ones to 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evallearn.features import Feature
from evallearn.features.declaration import feature_offsets
from evallearn.learning.ridges import PRIOR, Ridges, fit_with, group_of, try_other_ridges
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.tools.discovery.proposal import NEW_RIDGE
from evallearn.training.fit import model_parameters
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.errors import StandardErrors
from evallearn.training.solver.fit import FitSettings

FIRST_RIDGES: Ridges = {PRIOR: 120.0, "small": NEW_RIDGE, "medium": 30.0, "large": 30.0}

_STEPS = 10  # each fit starts from the last
_ENTRIES_SHOWN = 8


class Refitter:
    def __init__(self, base: Model, jobs: int) -> None:
        self._base = base
        self.settings = FitSettings(base.link, NEW_RIDGE, jobs, max_steps=_STEPS)

    def fit(self, model: Model, blocks: Sequence[Block], ridges: Ridges) -> Model:
        if not model.features:
            return model
        return as_stored(fit_with(ridges, model, blocks, self.settings, self._base))

    def better_ridges(
        self, model: Model, fitted: Sequence[Block], unseen: Sequence[Block], ridges: Ridges
    ) -> Ridges:
        """How far the base can be trusted, and how noisy large tables are, unseen games decide."""
        groups = {group_of(each, self._base) for each in model.features}
        for group in sorted(groups & {PRIOR, "large"}):
            ridges = try_other_ridges(
                ridges, group, model, fitted, unseen, self.settings, self._base
            )
        return ridges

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
