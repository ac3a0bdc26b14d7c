"""Quiescence: playing out captures and forced replies until the static score can be trusted."""

from evallearn.games.board import Board, is_noisy, move_code, move_priority, move_slot
from evallearn.native import kernel
from evallearn.native.primitives import prefetch
from evallearn.search.ordering import pick_best
from evallearn.search.scores import DECISIVE, INFINITE, final_score
from evallearn.search.state import UNKNOWN, Frame, Searcher
from evallearn.search.table import LOWER, NO_MOVE, UPPER, bound_settles


def enter_child(searcher: Searcher, board: Board, frame: Frame, move: int) -> Board:
    """Play `move`, and ready the next frame for it."""
    child = searcher.rules.play(board, move)
    prefetch(searcher.table.entry(child.key))
    following = frame.following()
    following.moves, following.slot = frame.moves.following(), move_slot(move)
    following.after_null_move = 0
    return child


@kernel
def quiesce(searcher: Searcher, board: Board, frame: Frame, alpha: int, beta: int) -> int:
    frame.line_length = 0
    if not searcher.visit():
        return 0
    known = searcher.known_score(board, frame.ply)
    if known != UNKNOWN:
        return known
    rules, moves = searcher.rules, frame.moves
    entry = searcher.table.entry(board.key)
    hit = entry.holds(board.key)
    stored = entry.score_at(frame.ply)
    if hit and beta - alpha == 1 and bound_settles(entry.bound, stored, beta):
        return stored

    best, static_score, stand_pat = -INFINITE, 0, -INFINITE
    if board.forcing:
        if rules.generate(board, moves) == 0:
            return final_score(rules, board, frame.ply)
    else:
        static_score = entry.static_score if hit else searcher.evaluate(board)
        best = stand_pat = searcher.corrected(board, static_score)
        if hit and abs(stored) < DECISIVE and bound_settles(entry.bound, stored, best):
            best = stored
        if best >= beta:
            if not hit:
                searcher.table.store(board.key, NO_MOVE, best, static_score, 0, LOWER, frame.ply)
            return best
        alpha = max(alpha, best)
        rules.generate_noisy(board, moves)

    best_move = NO_MOVE
    for index in range(moves.count):
        move = pick_best(moves, index)
        if best > -DECISIVE:
            if not is_noisy(move):
                break  # one quiet answer has shown that this is no mate
            hope = stand_pat + move_priority(move) + searcher.margins.delta
            if not board.forcing and hope <= alpha:
                best = max(best, hope)
                break
            if not rules.exchange_at_least(board, move, 0):
                continue
        child = enter_child(searcher, board, frame, move)
        if child.side == board.side:
            score = quiesce(searcher, child, frame.following(), alpha, beta)
        else:
            score = -quiesce(searcher, child, frame.following(), -beta, -alpha)
        if searcher.stopped:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move_code(move)
            if score >= beta:
                break
    bound = LOWER if best >= beta else UPPER
    searcher.table.store(board.key, best_move, best, static_score, 0, bound, frame.ply)
    return best
