"""Principal-variation search.

For `score = search(..., alpha, beta, depth)` and the true value `v`, both for the side to move:
score <= alpha implies v <= score; score >= beta implies v >= score; otherwise score == v.
In exact mode `v` is the depth-limited minimax value. Otherwise it is the selective search's guess.
"""

from evallearn.games.board import Board, is_noisy, move_code, move_priority
from evallearn.native import Struct, inline, kernel
from evallearn.native.bits import divide
from evallearn.native.primitives import local
from evallearn.search import ordering
from evallearn.search.quiescence import enter_child, quiesce
from evallearn.search.scores import DECISIVE, INFINITE, MATE, final_score
from evallearn.search.state import MOVE_BUCKETS, REDUCTION_SIDE, UNKNOWN, Frame, Searcher
from evallearn.search.table import EXACT, LOWER, NO_MOVE, UPPER, Entry, bound_settles, short_move

ASPIRATION_DEPTH = 4  # below this the root's window is full, so each of its moves gets a score
_NULL_MOVE_DEPTH = 3
_NULL_MOVE_LEAD_PER_PLY = 200
_REDUCTION_DEPTH = 3
_UNGUIDED_DEPTH = 4  # from here, a node with no table move is searched a ply less
_HISTORY_PRUNING_DEPTH = 4
_SINGULAR_SLACK = 3  # plies by which the table's entry may be shallower
_ALL_RANKED = -1
_SEVERAL_MOVES_CUT = 100  # in place of an extension


class _Node(Struct):
    """One call's working values. It is local, so the compiler keeps it in registers."""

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
    estimate: int  # the corrected static score, or the table's where that says more
    improving: int
    best: int
    best_move: int
    searched: int
    noisy_end: int  # where the unranked quiet moves start, or _ALL_RANKED


@kernel
def search(
    searcher: Searcher,
    board: Board,
    frame: Frame,
    alpha: int,
    beta: int,
    depth: int,
    expects_cutoff: int,
) -> int:
    if depth <= 0 and not searcher.exact:
        return quiesce(searcher, board, frame, alpha, beta)
    frame.line_length = 0
    if not searcher.visit():
        return 0
    node = local(_Node)
    node.searcher, node.board, node.frame = searcher, board, frame
    node.on_principal_line, node.expects_cutoff = beta - alpha > 1, expects_cutoff
    node.alpha, node.beta, node.depth = alpha, beta, depth

    score = _settle_by_rules(node)
    if score == UNKNOWN:
        _evaluate(node)  # first, which gives the table's entry time to arrive from memory
        score = _consult_table(node)
    if score == UNKNOWN:
        score = _prune_node(node)
    if score == UNKNOWN:
        score = _search_moves(node)
    return score


def _settle_by_rules(node: _Node) -> int:
    """The score of a finished game, of an exact leaf, or of a line too long to be a better mate."""
    searcher, board, ply = node.searcher, node.board, node.frame.ply
    if ply == 0:
        return UNKNOWN
    known = searcher.known_score(board, ply)
    if known != UNKNOWN:
        return known
    if node.depth <= 0:
        if searcher.rules.generate(board, node.frame.moves) == 0:
            return final_score(searcher.rules, board, ply)
        return searcher.evaluate(board)
    if ply - MATE >= node.beta:
        return ply - MATE
    return MATE - ply if MATE - ply <= node.alpha else UNKNOWN


def _evaluate(node: _Node) -> None:
    searcher, board, frame = node.searcher, node.board, node.frame
    frame.following().killer = NO_MOVE
    is_meaningless = board.forcing or searcher.exact
    frame.static_score = UNKNOWN if is_meaningless else searcher.static_score(board)
    node.estimate = frame.static_score
    node.improving = frame.static_score > frame.earlier(2).static_score


def _consult_table(node: _Node) -> int:
    searcher, frame = node.searcher, node.frame
    entry = searcher.table.read(node.board.key, local(Entry))
    node.table_bound = entry.bound_for(node.board.key)
    node.table_move = entry.move if node.table_bound else NO_MOVE
    node.table_score, node.table_depth = entry.score_at(frame.ply), entry.depth
    if frame.ply == 0 and searcher.line_length:
        node.table_move = short_move(searcher.move)
    says_more = bound_settles(node.table_bound, node.table_score, node.estimate)
    if says_more and node.estimate != UNKNOWN:
        node.estimate = node.table_score
    if searcher.exact or node.on_principal_line or frame.excluded != NO_MOVE:
        return UNKNOWN
    settled = bound_settles(node.table_bound, node.table_score, node.beta)
    return node.table_score if settled and node.table_depth >= node.depth else UNKNOWN


def _prune_node(node: _Node) -> int:
    """A score, if cheap evidence says that no move needs to be searched in full."""
    searcher, board, frame = node.searcher, node.board, node.frame
    margins, depth, beta = searcher.margins, node.depth, node.beta
    if node.on_principal_line or node.estimate == UNKNOWN or frame.excluded != NO_MOVE:
        return UNKNOWN
    if abs(beta) >= DECISIVE or abs(node.estimate) >= DECISIVE:
        return UNKNOWN
    lead = node.estimate - beta
    if depth <= margins.reverse_futility_depth and lead >= margins.reverse_futility * (
        depth - node.improving
    ):
        return beta + lead // 2
    if depth <= margins.razor_depth and -lead > margins.razor * depth:
        score = quiesce(searcher, board, frame, node.alpha, beta)
        if score < beta:
            return score
    if lead >= 0 and depth >= _NULL_MOVE_DEPTH and _null_move_cuts(node, lead):
        return beta
    if 0 < margins.probable_cut_depth <= depth and frame.static_score >= beta:
        raised = min(beta + margins.probable_cut + 2 * depth, DECISIVE - 1)
        score = search(searcher, board, frame, raised - 1, raised, depth * 2 // 5, 1)
        if score >= raised:
            return score if score >= DECISIVE else score - (raised - beta)
    return UNKNOWN


def _null_move_cuts(node: _Node, lead: int) -> bool:
    """Whether the position holds beta even after giving the opponent a free move."""
    searcher, frame = node.searcher, node.frame
    if frame.after_null_move or not searcher.rules.pass_turn(node.board):
        return False
    following, child = frame.following(), searcher.rules.next_board(node.board)
    following.moves, following.slot, following.after_null_move = frame.moves, 0, 1
    reduction = searcher.margins.null_move_reduction + node.depth // 4
    depth = node.depth - reduction - min(lead // _NULL_MOVE_LEAD_PER_PLY, 3)
    expects_cutoff = 1 - node.expects_cutoff
    score = -search(searcher, child, following, -node.beta, -node.alpha, depth, expects_cutoff)
    return score >= node.beta


@inline
def _search_moves(node: _Node) -> int:
    searcher, board, frame, moves = node.searcher, node.board, node.frame, node.frame.moves
    singular = _singular_extension(node)
    if singular == _SEVERAL_MOVES_CUT:
        return node.beta
    unguided = node.table_move == NO_MOVE and (node.on_principal_line or node.expects_cutoff)
    if unguided and node.depth >= _UNGUIDED_DEPTH and not searcher.exact:
        node.depth -= 1
    if searcher.rules.generate(board, moves) == 0:
        return final_score(searcher.rules, board, frame.ply)
    if frame.ply == 0:
        searcher.keep_allowed(moves)

    # The table's move goes first, and often cuts before the rest need ranking.
    ranked_from = int(
        node.table_move != NO_MOVE and ordering.bring_to_front(moves, node.table_move)
    )
    node.best, node.best_move, node.searched, node.noisy_end = -INFINITE, NO_MOVE, 0, 0
    index = 0
    while index < moves.count and node.alpha < node.beta:
        if index == ranked_from:
            node.noisy_end = ordering.rank_noisy_moves(searcher.history, moves, index)
        move = moves.moves[0] if index < ranked_from else _next_move(node, index)
        if move == NO_MOVE:
            break
        index += 1
        if short_move(move) == frame.excluded or _prune_move(node, move, index):
            continue
        moves.moves[node.searched] = move
        node.searched += 1
        nodes_before = searcher.nodes
        score = _search_move(node, move, singular if index <= ranked_from else 0)
        if searcher.stopped:
            return 0
        _note_score(node, move, score, searcher.nodes - nodes_before)
    if node.searched == 0:
        return node.alpha  # the only move was the excluded one
    _learn(node)
    return node.best


@inline
def _next_move(node: _Node, index: int) -> int:
    """The best remaining move, or NO_MOVE. Each is judged only when its turn may have come."""
    searcher, moves = node.searcher, node.frame.moves
    while index < node.noisy_end:
        move = ordering.pick_best(moves, index, node.noisy_end)
        if move_priority(move) < ordering.GOOD_NOISY:
            break
        if searcher.rules.exchange_at_least(node.board, move, 0):
            return move
        moves.moves[index] = ordering.demoted(move)
    if node.noisy_end != _ALL_RANKED:
        if _may_prune(node) and _quiet_moves_are_pointless(node, index + 1):
            moves.count = node.noisy_end
        if node.frame.ply == 0 and _ranks_by_last_scores(searcher):
            ordering.rank_by_last_scores(searcher, moves, node.noisy_end)
        else:
            ordering.rank_quiet_moves(searcher.history, node.board, node.frame, node.noisy_end)
        node.noisy_end = _ALL_RANKED
    return ordering.pick_best(moves, index, moves.count) if index < moves.count else NO_MOVE


def _ranks_by_last_scores(searcher: Searcher) -> bool:
    """At small depths, the last depth's scores say more of the root's moves than history does."""
    depths = 1 < searcher.root_depth <= ASPIRATION_DEPTH
    return depths and searcher.margins.root_ranking != 0 and not searcher.exact


def _singular_extension(node: _Node) -> int:
    """Plies to add to the table's move, judged by a shallow search of all the others."""
    searcher, frame, margins = node.searcher, node.frame, node.searcher.margins
    if searcher.exact or not 0 < margins.singular_depth <= node.depth:
        return 0
    if frame.ply == 0 or frame.ply >= 2 * searcher.root_depth or frame.excluded != NO_MOVE:
        return 0
    if node.table_move == NO_MOVE or node.table_bound & LOWER == 0:
        return 0
    if node.table_depth + _SINGULAR_SLACK < node.depth or abs(node.table_score) >= DECISIVE:
        return 0
    bar = node.table_score - margins.singular * node.depth // 16
    frame.excluded = node.table_move
    depth = (node.depth - 1) // 2
    score = search(searcher, node.board, frame, bar - 1, bar, max(depth, 1), node.expects_cutoff)
    frame.excluded = NO_MOVE
    if score < bar:
        return 1
    if bar >= node.beta:
        return _SEVERAL_MOVES_CUT
    return -1 if node.table_score >= node.beta else 0


def _planned_reduction(node: _Node) -> int:
    last = REDUCTION_SIDE - 1
    return node.searcher.reductions[
        min(node.depth, last) * REDUCTION_SIDE + min(node.searched, last)
    ]


def _may_prune(node: _Node) -> bool:
    return node.frame.ply > 0 and node.best > -DECISIVE and not node.searcher.exact


def _reduced_depth(node: _Node) -> int:
    return max(node.depth - _planned_reduction(node), 0)


def _is_late(node: _Node, move_number: int) -> bool:
    """Whether so many moves have been tried that the quiet ones left may be skipped.

    When all those tried fall well below the static score, there is a threat, and its answer may be
    anywhere in the list. Skipping it would make every threat look like a gain.
    """
    margins, depth = node.searcher.margins, node.depth
    enough = (margins.late_move_base + depth * depth) >> (1 - node.improving)
    if node.on_principal_line or depth > margins.late_move_depth or move_number <= enough:
        return False
    return node.best + margins.late_move_threat >= node.frame.static_score


def _quiet_moves_are_pointless(node: _Node, move_number: int) -> bool:
    """Whether it is too late in the list, or too far below alpha, for a quiet move to matter."""
    if _is_late(node, move_number):
        return True
    margins, reduced = node.searcher.margins, _reduced_depth(node)
    hope = node.frame.static_score + margins.futility_base + margins.futility * reduced
    return reduced < margins.futility_depth and not node.board.forcing and hope <= node.alpha


def _prune_move(node: _Node, move: int, rest: int) -> bool:
    """Whether to skip a move. Where no quiet move can matter, those from `rest` on go too."""
    if not _may_prune(node):
        return False
    rules, margins, depth = node.searcher.rules, node.searcher.margins, node.depth
    if is_noisy(move):
        lost_exchange = move_priority(move) < ordering.GOOD_NOISY
        return lost_exchange and not rules.exchange_at_least(
            node.board, move, -margins.noisy_exchange * depth
        )
    if _quiet_moves_are_pointless(node, rest):
        ordering.drop_quiet_moves(node.frame.moves, rest)
        return True
    reduced = _reduced_depth(node)
    history = move_priority(move) - ordering.QUIET
    if depth <= min(margins.late_move_depth, _HISTORY_PRUNING_DEPTH) and (
        history < -margins.history_pruning * depth
    ):
        return True
    return not rules.exchange_at_least(
        node.board, move, -margins.quiet_exchange * reduced * reduced
    )


def _forces(node: _Node, child: Board) -> int:
    """1 for a move that forces a reply, in a game where such moves deserve a deeper look."""
    return child.forcing & node.searcher.margins.forcing_extension


def _reduction(node: _Node, move: int, child: Board) -> int:
    """How many plies less a late move gets on its first try."""
    searcher = node.searcher
    if (
        searcher.exact
        or node.depth < _REDUCTION_DEPTH
        or node.searched <= 1 + node.on_principal_line
    ):
        return 0
    priority = move_priority(move)
    if priority >= ordering.GOOD_NOISY:
        return 0
    plies = _planned_reduction(node) + node.expects_cutoff - node.on_principal_line
    plies += 1 - node.improving - _forces(node, child)
    if priority == ordering.KILLER or is_noisy(move):
        return plies - 1
    return plies - divide(priority - ordering.QUIET, searcher.margins.reduction_history)


def _search_child(node: _Node, child: Board, beta: int, depth: int, expects_cutoff: int) -> int:
    searcher, following, alpha = node.searcher, node.frame.following(), node.alpha
    if child.side == node.board.side:
        return search(searcher, child, following, alpha, beta, depth, 0)
    return -search(searcher, child, following, -beta, -alpha, depth, expects_cutoff)


def _search_move(node: _Node, move: int, extension: int) -> int:
    """The first move gets the full window. The others must first beat alpha in a null window."""
    searcher, frame = node.searcher, node.frame
    child = enter_child(searcher, node.board, frame, move)
    if extension == 0 and not searcher.exact and frame.ply < 2 * searcher.root_depth:
        only_move = frame.moves.count == 1 and node.searched == 1
        extension = int(only_move) & searcher.margins.only_move_extension | _forces(node, child)
    depth = node.depth - 1 + extension
    if node.searched == 1:
        expects_cutoff = 0 if node.on_principal_line else 1 - node.expects_cutoff
        return _search_child(node, child, node.beta, depth, expects_cutoff)
    reduction = max(min(_reduction(node, move, child), depth - 1), 0)
    expects_cutoff = 1 if reduction else 1 - node.expects_cutoff
    score = _search_child(node, child, node.alpha + 1, depth - reduction, expects_cutoff)
    if score > node.alpha and reduction:
        score = _search_child(node, child, node.alpha + 1, depth, 1 - node.expects_cutoff)
    if node.alpha < score < node.beta:
        score = _search_child(node, child, node.beta, depth, 0)
    return score


def _note_score(node: _Node, move: int, score: int, nodes_spent: int) -> None:
    searcher, frame = node.searcher, node.frame
    node.best = max(node.best, score)
    if frame.ply == 0:
        searcher.root_scores[move & (MOVE_BUCKETS - 1)] = score
    if score <= node.alpha:
        return
    node.alpha, node.best_move = score, move
    if node.on_principal_line:
        frame.extend_line(move_code(move))
    if frame.ply == 0:  # good even if this depth is never finished
        searcher.move, searcher.score = move_code(move), score
        searcher.best_move_nodes, searcher.is_lower_bound = nodes_spent, score >= node.beta
        searcher.line_length = frame.line_length
        _copy_line(searcher, frame)


def _copy_line(searcher: Searcher, frame: Frame) -> None:
    for index in range(frame.line_length):
        searcher.line[index] = frame.line[index]


def _learn(node: _Node) -> None:
    """Record a finished node in the histories and the table."""
    searcher, board, frame, best = node.searcher, node.board, node.frame, node.best
    found_move = node.best_move != NO_MOVE
    bound = LOWER if best >= node.beta else EXACT if found_move else UPPER
    if bound == LOWER:
        ordering.learn_cutoff(searcher, board, frame, node.searched, node.depth)
    if frame.excluded != NO_MOVE or (frame.ply == 0 and searcher.allowed_count):
        return  # with moves left out, this is not the position's score
    is_calm = frame.static_score != UNKNOWN and not (found_move and is_noisy(node.best_move))
    if is_calm and abs(best) < DECISIVE and bound_settles(bound, best, frame.static_score):
        ordering.learn_correction(searcher, board, best - frame.static_score, node.depth)
    searcher.table.store(board.key, node.best_move, best, node.depth, bound, frame.ply)
