"""Endgame tables: the exact values of positions with few pieces, and players that use them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from evallearn.errors import InputError
from evallearn.features.form import MAX_SCORE
from evallearn.games import Game, Position, game_names, get_game
from evallearn.games.hooks import Tablebase, load_hook
from evallearn.native.memory import memory_address
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import AssistedPlayer, AssistedSeat, Choice, Seat, Thinker
from evallearn.search.limit import Limit
from evallearn.search.scores import MATE
from evallearn.search.state import NOT_IN_TABLE, Searcher
from evallearn.storage import PathLike

TableSource = PathLike | int


class EndgameTable:
    """A game's tablebase, on the search's scale. Get one from `endgame_table`.

    A win scores MATE less the plies to the end; or where the tablebase counts them to the next
    capture or pawn move, MAX_SCORE less those.
    """

    def __init__(self, tablebase: Tablebase) -> None:
        self.tablebase = tablebase
        self.has_few_pieces, self.close = tablebase.has_few_pieces, tablebase.close
        self._win = MATE if tablebase.counts_to_end else MAX_SCORE

    def score(self, position: Position) -> int | None:
        """The mover's score under perfect play, 0 for a draw; None if the table cannot say."""
        if not self.has_few_pieces(position):
            return None
        if (utility := position.utility()) is not None:
            return ((utility > 0) - (utility < 0)) * (MATE if position.side == 0 else -MATE)
        found = self.tablebase.look_up(position)
        return found and (self._win + 1 if found > 0 else -self._win - 1) - found

    def best_moves(self, position: Position) -> list[int]:
        """The moves that win soonest, hold the draw or lose last; none if the table cannot say."""
        if self.score(position) is None:
            return []
        merits = {move: self._merit(position, move) for move in sorted(position.legal_moves())}
        known = [merit for merit in merits.values() if merit is not None]
        best = max(known) if len(known) == len(merits) else None
        return [move for move, merit in merits.items() if best is not None and merit == best]

    def _merit(self, position: Position, move: int) -> int | None:
        child = position.play(move)
        score = self.score(child)
        if score is None:  # a win in doubt is no better than a sure draw; else a file is missing
            return -1 if self.tablebase.counts_to_end else None
        if score and self.tablebase.is_conversion(child) and not child.is_over():
            score = self._win if score > 0 else -self._win
        return score if child.side == position.side else -score

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def endgame_table(game: str | Game, source: TableSource) -> EndgameTable:
    """Open a game's endgame table, which a `with` block closes.

    Args:
        source: For chess, a folder of Syzygy files; for checkers, a number of pieces.

    Raises:
        InputError: The game has no tables, or `source` cannot be used.
    """
    game = get_game(game)
    kind = load_hook(game.tablebase_type, Tablebase)
    if kind is None:
        known = " and ".join(name for name in game_names() if get_game(name).tablebase_type)
        raise InputError(f"there are endgame tables for {known}, and none for {game.name}")
    return EndgameTable(kind(str(source)))


@dataclass(frozen=True)
class TablePlayer(AssistedPlayer):
    """Another player, who consults an endgame table.

    Args:
        tables: For chess, a folder of Syzygy files; for checkers, a number of pieces.
    """

    tables: TableSource

    def input_paths(self) -> list[Path]:
        folders = filter(None, str(self.tables).split(os.pathsep))
        return [*super().input_paths(), *map(Path, folders)]

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        table = endgame_table(game, self.tables)  # first, so a bad source leaves no engine running
        return with_table(self.player.seat(game, limit, stop, random), table)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"tables": str(self.tables)}


def with_table(seat: Seat, table: EndgameTable) -> Seat:
    """The table goes inside the seat's search if it can, and else chooses at the root."""
    agent, compiled = seat.agent, table.tablebase.compiled_probe(NOT_IN_TABLE)
    if compiled is None or not isinstance(agent, Searcher):
        return _TableSeat(seat, table)
    probe, data = compiled
    agent.probe_address, agent.probe_data = probe.address, memory_address(data)
    agent.keep_alive(data)
    return seat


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
