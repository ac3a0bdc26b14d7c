"""The commands that bring files in and take them out."""

from typing import Any

COMMANDS: list[Any] = []
