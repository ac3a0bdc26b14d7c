"""Which moves the selective search skips, and by how much it reduces the others."""

from evallearn.games.board import ENTERS_SAFETY, Board, is_noisy, move_priority
from evallearn.native.bits import divide
from evallearn.search import ordering
from evallearn.search.history import HISTORY_LIMIT
from evallearn.search.node import Node
from evallearn.search.scores import DECISIVE
from evallearn.search.state import PLY, REDUCTION_SIDE

_HISTORY_PRUNING_DEPTH = 4
_NOISY_FUTILITY_DEPTH = 5
_REDUCTION_DEPTH = 3
_MANY_CUTOFFS = 3
_SLIGHT_GAIN = 6  # points


def _planned_reduction(node: Node) -> int:
    last = REDUCTION_SIDE - 1
    return node.searcher.reductions[
        min(node.depth, last) * REDUCTION_SIDE + min(node.searched, last)
    ]


def may_prune(node: Node) -> bool:
    return node.frame.ply > 0 and node.best > -DECISIVE and not node.searcher.exact


def _is_calm(board: Board) -> bool:
    return not (board.forcing or board.threatened)


def _reduced_depth(node: Node, history: int) -> int:
    earned = divide(history * node.searcher.margins.pruning_history, HISTORY_LIMIT)
    return max(node.depth - divide(_planned_reduction(node) - earned, PLY), 0)


def _is_late(node: Node, move_number: int) -> bool:
    """Whether so many moves have been tried that the quiet ones left may be skipped.

    When all those tried fall well below the static score, there is a threat, and its answer may be
    anywhere in the list. Skipping it would make every threat look like a gain.
    """
    margins, depth = node.searcher.margins, node.depth
    enough = (margins.late_move_base + depth * depth) >> (1 - node.improving)
    if node.on_principal_line or depth > margins.late_move_depth or move_number <= enough:
        return False
    return node.best + margins.late_move_threat >= node.frame.static_score


def quiet_moves_are_pointless(node: Node, move_number: int, history: int) -> bool:
    """Whether it is too late in the list, or too far below alpha, for a quiet move to matter."""
    if _is_late(node, move_number):
        return True
    margins, reduced = node.searcher.margins, _reduced_depth(node, history)
    hope = node.frame.static_score + margins.futility_base + margins.futility * reduced
    return reduced < margins.futility_depth and _is_calm(node.board) and hope <= node.alpha


def _loses_too_much(node: Node, move: int) -> bool:
    """Whether a noisy move that loses its exchange is not worth a look."""
    margins = node.searcher.margins
    hope = node.frame.static_score + margins.noisy_futility * node.depth
    is_judged = margins.noisy_futility and node.depth <= _NOISY_FUTILITY_DEPTH
    if is_judged and _is_calm(node.board) and hope <= node.alpha:
        return True
    allowed = margins.noisy_exchange * node.depth
    return not node.searcher.rules.exchange_at_least(node.board, move, -allowed)


def prune_move(node: Node, move: int, rest: int) -> bool:
    """Whether to skip a move. Where no quiet move can matter, those from `rest` on go too."""
    if not may_prune(node):
        return False
    margins, depth = node.searcher.margins, node.depth
    if is_noisy(move):
        return move_priority(move) < ordering.GOOD_NOISY and _loses_too_much(node, move)
    history = move_priority(move) - ordering.QUIET if move_priority(move) < ordering.KILLER else 0
    if quiet_moves_are_pointless(node, rest, history):
        ordering.drop_quiet_moves(node.frame.moves, rest)
        return True
    if depth <= min(margins.late_move_depth, _HISTORY_PRUNING_DEPTH) and (
        history < -margins.history_pruning * depth
    ):
        return True
    if move_priority(move) & ENTERS_SAFETY:
        return False
    reduced = _reduced_depth(node, history)
    allowed = margins.quiet_exchange * reduced * reduced
    return not node.searcher.rules.exchange_at_least(node.board, move, -allowed)


def forces(node: Node, child: Board) -> int:
    """1 for a move that forces a reply, in a game where such moves deserve a deeper look."""
    return child.forcing & node.searcher.margins.forcing_extension


def reduction(node: Node, move: int, child: Board) -> int:
    """How many plies less a late move gets on its first try."""
    margins, priority = node.searcher.margins, move_priority(move)
    if node.searcher.exact or node.searched <= 1 + node.on_principal_line:
        return 0
    if node.depth < _REDUCTION_DEPTH or priority >= ordering.GOOD_NOISY:
        return 0
    amount = _planned_reduction(node)
    amount += margins.reduction_cut * node.expects_cutoff
    amount += margins.reduction_worsening * (1 - node.improving)
    amount += margins.reduction_noisy_best * node.table_move_is_noisy
    amount += margins.reduction_cutoffs * (node.frame.following().cutoffs >= _MANY_CUTOFFS)
    amount -= PLY * (node.on_principal_line + forces(node, child))
    if priority >= ordering.KILLER or is_noisy(move):
        return divide(amount, PLY) - 1
    earned = divide(PLY * (priority - ordering.QUIET), margins.reduction_history)
    return divide(amount - earned, PLY)


def second_try_plies(node: Node, score: int, depth: int, reduction: int) -> int:
    """A reduced move that beat the best by far gets a ply more, and one that barely did, less."""
    needed, gain = node.searcher.margins.deeper_gain, score - node.best
    if needed == 0:
        return 0
    if gain < _SLIGHT_GAIN:
        return -int(reduction > 1)
    return int(gain > needed + 2 * depth and node.frame.ply < 2 * node.searcher.root_depth)
