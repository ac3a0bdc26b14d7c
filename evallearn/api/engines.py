"""Using a UCI engine, being one, and tuning a search."""

from evallearn.players import UciPlayer
from evallearn.players.uci.server import run_engine
from evallearn.workflows.spsa.tune import SpsaResult, spsa

__all__ = ["SpsaResult", "UciPlayer", "run_engine", "spsa"]
