"""The command line, with a module for each thing that users do.

Heavy imports stay inside the commands, so that they start quickly.
"""

from evallearn.cli.app import main

__all__ = ["main"]
