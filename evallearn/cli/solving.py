"""The commands that walk a game's tree: `solve` and `perft`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, table
from evallearn.cli.parsing import headings
from evallearn.errors import InputError

if TYPE_CHECKING:
    from evallearn.textbook.solving import Solution
    from evallearn.textbook.tree import Tree

_ALGORITHM_HELP = (
    "minimax, negamax, alphabeta, fail-hard, ordered, table, deepening, expectiminimax, star1, "
    "compiled, parallel-minimax or parallel-alphabeta; several with commas; or all.  "
    "[default: alphabeta; table to the end of a game; star1 with chance]"
)
_POSITION_HELP = (
    "A FEN or the like; or a nested tree, as in '[3 [2 4] (1/4: 8, 3/4: 0)]'.  [default: the start]"
)
_IN_ASCII = str.maketrans(
    {"α": "alpha", "β": "beta", "∞": "inf", "≤": "<=", "≥": ">=", "…": "..."}
    | {"├": "|", "└": "`", "─": "-", "│": "|"}
)


@headings({
    "An explicit tree": "--leaves --branching --min-first",
    "Drawing": "--draw --svg --levels",
    "Parallel search": "--depth-cutoff --divide-cutoff",
})  # fmt: skip
def solve(
    game: Annotated[str, Argument(metavar="GAME|tree", help="Any game, or an explicit tree.")],
    position: Annotated[str | None, Option(metavar="TEXT", help=_POSITION_HELP)] = None,
    leaves: Annotated[
        str | None, Option(metavar='"3 12 8 ..."', help="A uniform tree's leaves, left to right.")
    ] = None,
    branching: Annotated[
        int | None, Option(metavar="B", help="Children of each of its nodes.  [default: 2]")
    ] = None,
    min_first: Annotated[bool, Option("--min-first", help="MIN moves first in the tree.")] = False,
    algorithm: Annotated[str | None, Option(metavar="NAME,...", help=_ALGORITHM_HELP)] = None,
    depth: Annotated[int | None, Option(help="Plies.  [default: to the end of the game]")] = None,
    movetime: Annotated[
        float | None, Option(metavar="MS", help="The clock for iterative deepening.")
    ] = None,
    model: Annotated[
        str, Option("--model", metavar="MODEL", help="Scores the leaves, and orders the moves.")
    ] = "material",
    draw: Annotated[bool, Option("--draw", help="Print the search tree.")] = False,
    svg: Annotated[Path | None, Option(metavar="FILE.svg", help="Draw it in this file.")] = None,
    levels: Annotated[
        int | None, Option(help="Plies to draw.  [default: all of a tree, 2 of a game]")
    ] = None,
    depth_cutoff: Annotated[
        int | None, Option(help="Parallel search forks this many plies deep.  [default: 2]")
    ] = None,
    divide_cutoff: Annotated[
        int | None, Option(help="It leaves this many moves to one task.  [default: 2]")
    ] = None,
    jobs: o.Jobs = None,
    force: o.Force = False,
    as_json: o.Json = False,
) -> None:
    """Search a position by the textbook algorithms; count, compare and draw them.

    Values are for the first player, who is MAX.
    """
    from evallearn.storage import refuse_overwrite, write_text
    from evallearn.textbook.solving import compare

    if game != "tree" and (leaves is not None or branching is not None or min_first):
        raise InputError("--leaves, --branching and --min-first belong to `solve tree`")
    if svg is not None:
        refuse_overwrite(svg, force)
        if algorithm is not None and (algorithm == "all" or "," in algorithm):
            raise InputError("--svg draws one algorithm's search; name only that one")
    solutions = compare(
        _read_tree(position, leaves, branching, min_first) if game == "tree" else game,
        None if game == "tree" else position,
        depth=depth, movetime=movetime, model=model, levels=levels, jobs=jobs, progress=True,
        algorithms=algorithm or "default",
        **given(depth_cutoff=depth_cutoff, divide_cutoff=divide_cutoff),
    )  # fmt: skip
    documents, lines = [each.to_json() for each in solutions], []
    for each, document in zip(solutions, documents, strict=True):
        if draw and (each.drawing or len(solutions) == 1):
            document["tree"] = each.text()
            heading = [each.algorithm] if len(solutions) > 1 else []
            lines += [*heading, _printable(document["tree"]), ""]
    lines += _comparison(solutions)
    summary = documents[0] | {"algorithms": documents}
    if svg is not None:
        write_text(svg, solutions[0].svg())
        summary["path"] = str(svg)
        lines.append(f"Drew the search in {svg}")
    emit(as_json, summary, lines)


def perft(
    game: o.GameName,
    depth: Annotated[int, Argument(help="Plies.")],
    position: o.PositionText = None,
    as_json: o.Json = False,
) -> None:
    """Count the move sequences of a given length."""
    from evallearn.games.perft import perft

    perft(game, 1, position)  # compiles, so that only the count is timed
    began = time.perf_counter()
    nodes = perft(game, depth, position)
    seconds = time.perf_counter() - began
    emit(as_json, {"nodes": nodes, "seconds": seconds}, [f"{nodes:,} leaves in {seconds:.3f} s"])


def _read_tree(
    nested: str | None, leaves: str | None, branching: int | None, min_first: bool
) -> "Tree":
    from evallearn.textbook import MAX, MIN, Tree

    side = MIN if min_first else MAX
    if nested is not None and leaves is None and branching is None:
        return Tree.parse(nested, side)
    if leaves is not None and nested is None:
        return Tree.from_leaves(leaves, side=side, **given(branching=branching))
    raise InputError("give a tree either by --leaves and --branching, or nested in --position")


def _printable(drawing: str) -> str:
    try:
        drawing.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return drawing.translate(_IN_ASCII)
    return drawing


def _comparison(solutions: "list[Solution]") -> list[str]:
    from evallearn.textbook.drawing import value_text

    def shown(number: float | None, layout: str) -> str:
        return "-" if number is None else format(number, layout)

    rows = [
        (
            each.algorithm, value_text(each.value, each.unit), each.move or "-", f"{each.nodes:,}",
            shown(each.leaves, ","), shown(each.depth, ""), shown(each.branching_factor, ".2f"),
            f"{each.seconds:.3f}",
        )
        for each in solutions
    ]  # fmt: skip
    heading = ("algorithm", "value", "move", "nodes", "leaves", "depth", "branching", "seconds")
    return [*table([heading, *rows]), f"Values are the first player's {solutions[0].unit}."]
