"""`TablePlayer`: any player, with an endgame table."""

from dataclasses import dataclass, replace
from typing import Any

from evallearn.games import Game, Position
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.endgames import endgame_table
from evallearn.players.endgames.table import EndgameTable, TableSource
from evallearn.players.player import AssistedPlayer, AssistedSeat, Choice, Seat, Thinker
from evallearn.search.limit import Limit


@dataclass(frozen=True)
class TablePlayer(AssistedPlayer):
    """`tables` is a folder of Syzygy files for chess, or a number of pieces for checkers."""

    tables: TableSource

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        table = endgame_table(
            game, self.tables
        )  # first: a bad source then leaves no engine running
        return with_table(self.player.seat(game, limit, stop, random), table)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"tables": str(self.tables)}


def with_table(seat: Seat, table: EndgameTable) -> Seat:
    """The table goes inside the seat's search if it can, and else chooses at the root."""
    if seat.agent is not None and table.attach(seat.agent):
        return seat
    return _TableSeat(seat, table)


class _TableSeat(AssistedSeat):
    def __init__(self, seat: Seat, table: EndgameTable) -> None:
        super().__init__(seat)
        self._table = table

    def decide(self, position: Position, limit: Limit, think: Thinker) -> Choice:
        best = self._table.best_moves(position)
        if not best:
            return think(position, limit)
        score = self._table.score(position)
        if score == 0:  # draws are all alike to the table, but the player may set traps
            own = think(position, limit)
            if own.move in best:
                return replace(own, score=0)
        return Choice(best[0], score, (best[0],))

    def close(self) -> None:
        self._table.close()
        super().close()
