"""The commands that meet other engines and people."""

from typing import Any

COMMANDS: list[Any] = []
