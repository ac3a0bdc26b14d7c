"""The commands that run the textbook algorithms."""

from typing import Any

COMMANDS: list[Any] = []
