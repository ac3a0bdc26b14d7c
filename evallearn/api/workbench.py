"""Users' features and games, and the tools that test them."""

from evallearn.games import register_game
from evallearn.games.conformance import check_game
from evallearn.models.explanation import Explanation, explain
from evallearn.reports import write_report
from evallearn.workflows.workbench.ablation import AblateResult, ablate
from evallearn.workflows.workbench.trial import TryResult, try_features

__all__ = [
    "AblateResult",
    "Explanation",
    "TryResult",
    "ablate",
    "check_game",
    "explain",
    "register_game",
    "try_features",
    "write_report",
]
