"""The three-move openings of checkers.

Three plies reach 216 positions. The American Checker Federation numbers 174 of them, having left
out those that give a man away, and it bars 18 of the 174 as lost.
"""

from evallearn.games.position import Position

# These two lists are the federation's rulings, which no short search can derive.
_LEFT_OUT = (
    "10-14 22-17 12-16", "12-16 21-17 10-14", "12-16 22-17 9-13", "12-16 22-18 10-15",
    "12-16 22-18 11-15",
)  # fmt: skip
_BARRED = (
    "9-13 21-17 10-14", "9-13 23-18 10-14", "9-13 24-19 10-15", "9-13 24-20 12-16",
    "9-14 22-18 12-16", "9-14 22-18 14-17", "9-14 23-19 10-15", "9-14 24-19 10-15",
    "10-14 24-19 11-15", "10-15 21-17 9-14", "10-15 22-17 9-14", "10-15 24-20 11-16",
    "11-15 21-17 10-14", "11-16 21-17 10-14", "11-16 22-18 10-15", "11-16 24-19 10-15",
    "12-16 23-18 9-14", "12-16 23-19 16x23",
)  # fmt: skip


def _men_ahead(position: Position, plies: int) -> int:
    """Black's lead with best play, after so many plies and then every capture."""
    board = position.board
    if plies <= 0 and not board.forcing:
        return int(board.all_pieces(0).bit_count() - board.all_pieces(1).bit_count())
    leads = [_men_ahead(position.play(move), plies - 1) for move in position.legal_moves()]
    return min(leads) if position.side else max(leads)


def three_move_openings(start: Position, with_barred: bool) -> list[list[int]]:
    reached = [start]
    for _ in range(3):
        reached = [each.play(move) for each in reached for move in sorted(each.legal_moves())]
    excluded = _LEFT_OUT if with_barred else _LEFT_OUT + _BARRED
    keys = {start.play_all(line.split()).key for line in excluded}
    distinct = {each.key: each for each in reversed(reached) if each.key not in keys}
    return [each.history()[1] for each in distinct.values() if _men_ahead(each, 1) == 0]
