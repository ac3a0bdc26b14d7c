"""Printing results, for people or as JSON."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evallearn.matches.results import MatchResult
    from evallearn.matches.stats import MatchStats

_FORFEITS_SHOWN = 10


def emit(as_json: bool, document: Mapping[str, Any], lines: Iterable[str]) -> None:
    print(json.dumps(document, allow_nan=False) if as_json else "\n".join(lines))


def given(**values: Any) -> dict[str, Any]:
    """The options that were set, so that the function called supplies the other defaults."""
    return {name: value for name, value in values.items() if value is not None}


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Rows of cells, in left-aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _elo(value: float) -> str:
    return f"{round(value):+}" if math.isfinite(value) else "unbounded"


def stats_rows(stats: "MatchStats") -> list[tuple[str, str]]:
    """The Elo with its interval, and what the sequential test found, if there is one."""
    interval = f"95%: {_elo(stats.elo_low)} to {_elo(stats.elo_high)}"
    rows = [("Elo", f"{_elo(stats.elo)} ({interval})")]
    if stats.sprt is not None:
        low, high = f"{stats.sprt.elo0:g}", f"{stats.sprt.elo1:g}"
        unit = "normalized Elo" if stats.sprt.model == "normalized" else "Elo"
        found = {
            "H1": f"the gain is nearer {high} than {low} {unit}",
            "H0": f"the gain is nearer {low} than {high} {unit}",
        }.get(stats.decision or "", "more games are needed")
        lower, upper = stats.sprt.llr_bounds
        bounds = f"±{upper:.2f}" if lower == -upper else f"{lower:.2f} to {upper:+.2f}"
        rows.append(("test", f"{found} ({stats.decision}, LLR {stats.llr:.2f} of {bounds})"))
    return rows


def forfeit_rows(causes: Sequence[str]) -> list[tuple[str, str]]:
    rows = [("forfeit", cause) for cause in causes[:_FORFEITS_SHOWN]]
    return rows if len(rows) == len(causes) else [*rows, ("forfeits", f"{len(causes)} in all")]


def match_lines(result: "MatchResult") -> list[str]:
    """The figures of a match, ending with its one plain sentence."""
    games = f"{result.wins} won, {result.draws} drawn, {result.losses} lost"
    if result.points_per_game != (result.wins - result.losses) / (2 * result.stats.pairs):
        games += f"; {result.points_per_game:+.3f} points a game"
    rows = [
        ("match", f"{result.players[0]} against {result.players[1]}, {result.limit_text}"),
        ("games", games + ("; most were stopped once decided" if result.quick else "")),
        *stats_rows(result.stats),
        ("ms a move", "{:.2f} and {:.2f}".format(*result.ms_per_move)),
        *forfeit_rows(result.forfeits),
    ]
    return [*table(rows), result.sentence]
