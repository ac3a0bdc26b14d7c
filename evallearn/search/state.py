"""What alpha-beta carries from node to node, and the steps that quiescence shares with it."""

from evallearn.features.form import MAX_SCORE
from evallearn.games.board import PLAYING, Board, MoveList, move_code
from evallearn.models.evaluator import Evaluator
from evallearn.native import Array, Int16, Pointer, sized
from evallearn.native.bits import divide
from evallearn.native.primitives import call, shifted
from evallearn.search.agent import Agent
from evallearn.search.frames import Frame
from evallearn.search.history import MOVE_BUCKETS, History
from evallearn.search.margins import Margins
from evallearn.search.scores import INFINITE, MATE, MAX_PLY, final_score, for_mover
from evallearn.search.table import NOT_EVALUATED, TranspositionTable

UNKNOWN = -INFINITE - 1  # not a score
NOT_IN_TABLE = 1 << 20  # what an endgame probe returns for a position that it does not hold
POLL_INTERVAL = 128  # nodes between looks at the clock
SLOW_POLL_INTERVAL = 4  # where each runs Python
_FIRST_DEPTH_NODES = 20_000  # depth 1 may overrun its limit, unless quiescence explodes

PLY = 100  # reductions are summed in hundredths
REDUCTION_SIDE = 64


class Searcher(Agent):
    evaluator: Evaluator
    table: TranspositionTable
    history: History
    margins: Margins
    frames: Pointer[Frame]
    move_lists: MoveList
    reductions: Pointer[Int16]  # by depth and move number
    exact: int  # 1: no selective pruning or quiescence, and the table only orders moves
    # `probe(probe_data, board)` gives 0 for a draw, or ±(1 + plies to the end) for the mover.
    probe_address: int
    probe_data: int
    report_address: int  # `report(searcher)` is called after each finished depth
    root_depth: int
    best_move_nodes: int
    is_lower_bound: int  # 1 while the best move's score lies above the root's window
    next_poll: int
    stopped: int
    root_scores: Array[Int16] = sized(MOVE_BUCKETS)  # what the last depth gave each move

    def visit(self) -> bool:
        """Count a node. Returns whether the search may go on."""
        if self.stopped:
            return False
        self.nodes += 1
        if self.nodes >= self.next_poll:
            interval = SLOW_POLL_INTERVAL if self.evaluator.calls_python else POLL_INTERVAL
            self.next_poll = min(self.nodes + interval, self.node_limit)
            needs_a_move = self.root_depth == 1 and self.nodes < _FIRST_DEPTH_NODES
            self.stopped = self.stop.is_raised() if needs_a_move else self.must_stop()
        return self.stopped == 0

    def expect(self, board: Board, move: int, depth: int) -> None:
        """Start to load the table's bucket for a move that may soon be searched."""
        if self.rules.next_key_address:
            self.table.prefetch(call(self.rules.next_key_address, board, move_code(move)), depth)

    def evaluate(self, board: Board) -> int:
        return for_mover(board, self.evaluator.score(board))

    def static_score(self, board: Board, frame: Frame, depth: int) -> int:
        """The evaluation, corrected, and faded by lack of progress. It sets `frame.correction`."""
        self.history.prefetch_corrections(self.margins, board, frame)
        bucket = self.table.bucket(board.key, depth)
        evaluation = bucket.evaluation(board.key)
        if evaluation == NOT_EVALUATED:
            self.evaluator.prepare(board)
            evaluation = self.evaluator.prepared_score(board, frame.ply)
            bucket.keep_evaluation(board.key, evaluation)
        frame.correction = self.history.correction(self.margins, board, frame)
        score = for_mover(board, evaluation) + frame.correction
        fade = self.margins.fade_plies
        score = divide(score * max(fade - board.reversible, 0), fade)
        return min(max(score, -MAX_SCORE), MAX_SCORE)

    def _is_repetition(self, board: Board, ply: int) -> bool:
        """A position repeated inside the search is as good as drawn: it can be repeated again."""
        found = 0
        for back in range(2, board.reversible + 1):
            if shifted(board, -back * self.rules.board_size).key == board.key:
                found += 1
                if found == 2 or (back < ply and not self.exact):
                    return True
        return False

    def known_score(self, board: Board, ply: int) -> int:
        """The score of a position that needs no search, or UNKNOWN."""
        if board.ending != PLAYING:
            return final_score(self.rules, board, ply)
        if board.reversible >= 4 and self._is_repetition(board, ply):
            return 0
        if self.probe_address:
            found = call(self.probe_address, self.probe_data, board)
            if found != NOT_IN_TABLE:
                win = MATE - ply - abs(found) + 1
                return win if found > 0 else -win if found < 0 else 0
        return self.evaluate(board) if ply >= MAX_PLY - 1 else UNKNOWN
