"""Progress bars on standard error."""

import sys
from typing import Any


def progress_bar(
    shown: bool, total: float | None, unit: str, description: str, delay: float = 0.5, **more: Any
) -> Any:
    """A tqdm bar that stays out of sight for short work, and updates rarely in a log file."""
    from tqdm import tqdm

    return tqdm(
        total=total,
        unit=unit,
        desc=description,
        disable=not shown,
        delay=delay,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        miniters=0,  # the clock keeps running through one long step
        dynamic_ncols=True,
        **more,
    )
