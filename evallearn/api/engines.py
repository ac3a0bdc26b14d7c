"""Using a UCI engine, and being one."""

from evallearn.players import UciPlayer
from evallearn.players.uci.server import run_engine

__all__ = ["UciPlayer", "run_engine"]
