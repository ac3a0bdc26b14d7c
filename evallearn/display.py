"""HTML for notebooks, which show an object by calling its `_repr_html_`."""

from collections.abc import Iterable, Sequence
from html import escape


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


def html_text(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"
