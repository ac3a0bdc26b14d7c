"""Positions, limits and scores as UCI writes them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from evallearn.errors import InputError
from evallearn.features.form import MAX_SCORE
from evallearn.games import Game, Position
from evallearn.search.limit import MAX_DEPTH, Limit
from evallearn.search.scores import DECISIVE, MATE, plies_to_mate

_LONGEST_MILLISECONDS = 10**10
_GO_CEILINGS = {"depth": MAX_DEPTH, "nodes": 10**15, "movestogo": 10_000, "mate": MAX_DEPTH // 2}
_GO_CEILINGS |= dict.fromkeys(("movetime", "wtime", "btime", "winc", "binc"), _LONGEST_MILLISECONDS)
_GO_WORDS = {*_GO_CEILINGS, "infinite", "ponder"}


class PositionWriter:
    """Writes `position` commands. One that continues the last costs only its new moves."""

    def __init__(self) -> None:
        self._last: Position | None = None
        self._start = ""
        self._moves: list[str] = []

    def command(self, position: Position) -> str:
        added, known = [], position
        while known is not self._last and known.parent is not None:
            added.append(known.parent.move_text(known.last_move))
            known = known.parent
        if known is not self._last:
            text = str(known)
            self._start, self._moves = "startpos" if text == known.game.start else f"fen {text}", []
        self._moves += reversed(added)
        self._last = position
        return " ".join(
            ["position", self._start, *(["moves"] if self._moves else []), *self._moves]
        )


class PositionReader:
    """Reads `position` commands. One that continues the last costs only its new moves."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._words: list[str] = []
        self._last: Position | None = None

    def read(self, arguments: Sequence[str]) -> Position:
        words = [*arguments] if "moves" in arguments else [*arguments, "moves"]
        if self._last is not None and words[: len(self._words)] == self._words:
            position, moves = self._last, words[len(self._words) :]
        else:
            split = words.index("moves")
            if words[0] not in ("startpos", "fen"):
                raise InputError("a position begins with startpos or fen")
            start = None if words[0] == "startpos" else " ".join(words[1:split])
            position, moves = self._game.position(start), words[split + 1 :]
        self._last, self._words = position.play_all(moves), words
        return self._last


def write_go(limit: Limit) -> str:
    """A player knows only its own clock, so both sides are given the same."""
    fields: dict[str, float | None] = {"depth": limit.depth, "nodes": limit.nodes}
    fields["movetime"] = limit.movetime and max(limit.movetime, 1)
    if limit.clock is not None:
        left, increment = max(1000 * limit.clock, 1), round(1000 * limit.increment)
        fields |= {"wtime": left, "btime": left, "winc": increment, "binc": increment}
        fields["movestogo"] = limit.moves_to_go
    given = [f"{name} {int(value)}" for name, value in fields.items() if value]
    return " ".join(["go", *(given or ["infinite"])])


def read_go(words: Sequence[str], side: int, reserve: int) -> Limit:
    """The mover's limit, with `reserve` ms of its clock kept back. The first player has `wtime`.

    Numbers out of range are brought within it: a GUI waits for a move whatever it has sent.
    """
    numbers = {
        name: min(number, ceiling)
        for name, ceiling in _GO_CEILINGS.items()
        if (number := number_after(words, name)) is not None
    }
    positive = {name: max(number, 1) for name, number in numbers.items()}
    left = numbers.get("wb"[side] + "time")
    return Limit(
        depth=positive.get("depth", 2 * positive["mate"] if "mate" in positive else None),
        nodes=positive.get("nodes"),
        movetime=positive.get("movetime"),
        clock=None if left is None else max(left - reserve, left // 8, 1) / 1000,
        increment=max(numbers.get("wb"[side] + "inc", 0), 0) / 1000,
        moves_to_go=max(numbers.get("movestogo", 0), 0) or None,
    )


def read_search_moves(words: Sequence[str]) -> list[str]:
    """The moves that follow `searchmoves` in a `go` command."""
    rest = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
    return list(itertools.takewhile(lambda word: word not in _GO_WORDS, rest))


def write_score(score: int) -> str:
    plies = plies_to_mate(score)
    if plies is None:
        return f"cp {score}"
    return f"mate {(plies + 1) // 2 if plies > 0 else -(-plies // 2)}"


def number_after(words: Sequence[str], name: str) -> int | None:
    try:
        return int(words[words.index(name) + 1])
    except (ValueError, IndexError):
        return None


def _read_score(words: Sequence[str]) -> int | None:
    if (moves := number_after(words, "mate")) is not None:
        plies = min(2 * moves - 1 if moves > 0 else -2 * moves, MATE - DECISIVE)
        return MATE - plies if moves > 0 else plies - MATE
    score = number_after(words, "cp")
    return None if score is None else min(max(score, -MAX_SCORE), MAX_SCORE)


@dataclass(frozen=True)
class Report:
    """What the `info` lines of one search amount to."""

    score: int | None = None
    depth: int = 0
    nodes: int = 0
    line: Sequence[str] = ()


def read_report(lines: Sequence[str]) -> Report:
    """The last exact score of the best line, or else its last bound; and the last node count."""
    nodes, bounded = 0, None
    for text in reversed(lines):
        words = text.partition(" string ")[0].split()
        nodes = nodes or min(max(number_after(words, "nodes") or 0, 0), _GO_CEILINGS["nodes"])
        score = _read_score(words) if "score" in words else None
        if score is not None and number_after(words, "multipv") in (None, 1):
            line = words[words.index("pv") + 1 :] if "pv" in words else []
            report = Report(score, number_after(words, "depth") or 0, nodes, line)
            if "lowerbound" not in words and "upperbound" not in words:
                return report
            bounded = bounded or report
    return bounded or Report(nodes=nodes)
