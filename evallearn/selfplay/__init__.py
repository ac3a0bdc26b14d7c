"""Making games to learn from."""

from evallearn.selfplay.generate import SelfPlayResult, self_play

__all__ = ["SelfPlayResult", "self_play"]
