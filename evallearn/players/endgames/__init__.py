"""Endgame tables: the exact values of positions with few pieces."""

from evallearn.errors import InputError
from evallearn.games import Game, get_game
from evallearn.players.endgames.checkers import CheckersTable
from evallearn.players.endgames.syzygy import SyzygyTable
from evallearn.players.endgames.table import EndgameTable, TableSource

TABLE_KINDS: dict[str, type[EndgameTable]] = {"chess": SyzygyTable, "checkers": CheckersTable}


def endgame_table(game: str | Game, source: TableSource) -> EndgameTable:
    """For chess, `source` is a folder of Syzygy files; for checkers, a number of pieces."""
    game = get_game(game)
    if game.name not in TABLE_KINDS:
        known = " and ".join(TABLE_KINDS)
        raise InputError(f"there are endgame tables for {known}, and none for {game.name}")
    return TABLE_KINDS[game.name](source)
