"""A recorded search as a tree of labels, and as text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf, isinf

from evallearn.games import CHANCE
from evallearn.search.scores import plies_to_mate
from evallearn.textbook.state import State
from evallearn.textbook.trace import Visit
from evallearn.textbook.tree import Tree

_MOST_PRUNED_MOVES = 3  # of a game's node, drawn one by one; more are drawn as their count
_LARGEST_DENOMINATOR = 1296


@dataclass
class Label:
    """One node of a drawing."""

    edge: str  # the move that leads to it
    side: int | None  # None for a leaf, and for pruned moves of a game
    value: str = ""  # with ≤ or ≥ if it is only a bound
    window: tuple[str, ...] = ()  # alpha and beta on entry
    note: str = ""
    pruned: bool = False
    on_best_line: bool = False
    children: "list[Label]" = field(default_factory=list)


def value_text(value: float, unit: str = "utility") -> str:
    """In points, #3 is MAX's win in three plies from the root, and -#3 is MIN's."""
    if isinf(value):
        return "∞" if value > 0 else "-∞"
    if unit == "points" and plies_to_mate(int(value)) is not None:
        return f"{'-' * (value < 0)}#{abs(plies_to_mate(int(value)) or 0)}"
    return str(int(value)) if value == int(value) else f"{value:.4f}".rstrip("0").rstrip(".")


@dataclass(frozen=True)
class Drawing:
    """The tree that a search visited, ready to be shown as text or as SVG."""

    root: Visit
    side_names: tuple[str, str]
    unit: str

    def labels(self) -> Label:
        return self._label(self.root, "", True)

    def text(self) -> str:
        return "\n".join(self._lines(self.labels(), "", ""))

    def _label(self, visit: Visit, edge: str, on_best_line: bool) -> Label:
        value = value_text(visit.value, self.unit)
        if visit.is_leaf:
            return Label(edge, None, value, on_best_line=on_best_line)
        alpha, beta = visit.window or (-inf, inf)
        sign = "≤" if visit.value <= alpha else "≥" if visit.value >= beta else ""
        label = Label(edge, visit.state.side, sign + value, on_best_line=on_best_line)
        if visit.window:
            label.window = f"α={value_text(alpha, self.unit)}", f"β={value_text(beta, self.unit)}"
        if visit.children:
            label.children = self._children(visit, on_best_line)
        else:
            label.note = "…" if visit.expanded else "from the table"
        return label

    def _children(self, visit: Visit, on_best_line: bool) -> list[Label]:
        """The children in the order searched, and then those that were pruned."""
        state, best = visit.state, visit.best_move()
        edges = _edge_texts(state)
        labels = []
        for child in visit.children:
            move = child.state.last_move
            labels.append(self._label(child, edges[move], on_best_line and move == best))
        searched = {child.state.last_move for child in visit.children}
        pruned = {move: edge for move, edge in edges.items() if move not in searched}
        if isinstance(state, Tree):
            return labels + [_unvisited(state.play(move), edge) for move, edge in pruned.items()]
        shown = pruned.values() if len(pruned) <= _MOST_PRUNED_MOVES else [f"{len(pruned)} more"]
        return labels + [Label(edge, None, pruned=True) for edge in shown]

    def _lines(self, label: Label, lead: str, indent: str) -> Iterator[str]:
        mover = "" if label.side is None else (*self.side_names, "chance")[label.side]
        window = f"[{', '.join(label.window)}]" if label.window else ""
        parts = (mover, label.value, window, label.note, "(pruned)" if label.pruned else "")
        edge = f"{label.edge}: " if label.edge else ""
        yield lead + edge + " ".join(filter(None, parts))
        for child in label.children:
            branch, below = ("└── ", "    ") if child is label.children[-1] else ("├── ", "│   ")
            yield from self._lines(child, indent + branch, indent + below)


def _edge_texts(state: State) -> dict[int, str]:
    if state.side != CHANCE:
        return {move: state.move_text(move) for move in state.legal_moves()}
    if isinstance(state, Tree):
        return {roll: _probability_text(chance) for roll, chance in state.chances()}
    return {
        roll: f"{state.move_text(roll)} ({_probability_text(p)})" for roll, p in state.chances()
    }


def _probability_text(probability: float) -> str:
    fraction = Fraction(probability).limit_denominator(_LARGEST_DENOMINATOR)
    return str(fraction) if abs(fraction - probability) < 1e-12 else f"{probability:.4g}"


def _unvisited(tree: Tree, edge: str) -> Label:
    if tree.value is not None:
        return Label(edge, None, value_text(tree.value), pruned=True)
    children = [_unvisited(tree.play(move), text) for move, text in _edge_texts(tree).items()]
    return Label(edge, tree.side, pruned=True, children=children)
