"""The working values of one call of the search."""

from evallearn.games.board import Board
from evallearn.native import Struct
from evallearn.search.frames import Frame
from evallearn.search.state import Searcher


class Node(Struct):
    """It is local, so the compiler keeps it in registers."""

    searcher: Searcher
    board: Board
    frame: Frame
    alpha: int
    beta: int
    depth: int
    on_principal_line: int
    expects_cutoff: int
    table_move: int
    table_score: int
    table_depth: int
    table_bound: int  # 0 if the table had nothing
    table_move_is_noisy: int
    estimate: int  # the corrected static score, or the table's where that says more
    improving: int
    best: int
    best_move: int
    searched: int
    noisy_end: int  # where the unranked quiet moves start, until they are ranked
