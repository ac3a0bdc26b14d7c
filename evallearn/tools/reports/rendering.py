"""Filling in a page. Each template extends base.html, and may import parts.html."""

import math
from pathlib import Path
from typing import Any

from evallearn.storage import write_text


def write_page(out: Path, template: str, **values: Any) -> None:
    """Fill in one of this folder's templates. Every value is escaped, so names stay text."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    write_text(out, environment.get_template(template).render(values, interval_text=interval_text))


def interval_text(low: float | None, high: float | None, digits: int = 0) -> str:
    """Such as "95% interval: +3 to +12". An end that is None or infinite is unbounded."""
    ends = (
        "unbounded" if end is None or math.isinf(end) else f"{end:+z.{digits}f}"
        for end in (low, high)
    )
    return f"95% interval: {' to '.join(ends)}"
