"""Principal-variation search.

For `score = search(..., alpha, beta, depth)` and the true value `v`, both for the side to move:
score <= alpha implies v <= score; score >= beta implies v >= score; otherwise score == v.
In exact mode `v` is the depth-limited minimax value. Otherwise it is the selective search's guess.
"""

from evallearn.games.board import Board, is_noisy, move_code, move_priority
from evallearn.native import inline, kernel
from evallearn.native.primitives import local
from evallearn.search import history_updates, ordering, selection
from evallearn.search.frames import Frame
from evallearn.search.history import MOVE_BUCKETS, structure_row
from evallearn.search.node import Node
from evallearn.search.quiescence import enter_child, quiesce
from evallearn.search.scores import DECISIVE, INFINITE, MATE, final_score
from evallearn.search.state import UNKNOWN, Searcher
from evallearn.search.table import EXACT, LOWER, NO_MOVE, UPPER, Entry, bound_settles, short_move

ASPIRATION_DEPTH = 4  # below this the root's window is full, so each of its moves gets a score
_NULL_MOVE_DEPTH = 2
_NULL_MOVE_TRUSTED_DEPTH = 9  # below this, it needs a static lead as well
_UNGUIDED_DEPTH = 4  # from here, a node with no table move is searched a ply less
_SINGULAR_SLACK = 3  # plies by which the table's entry may be shallower
_ALL_RANKED = -1
_SEVERAL_MOVES_CUT = 100  # in place of an extension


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
    node = local(Node)
    node.searcher, node.board, node.frame = searcher, board, frame
    node.on_principal_line, node.expects_cutoff = beta - alpha > 1, expects_cutoff
    node.alpha, node.beta, node.depth = alpha, beta, depth

    score = _settle_by_rules(node)
    if score == UNKNOWN:
        score = _consult_table(node)
    if score == UNKNOWN:
        _evaluate(node)
        score = _prune_node(node)
    if score == UNKNOWN:
        score = _search_moves(node)
    return score


def _settle_by_rules(node: Node) -> int:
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


def _evaluate(node: Node) -> None:
    searcher, board, frame = node.searcher, node.board, node.frame
    frame.following().killer = NO_MOVE
    frame.static_score = UNKNOWN
    frame.structure_row = structure_row(board)
    if not (board.forcing or searcher.exact):
        frame.static_score = searcher.static_score(board, frame, node.depth)
    says_more = bound_settles(node.table_bound, node.table_score, frame.static_score)
    is_revised = says_more and frame.static_score != UNKNOWN
    node.estimate = node.table_score if is_revised else frame.static_score
    node.improving = frame.static_score > frame.earlier(2).static_score


def _consult_table(node: Node) -> int:
    searcher, frame = node.searcher, node.frame
    entry = searcher.table.read(node.board.key, node.depth, local(Entry))
    node.table_bound = entry.bound_for(node.board.key)
    node.table_move = entry.move if node.table_bound else NO_MOVE
    node.table_score, node.table_depth = entry.score_at(frame.ply), entry.depth
    if frame.ply == 0 and searcher.line_length:
        node.table_move = short_move(searcher.move)
    if searcher.exact or node.on_principal_line or frame.excluded != NO_MOVE:
        return UNKNOWN
    settled = bound_settles(node.table_bound, node.table_score, node.beta)
    return node.table_score if settled and node.table_depth >= node.depth else UNKNOWN


def _prune_node(node: Node) -> int:
    """A score, if cheap evidence says that no move needs to be searched in full."""
    searcher, board, frame = node.searcher, node.board, node.frame
    margins, depth, beta = searcher.margins, node.depth, node.beta
    if node.estimate == UNKNOWN or frame.excluded != NO_MOVE:
        return UNKNOWN
    history_updates.learn_static_gain(searcher, board, frame)
    if node.on_principal_line or board.threatened or max(abs(beta), abs(node.estimate)) >= DECISIVE:
        return UNKNOWN
    lead = node.estimate - beta
    if depth <= margins.reverse_futility_depth and lead >= _safe_lead(node):
        return beta + lead // 2
    if depth <= margins.razor_depth and -lead > margins.razor * depth:
        static_score = frame.static_score  # quiescence may put a guess there
        score = quiesce(searcher, board, frame, node.alpha, beta)
        frame.static_score = static_score
        if score < beta:
            return score
    if lead >= 0 and depth >= _NULL_MOVE_DEPTH:
        score = _null_move_score(node, lead)
        if score >= beta:
            return score if score < DECISIVE else beta
    if 0 < margins.probable_cut_depth <= depth and frame.static_score >= beta:
        raised = min(beta + margins.probable_cut + 2 * depth, DECISIVE - 1)
        was_probe, frame.is_probe = frame.is_probe, 1
        score = search(searcher, board, frame, raised - 1, raised, depth * 2 // 5, 1)
        frame.is_probe = was_probe
        if score >= raised:
            return score if score >= DECISIVE else score - (raised - beta)
    return UNKNOWN


def _safe_lead(node: Node) -> int:
    """The lead over beta at which reverse futility trusts the static score."""
    frame, margins = node.frame, node.searcher.margins
    share = 16 - margins.reverse_futility_improving * node.improving
    doubt = abs(frame.correction) * margins.reverse_futility_correction
    lead = (margins.reverse_futility * node.depth * share + doubt) >> 4
    has_gained = frame.static_score + frame.earlier(1).static_score > 1
    return max(lead - margins.reverse_futility_gain * has_gained, 0)


def _null_move_score(node: Node, lead: int) -> int:
    """What the position is worth after giving the opponent a free move, if that is worth asking."""
    searcher, frame, margins = node.searcher, node.frame, node.searcher.margins
    needed = margins.null_move_lead * (_NULL_MOVE_TRUSTED_DEPTH - node.depth)
    if margins.null_move_lead and frame.static_score - node.beta < needed:
        return UNKNOWN
    if frame.after_null_move or not searcher.rules.pass_turn(node.board):
        return UNKNOWN
    following, child = frame.following(), searcher.rules.next_board(node.board)
    following.moves, following.slot, following.after_null_move = frame.moves, 0, 1
    reduction = margins.null_move_reduction + node.depth // 3
    depth = node.depth - reduction - min(lead // margins.null_move_ply, 3)
    searcher.table.prefetch(child.key, depth)
    expects_cutoff = 1 - node.expects_cutoff
    return -search(searcher, child, following, -node.beta, -node.alpha, depth, expects_cutoff)


@inline
def _search_moves(node: Node) -> int:
    searcher, board, frame, moves = node.searcher, node.board, node.frame, node.frame.moves
    singular = _singular_extension(node)
    if singular == _SEVERAL_MOVES_CUT:
        return node.beta
    unguided = node.table_move == NO_MOVE and (node.on_principal_line or node.expects_cutoff)
    if unguided and node.depth >= _UNGUIDED_DEPTH and not searcher.exact:
        node.depth -= 1
    if node.table_move != NO_MOVE:
        searcher.expect(board, node.table_move, node.depth - 1)
    if searcher.rules.generate(board, moves) == 0:
        return final_score(searcher.rules, board, frame.ply)
    if frame.ply == 0:
        searcher.keep_allowed(moves)
    # Where no move is marked as noisy, the order of generation would decide which are pruned.
    if searcher.breaks_ties and (frame.ply == 0 or not searcher.rules.generate_noisy_address):
        moves.shuffle(searcher.random)

    # The table's move goes first, and often cuts before the rest need ranking.
    ranked_from = int(
        node.table_move != NO_MOVE and ordering.bring_to_front(moves, node.table_move)
    )
    node.best, node.best_move, node.searched, node.noisy_end = -INFINITE, NO_MOVE, 0, 0
    node.table_move_is_noisy = ranked_from and is_noisy(moves.moves[0])
    index = 0
    while index < moves.count and node.alpha < node.beta:
        if index == ranked_from:
            node.noisy_end = ordering.rank_noisy_moves(searcher.history, moves, index)
        move = moves.moves[0] if index < ranked_from else _next_move(node, index)
        if move == NO_MOVE:
            break
        index += 1
        if short_move(move) == frame.excluded or selection.prune_move(node, move, index):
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
    _temper_cutoff(node)
    _learn(node)
    return node.best


@inline
def _next_move(node: Node, index: int) -> int:
    """The best remaining move, or NO_MOVE. Each is judged only when its turn may have come."""
    searcher, moves = node.searcher, node.frame.moves
    while index < node.noisy_end:
        move = ordering.pick_best(moves, index, node.noisy_end)
        if move_priority(move) < ordering.GOOD_NOISY:
            break
        searcher.expect(node.board, move, node.depth - 1)
        if searcher.rules.exchange_at_least(node.board, move, 0):
            return move
        moves.moves[index] = ordering.demoted(move)
    if node.noisy_end != _ALL_RANKED:
        selection.prune_before_ranking(node, index + 1)
        if node.frame.ply == 0 and _ranks_by_last_scores(searcher):
            ordering.rank_by_last_scores(searcher, moves, node.noisy_end)
        elif node.frame.ply == 0 and searcher.breaks_ties:
            ordering.rank_as_listed(moves, node.noisy_end)  # the histories inherit any bias
        else:
            ordering.rank_quiet_moves(searcher, node.board, node.frame, node.noisy_end)
        node.noisy_end = _ALL_RANKED
        _pick_ahead(node, index)
    _pick_ahead(node, index + 1)
    return moves.moves[index] if index < moves.count else NO_MOVE


def _pick_ahead(node: Node, index: int) -> None:
    """A move is picked one turn early, so that its bucket arrives while the last is searched."""
    moves = node.frame.moves
    if index < moves.count:
        move = ordering.pick_best(moves, index, moves.count)
        node.searcher.expect(node.board, move, node.depth - 1)


def _ranks_by_last_scores(searcher: Searcher) -> bool:
    """At small depths, the last depth's scores say more of the root's moves than history does."""
    depths = 1 < searcher.root_depth <= ASPIRATION_DEPTH
    return depths and searcher.margins.root_ranking != 0 and not searcher.exact


def _singular_extension(node: Node) -> int:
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
        is_far_ahead = 0 < margins.double_extension < bar - score and not node.on_principal_line
        return 1 + is_far_ahead
    if bar >= node.beta:
        return _SEVERAL_MOVES_CUT
    if node.table_score >= node.beta:
        return -1 - margins.singular_shortening
    return -margins.singular_shortening * node.expects_cutoff


def _search_child(node: Node, child: Board, beta: int, depth: int, expects_cutoff: int) -> int:
    searcher, following, alpha = node.searcher, node.frame.following(), node.alpha
    if child.side == node.board.side:
        return search(searcher, child, following, alpha, beta, depth, 0)
    return -search(searcher, child, following, -beta, -alpha, depth, expects_cutoff)


def _search_move(node: Node, move: int, extension: int) -> int:
    """The first move gets the full window. The others must first beat alpha in a null window."""
    searcher, frame = node.searcher, node.frame
    child = enter_child(searcher, node.board, frame, move, node.depth - 1)
    if extension == 0 and not searcher.exact and frame.ply < 2 * searcher.root_depth:
        is_only_move = frame.moves.count == 1 and node.searched == 1
        extension = is_only_move & searcher.margins.only_move_extension
        extension |= selection.forces(node, child)
    depth = node.depth - 1 + extension
    if node.searched == 1:
        expects_cutoff = 0 if node.on_principal_line else 1 - node.expects_cutoff
        return _search_child(node, child, node.beta, depth, expects_cutoff)
    reduction = max(min(selection.reduction(node, move, child), depth - 1), 0)
    expects_cutoff = 1 if reduction else 1 - node.expects_cutoff
    score = _search_child(node, child, node.alpha + 1, depth - reduction, expects_cutoff)
    if score > node.alpha and reduction:
        depth += selection.second_try_plies(node, score, depth, reduction)
        score = _search_child(node, child, node.alpha + 1, depth, 1 - node.expects_cutoff)
    if node.alpha < score < node.beta:
        score = _search_child(node, child, node.beta, depth, 0)
    return score


def _note_score(node: Node, move: int, score: int, nodes_spent: int) -> None:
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


def _temper_cutoff(node: Node) -> None:
    """The shallower a cutoff, the less its excess over beta is believed."""
    is_wanted = node.searcher.margins.tempered_cutoffs and selection.may_prune(node)
    if is_wanted and -DECISIVE < node.beta < node.best < DECISIVE:
        node.best -= (node.best - node.beta) // (node.depth + 1)


def _learn(node: Node) -> None:
    """Record a finished node in the histories and the table."""
    searcher, board, frame, best = node.searcher, node.board, node.frame, node.best
    found_move = node.best_move != NO_MOVE
    bound = LOWER if best >= node.beta else EXACT if found_move else UPPER
    if bound == LOWER:
        history_updates.learn_cutoff(searcher, board, frame, node.searched, node.depth)
    elif bound == UPPER and frame.excluded == NO_MOVE:
        history_updates.learn_unanswered(searcher, board, frame, node.depth)
    if frame.excluded != NO_MOVE or (frame.ply == 0 and searcher.allowed_count):
        return  # with moves left out, this is not the position's score
    is_calm = frame.static_score != UNKNOWN and not (found_move and is_noisy(node.best_move))
    if is_calm and abs(best) < DECISIVE and bound_settles(bound, best, frame.static_score):
        error = best - frame.static_score
        searcher.history.correct(searcher.margins, board, frame, error, node.depth)
    searcher.table.store(board.key, node.best_move, best, node.depth, bound, frame.ply)
