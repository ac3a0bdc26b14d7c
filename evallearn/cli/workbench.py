"""The commands that test and explain features."""

from typing import Any

COMMANDS: list[Any] = []
