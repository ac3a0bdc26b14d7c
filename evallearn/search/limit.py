"""`Limit`: how much a player may think about one move."""

from dataclasses import asdict, dataclass
from typing import Any

from evallearn.errors import InputError, require_range

MAX_DEPTH = 100
_MAX_NODES = 10**15
_MAX_SECONDS = 10**7


@dataclass(frozen=True)
class Limit:
    """How much a player may think about a move.

    The search stops at the first limit that it reaches. With none, it runs until it is stopped.

    Attributes:
        depth: Plies.
        nodes: Positions searched.
        movetime: Milliseconds.
        clock: Seconds for the whole game, or those that are left of it.
        increment: Seconds added to the clock after each move.
        moves_to_go: Moves until the clock is next refilled. In a match, each side gains `clock`
            again whenever it has made so many moves.

    Raises:
        InputError: A value is out of range, or a count is not a whole number.
    """

    depth: int | None = None
    nodes: int | None = None
    movetime: float | None = None
    clock: float | None = None
    increment: float = 0.0
    moves_to_go: int | None = None

    def __post_init__(self) -> None:
        for name, low, high in (
            ("depth", 1, MAX_DEPTH),
            ("nodes", 1, _MAX_NODES),
            ("movetime", 0.001, 1000 * _MAX_SECONDS),
            ("clock", 0.001, _MAX_SECONDS),
            ("increment", 0, _MAX_SECONDS),
            ("moves_to_go", 1, 10_000),
        ):
            value = getattr(self, name)
            if value is not None:
                require_range(name, value, low, high)
                if name in ("depth", "nodes", "moves_to_go") and value != int(value):
                    raise InputError(f"{name} must be a whole number, not {value}")

    @staticmethod
    def parse(
        depth: str | int | None = None,
        nodes: str | int | None = None,
        movetime: str | float | None = None,
        clock: str | None = None,
    ) -> "Limit | None":
        """A limit from text, the clock as [MOVES/]SECONDS[+INCREMENT]; None if nothing is given."""
        if depth is nodes is movetime is clock is None:
            return None
        moves, slash, times = (clock or "").rpartition("/")
        seconds, _, increment = times.partition("+")
        return Limit(
            depth=_number("depth", depth, int),
            nodes=_number("nodes", nodes, int),
            movetime=_number("movetime", movetime, float),
            clock=_number("clock", None if clock is None else seconds, float),
            increment=_number("the clock's increment", increment or 0, float),
            moves_to_go=_number("the clock's moves", moves if slash else None, int),
        )

    @property
    def is_timed(self) -> bool:
        """Whether results depend on the machine, and so cannot be repeated exactly."""
        return self.movetime is not None or self.clock is not None

    def to_json(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value}

    def __str__(self) -> str:
        period = f"{self.moves_to_go} moves in " if self.moves_to_go else ""
        parts = [
            self.depth and f"depth {self.depth}",
            self.nodes and f"{self.nodes:,} nodes",
            self.movetime and f"{self.movetime:g} ms a move",
            self.clock and f"{period}{self.clock:g} s + {self.increment:g} s",
        ]
        return ", ".join(part for part in parts if part) or "no limit"


def _number(name: str, text: str | float | None, kind: type) -> Any:
    try:
        return None if text is None else kind(text)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {wanted}, not {text!r}") from None
