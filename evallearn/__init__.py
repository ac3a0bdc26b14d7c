"""Learn evaluation functions for board games from self-play, at engine speed.

The public names are listed in `api`, and imported on first use so that commands start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from evallearn.api.chance import *  # noqa: F403
    from evallearn.api.classic import *  # noqa: F403
    from evallearn.api.core import *  # noqa: F403
    from evallearn.api.engines import *  # noqa: F403
    from evallearn.api.files import *  # noqa: F403
    from evallearn.api.fitting import *  # noqa: F403
    from evallearn.api.workbench import *  # noqa: F403

_AREAS = ("core", "chance", "classic", "files", "engines", "workbench", "fitting")  # lightest first


def __getattr__(name: str) -> Any:
    areas = (importlib.import_module(f"evallearn.api.{area}") for area in _AREAS)
    if name == "__all__":
        return sorted(public for area in areas for public in area.__all__)
    if not name.startswith("_"):
        for area in areas:
            if name in area.__all__:
                return getattr(area, name)
    raise AttributeError(f"module 'evallearn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
