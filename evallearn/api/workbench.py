"""Writing features, and testing and explaining them."""

from evallearn.features import Feature, Terms, feature, list_features
from evallearn.features.plugins import load_plugin
from evallearn.models.explanation import Entry, Explanation, Term, explain
from evallearn.reports import write_report
from evallearn.workflows.workbench.ablation import AblateResult, FeatureWorth, ablate
from evallearn.workflows.workbench.trial import try_features
from evallearn.workflows.workbench.trial_result import TryResult

__all__ = [
    "AblateResult", "Entry", "Explanation", "Feature", "FeatureWorth", "Term", "Terms", "TryResult",
    "ablate", "explain", "feature", "list_features", "load_plugin", "try_features", "write_report",
]  # fmt: skip
