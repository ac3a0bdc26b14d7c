"""Which moves the selective search skips, and by how much it reduces the others."""

from evallearn.games.board import ENTERS_SAFETY, FORCES_REPLY, Board, is_noisy, move_priority
from evallearn.native.bits import divide
from evallearn.search import ordering
from evallearn.search.history import HISTORY_LIMIT
from evallearn.search.node import Node
from evallearn.search.scores import DECISIVE
from evallearn.search.state import PLY, REDUCTION_SIDE

_HISTORY_PRUNING_DEPTH = 4
_REDUCTION_DEPTH = 3
_MOST_FOR_CORRECTION = 150  # hundredths of a ply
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


def _is_futile(node: Node, history: int) -> bool:
    """Whether the position is too far below alpha for a quiet move with this history to matter.

    A move that forces a reply may still matter, and so may any move once a win has been found.
    """
    margins, reduced = node.searcher.margins, _reduced_depth(node, history)
    hope = node.frame.static_score + margins.futility_base + margins.futility * reduced
    is_judged = reduced < margins.futility_depth and _is_calm(node.board)
    return is_judged and hope <= node.alpha < DECISIVE


def prune_before_ranking(node: Node, move_number: int) -> None:
    """Drop the quiet moves, if not even one with a good history would be searched."""
    if not may_prune(node):
        return
    if _is_late(node, move_number):
        node.frame.moves.count = node.noisy_end
    elif _is_futile(node, HISTORY_LIMIT // 2):
        ordering.drop_quiet_moves(node.frame.moves, node.noisy_end, FORCES_REPLY)


def prune_move(node: Node, move: int, rest: int) -> bool:
    """Whether to skip a move. Where no quiet move can matter, those from `rest` on go too."""
    if not may_prune(node):
        return False
    margins, rules, depth = node.searcher.margins, node.searcher.rules, node.depth
    if is_noisy(move):
        is_good = move_priority(move) >= ordering.GOOD_NOISY
        allowed = margins.noisy_exchange * depth
        return not (is_good or rules.exchange_at_least(node.board, move, -allowed))
    if _is_late(node, rest):
        ordering.drop_quiet_moves(node.frame.moves, rest, 0)
        return True
    history, is_killer = ordering.quiet_history(move), move_priority(move) >= ordering.KILLER
    if _is_futile(node, history) and not move_priority(move) & FORCES_REPLY:
        if not is_killer:  # which is out of the order of the histories
            ordering.drop_quiet_moves(node.frame.moves, rest, FORCES_REPLY)
        return True
    is_shallow = depth <= min(margins.late_move_depth, _HISTORY_PRUNING_DEPTH)
    if is_shallow and not is_killer and history < -margins.history_pruning * depth:
        return True
    if move_priority(move) & ENTERS_SAFETY:
        return False
    reduced = _reduced_depth(node, history)
    allowed = margins.quiet_exchange * reduced * reduced
    return not rules.exchange_at_least(node.board, move, -allowed)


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
    amount -= PLY * (node.on_principal_line + forces(node, child))
    if not node.board.forcing:
        doubt = margins.reduction_correction * abs(node.frame.correction) >> 4
        amount -= min(doubt, _MOST_FOR_CORRECTION)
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
