"""Learn evaluation functions for board games from self-play, at engine speed.

The public names are listed in `api`. Each is imported on first use, with only what it needs.
"""

import ast
import functools
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# The things that users do. Each has a module in `api` and one in `cli`.
_AREAS = (
    "learning", "selfplay", "training", "matches", "workbench", "discovery", "files", "labelling",
    "playing", "engines", "solving", "games",
)  # fmt: skip


@functools.cache
def _homes() -> dict[str, str]:
    """The module that defines each public name. `api` is read: to run it would import them all."""
    sources = (Path(__file__).parent / "api" / f"{area}.py" for area in _AREAS)
    statements = (each for source in sources for each in ast.parse(source.read_bytes()).body)
    imports = (each for each in statements if isinstance(each, ast.ImportFrom))
    return {alias.name: str(each.module) for each in imports for alias in each.names}


if TYPE_CHECKING:
    from evallearn import textbook as textbook
    from evallearn.api.discovery import *  # noqa: F403
    from evallearn.api.engines import *  # noqa: F403
    from evallearn.api.files import *  # noqa: F403
    from evallearn.api.games import *  # noqa: F403
    from evallearn.api.labelling import *  # noqa: F403
    from evallearn.api.learning import *  # noqa: F403
    from evallearn.api.matches import *  # noqa: F403
    from evallearn.api.playing import *  # noqa: F403
    from evallearn.api.selfplay import *  # noqa: F403
    from evallearn.api.solving import *  # noqa: F403
    from evallearn.api.training import *  # noqa: F403
    from evallearn.api.workbench import *  # noqa: F403
else:  # a type checker that saw `__getattr__` would accept any name

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return sorted(_homes())
        if name in _homes():
            return getattr(importlib.import_module(_homes()[name]), name)
        if name.isalpha() and importlib.util.find_spec(f"evallearn.{name}"):
            return importlib.import_module(f"evallearn.{name}")
        raise AttributeError(f"module 'evallearn' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*_homes(), "textbook"]
