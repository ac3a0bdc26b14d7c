"""Scoring positions with a teacher or with endgame tables."""

from evallearn.players.endgames import EndgameTable, endgame_table
from evallearn.workflows.labelling.label import LabelResult, label

__all__ = ["EndgameTable", "LabelResult", "endgame_table", "label"]
