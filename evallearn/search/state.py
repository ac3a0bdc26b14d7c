"""What alpha-beta carries from node to node, and the steps that quiescence shares with it."""

from evallearn.fitting.form import MAX_SCORE
from evallearn.games.board import PLAYING, SLOTS, Board, MoveList
from evallearn.models.evaluator import Evaluator
from evallearn.native import Array, Int16, Int32, Pointer, Struct, UInt8, UInt32, sized
from evallearn.native.bits import divide
from evallearn.native.primitives import call, clear_bytes, shifted
from evallearn.search.agent import Agent
from evallearn.search.evaluations import EvaluationCache
from evallearn.search.margins import Margins
from evallearn.search.scores import INFINITE, MATE, MAX_PLY, final_score, for_mover
from evallearn.search.table import TranspositionTable

UNKNOWN = -INFINITE - 1  # not a score
NOT_IN_TABLE = 1 << 20  # what an endgame probe returns for a position that it does not hold
POLL_INTERVAL = 128  # nodes between looks at the clock
_FIRST_DEPTH_NODES = 20_000  # depth 1 may overrun its limit, unless quiescence explodes

MOVE_BUCKETS = 1 << 12
STRUCTURE_BUCKETS = 1 << 13
CORRECTION_UNIT = 64
REDUCTION_SIDE = 64
_JOURNAL_LENGTH = 1 << 15


class Frame(Struct):
    """One ply of the line being searched. Two blank frames come before the root's."""

    ply: int
    moves: MoveList
    static_score: int
    slot: int  # of the move that led here
    after_null_move: int
    killer: int
    excluded: int  # the `short_move` left out by a test for a singular move
    line_length: int
    line: Array[UInt32] = sized(MAX_PLY + 1)

    def earlier(self, plies: int) -> "Frame":
        return shifted(self, -plies * _FRAME_SIZE)

    def following(self) -> "Frame":
        return shifted(self, _FRAME_SIZE)

    def extend_line(self, move: int) -> None:
        """Make this ply's best line `move`, and then the next ply's."""
        rest = self.following()
        self.line[0], self.line_length = move, rest.line_length + 1
        for index in range(rest.line_length):
            self.line[index + 1] = rest.line[index]


_FRAME_SIZE = Frame.itemsize


class History(Struct):
    """What earlier nodes taught about moves, and about the evaluation's errors."""

    by_move: Array[Int16] = sized(2 * MOVE_BUCKETS)
    noisy: Array[Int16] = sized(8 * SLOTS)
    correction: Array[Int16] = sized(2 * STRUCTURE_BUCKETS)
    # The continuations fill two megabytes, and a short game writes few: a journal lists those.
    writes: int
    journal: Array[Int32] = sized(_JOURNAL_LENGTH)
    continuation: Array[Int16] = sized(SLOTS * SLOTS)

    def note_written(self, index: int) -> None:
        self.journal[min(self.writes, _JOURNAL_LENGTH - 1)] = index
        self.writes += 1

    def clear(self) -> None:
        if self.writes > _JOURNAL_LENGTH:
            clear_bytes(self, _HISTORY_SIZE)
            return
        for write in range(self.writes):
            self.continuation[self.journal[write]] = 0
        clear_bytes(self, _JOURNAL_OFFSET)


_HISTORY_SIZE, _JOURNAL_OFFSET = History.itemsize, History.fields["journal"].offset


class Searcher(Agent):
    evaluator: Evaluator
    evaluations: EvaluationCache
    table: TranspositionTable
    history: History
    margins: Margins
    frames: Pointer[Frame]
    move_lists: MoveList
    reductions: Pointer[UInt8]  # by depth and move number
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
            self.next_poll = min(self.nodes + POLL_INTERVAL, self.node_limit)
            needs_a_move = self.root_depth == 1 and self.nodes < _FIRST_DEPTH_NODES
            self.stopped = self.stop.is_raised() if needs_a_move else self.must_stop()
        return self.stopped == 0

    def evaluate(self, board: Board) -> int:
        return for_mover(board, self.evaluator.score(board))

    def static_score(self, board: Board) -> int:
        """The evaluation, less its usual error in this structure, and faded by lack of progress."""
        evaluation = for_mover(board, self.evaluations.score(self.evaluator, board))
        correction = self.history.correction[correction_index(board)]
        score = evaluation + divide(correction, CORRECTION_UNIT)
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


def correction_index(board: Board) -> int:
    return 2 * (board.structure_key & (STRUCTURE_BUCKETS - 1)) + (board.side & 1)
