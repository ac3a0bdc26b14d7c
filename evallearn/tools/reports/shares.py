"""What each feature contributes to the score, and what it costs."""

from dataclasses import dataclass

import numpy as np

from evallearn.features import Feature
from evallearn.models.cost import feature_nanoseconds
from evallearn.tools.reports.sample import Sample


@dataclass(frozen=True)
class Share:
    feature: Feature
    variation: float  # its covariance with the score over the score's variance: these sum to 1
    deviation: float  # of its own points
    nanoseconds: float  # for one position


def feature_shares(sample: Sample) -> list[Share]:
    """Each feature's part, the largest first."""
    parts = sample.parts - sample.parts.mean(axis=0)
    covariances = np.einsum("pf,p->f", parts, parts.sum(axis=1))
    variations = covariances / (covariances.sum() or 1)
    costs = feature_nanoseconds(sample.model, rounds=3)
    figures = zip(sample.model.features, variations, parts.std(axis=0), strict=True)
    shares = [Share(each, float(x), float(spread), costs[each]) for each, x, spread in figures]
    return sorted(shares, key=lambda share: -share.variation)
