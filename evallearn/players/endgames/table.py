"""What players and labels need of any game's endgame table."""

from typing import ClassVar, Self

from evallearn.games import Position
from evallearn.search.agent import Agent
from evallearn.search.scores import MATE
from evallearn.storage import PathLike

TableSource = PathLike | int


class EndgameTable:
    """Its values heed the game's rule against lack of progress."""

    uci_option: ClassVar[str]  # the engine option that names a source

    def __init__(self, source: TableSource) -> None:
        raise NotImplementedError

    def score(self, position: Position) -> int | None:
        """The mover's score under perfect play, 0 for a draw; None if the table cannot say."""
        if not self.has_few_pieces(position):
            return None
        utility = position.utility()
        if utility is None:
            return self._look_up(position)
        return utility * (MATE if position.side == 0 else -MATE)

    def best_moves(self, position: Position) -> list[int]:
        """The moves that win soonest, hold the draw or lose last; none if the table cannot say."""
        if self.score(position) is None:
            return []
        merits = {move: self._merit(position.play(move)) for move in sorted(position.legal_moves())}
        known = [merit for merit in merits.values() if merit is not None]
        best = max(known) if len(known) == len(merits) else None
        return [move for move, merit in merits.items() if best is not None and merit == best]

    def has_few_pieces(self, position: Position) -> bool:
        raise NotImplementedError

    def _look_up(self, position: Position) -> int | None:
        """As `score`, for a position with few pieces in which play goes on."""
        raise NotImplementedError

    def _merit(self, child: Position) -> int | None:
        """Orders the moves of a known position by where they lead. None if a table is missing."""
        raise NotImplementedError

    def attach(self, agent: Agent) -> bool:
        """Let a compiled search probe the table at every node. Returns whether it can."""
        return False

    def close(self) -> None:
        """Release any files."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
