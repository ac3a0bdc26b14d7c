"""Results for notebooks: HTML for an object's `_repr_html_`, and pandas tables."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any


def html_table(
    caption: str, rows: Iterable[Sequence[object]], header: Sequence[object] = ()
) -> str:
    """A table under a sentence. Every cell is escaped, so users' names stay text."""

    def row(cells: Sequence[object], tag: str) -> str:
        escaped = (escape(str(cell)) for cell in cells)
        return "".join(f'<{tag} style="text-align: left">{cell}</{tag}>' for cell in escaped)

    lines = [row(header, "th")] * bool(header) + [row(cells, "td") for cells in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<p><strong>{escape(caption)}</strong></p><table>{body}</table>"


def data_frame(rows: Iterable[Mapping[str, Any]]) -> Any:
    """Results' JSON as a DataFrame, without the values that are lists or objects."""
    import pandas as pd

    plain = (
        {k: x for k, x in row.items() if not isinstance(x, list | tuple | dict)} for row in rows
    )
    return pd.DataFrame(plain)


def html_text(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def one_line(text: str) -> str:
    """Somebody's text with nothing in it that could end a line or steer a terminal."""
    return text if text.isprintable() else "".join(x if x.isprintable() else " " for x in text)
