"""A recorded search as SVG, in the usual shapes: MAX points up, MIN down, and chance is round."""

from collections.abc import Iterator
from html import escape

from evallearn.errors import InputError
from evallearn.games import CHANCE
from evallearn.textbook.drawing import Drawing, Label
from evallearn.textbook.state import MAX, MIN
from evallearn.textbook.tree import Tree

MOST_NODES = 5000

_LEVEL, _MARGIN, _RADIUS, _GAP, _CAPTION, _LEGEND = 104, 28, 14, 10, 18, 34  # pixels
_LETTER, _SMALL_LETTER = 8.5, 6.5  # generous widths of the two fonts
_LEAST_WIDTH = 520
_STYLE = """
text { font: 13px sans-serif; fill: #1f2328; text-anchor: middle; dominant-baseline: central }
.small { font-size: 11px; fill: #57606a } .value { font-weight: bold }
.start { text-anchor: start } .end { text-anchor: end }
.halo { paint-order: stroke; stroke: white; stroke-width: 4px; stroke-linejoin: round }
line, .shape { stroke: #57606a; stroke-width: 1.2 } .best { stroke: #0969da; stroke-width: 3 }
.max { fill: #cfe6ff } .min { fill: #ffe0bd } .chance { fill: #d3f2d8 } .leaf { fill: white }
line.pruned, .shape.pruned { stroke: #afb8c1; stroke-dasharray: 4 3; fill: white }
text.pruned { fill: #8c959f } .cut { stroke: #cf222e; stroke-width: 2.5 }
"""


def as_svg(drawing: Drawing) -> str:
    root = drawing.labels()
    labels = list(_walk(root))
    if isinstance(drawing.root.state, Tree):
        # Beside a tree's values, the numbers of its moves would read as more values.
        for child in (x for label in labels if label.side != CHANCE for x in label.children):
            child.edge = ""
    if (count := len(labels)) > MOST_NODES:
        raise InputError(f"{count:,} nodes are too many for one picture; draw fewer levels")
    width = max(_width(root) + 2 * _MARGIN, _LEAST_WIDTH)
    places: dict[int, tuple[float, float]] = {}
    _place(root, (width - _width(root)) / 2, _MARGIN, places)
    height = max(y for _, y in places.values()) + _MARGIN + _RADIUS + _LEGEND
    edges = [
        part
        for label in labels
        for child in label.children
        for part in _edge(label, child, *places[id(label)], *places[id(child)])
    ]
    nodes = [part for label in labels for part in _node(label, *places[id(label)])]
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    has_chance = any(label.side == CHANCE for label in labels)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>',
        f"<title>A search tree of value {escape(root.value)}</title>",
        f"<style>{_STYLE}</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        *edges,
        *nodes,
        *_legend([*drawing.side_names, *["chance"] * has_chance], height - _LEGEND / 2),
        "</svg>\n",
    ])  # fmt: skip


def _walk(label: Label) -> Iterator[Label]:
    yield label
    for child in label.children:
        yield from _walk(child)


def _leaf_width(label: Label) -> float:
    return max(2 * _RADIUS, _LETTER * len(label.value) + 6)


def _own_width(label: Label) -> float:
    """A shape has its value on its left and its window on its right; a leaf, its value inside."""
    captions = _SMALL_LETTER * max(len(label.edge), len(label.note))
    if label.side is None:
        return max(_leaf_width(label), captions) + _GAP
    beside = max([_LETTER * len(label.value), *(_SMALL_LETTER * len(x) for x in label.window)])
    return max(2 * (_RADIUS + 10 + beside), captions) + _GAP


def _width(label: Label) -> float:
    return max(_own_width(label), sum(map(_width, label.children)))


def _place(label: Label, left: float, y: float, places: dict[int, tuple[float, float]]) -> None:
    """Each subtree gets a column of its own width, with its root in the middle."""
    widths = [_width(child) for child in label.children]
    middle = left + max(_own_width(label), sum(widths)) / 2
    places[id(label)], left = (middle, y), middle - sum(widths) / 2
    for child, width in zip(label.children, widths, strict=True):
        _place(child, left, y + _LEVEL, places)
        left += width


def _text(words: str, x: float, y: float, kind: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{kind.strip()}">{escape(words)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{kind}"/>'


def _edge(parent: Label, child: Label, x1: float, y1: float, x2: float, y2: float) -> Iterator[str]:
    y1, y2 = y1 + _RADIUS, y2 - _RADIUS - _CAPTION * bool(child.edge)
    yield _line(x1, y1, x2, y2, "pruned" if child.pruned else "best" * child.on_best_line)
    if child.pruned and not parent.pruned:
        x, y = (x1 + x2) / 2, (y1 + y2) / 2
        yield _line(x - 5, y - 5, x + 5, y + 5, "cut")
        yield _line(x - 5, y + 5, x + 5, y - 5, "cut")


def _shape(side: int, x: float, y: float, radius: float, extra: str = "") -> str:
    if side == CHANCE:
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" class="shape chance{extra}"/>'
    rise, kind = (radius, "max") if side == MAX else (-radius, "min")
    corners = ((x, y - rise), (x - radius, y + rise), (x + radius, y + rise))
    points = " ".join(f"{across:.1f},{down:.1f}" for across, down in corners)
    return f'<polygon points="{points}" class="shape {kind}{extra}"/>'


def _node(label: Label, x: float, y: float) -> Iterator[str]:
    faded = " pruned" * label.pruned
    if label.edge:
        yield _text(label.edge, x, y - _RADIUS - _CAPTION / 2, f"small halo{faded}")
    if label.side is None:
        width = _leaf_width(label)
        box = f'x="{x - width / 2:.1f}" y="{y - _RADIUS:.1f}" width="{width:.1f}"'
        yield f'<rect {box} height="{2 * _RADIUS}" rx="4" class="shape leaf{faded}"/>'
        yield _text(label.value, x, y, faded)
        return
    yield _shape(label.side, x, y, _RADIUS, faded)
    yield _text(label.value, x - _RADIUS - 4, y, "value end halo")
    for words, offset in zip(label.window, (-7, 7), strict=False):
        yield _text(words, x + _RADIUS + 4, y + offset, "small start halo")
    if label.note:
        yield _text(label.note, x, y + _RADIUS + 9, "small")


def _legend(names: list[str], y: float) -> Iterator[str]:
    x = float(_MARGIN)
    for side, name in zip((MAX, MIN, CHANCE), names, strict=False):
        yield _shape(side, x, y, 6)
        yield _text(name, x + 12, y, "small start")
        x += 34 + _SMALL_LETTER * len(name)
    for kind, name in (("best", "best line"), ("pruned", "pruned")):
        yield _line(x - 6, y, x + 14, y, kind)
        yield _text(name, x + 20, y, "small start")
        x += 42 + _SMALL_LETTER * len(name)
