"""Quiescence: playing out captures and forced replies until the static score can be trusted."""

from evallearn.features.form import MAX_SCORE
from evallearn.games.board import Board, is_noisy, move_code, move_priority, move_slot
from evallearn.native import kernel
from evallearn.native.primitives import local
from evallearn.search.frames import Frame
from evallearn.search.ordering import noisy_gain, pick_best
from evallearn.search.scores import DECISIVE, INFINITE, final_score
from evallearn.search.state import UNKNOWN, Searcher
from evallearn.search.table import LOWER, NO_MOVE, UPPER, Entry, bound_settles


def enter_child(searcher: Searcher, board: Board, frame: Frame, move: int, depth: int) -> Board:
    """Play `move`, and ready the next frame for a search of about this depth."""
    child = searcher.rules.play(board, move)
    searcher.table.prefetch(child.key, depth)
    following = frame.following()
    following.moves, following.slot = frame.moves.following(), move_slot(move)
    following.move, following.mover = move, board.side
    following.after_null_move = 0
    return child


def _stand_pat(searcher: Searcher, board: Board, frame: Frame, alpha: int, beta: int) -> int:
    """The static score. Far outside the window, the last one and the move's gain stand for it."""
    before, doubt = frame.earlier(1).static_score, searcher.margins.lazy_evaluation
    if doubt and before != UNKNOWN and not frame.after_null_move and frame.mover != board.side:
        gain = noisy_gain(frame.move) if is_noisy(frame.move) else 0
        guess = max(-before - gain, -MAX_SCORE)
        if guess + doubt <= alpha:
            return min(guess + doubt // 2, MAX_SCORE)
        if guess - doubt >= beta:
            return max(guess - doubt // 2, -MAX_SCORE)
    return searcher.static_score(board, frame, 0)


@kernel
def quiesce(searcher: Searcher, board: Board, frame: Frame, alpha: int, beta: int) -> int:
    frame.line_length = 0
    if not searcher.visit():
        return 0
    known = searcher.known_score(board, frame.ply)
    if known != UNKNOWN:
        return known
    rules, moves = searcher.rules, frame.moves
    entry = searcher.table.read(board.key, 0, local(Entry))
    stored, bound = entry.score_at(frame.ply), entry.bound_for(board.key)
    if beta - alpha == 1 and bound_settles(bound, stored, beta):
        return stored
    stand_pat = -INFINITE if board.forcing else _stand_pat(searcher, board, frame, alpha, beta)
    frame.static_score = UNKNOWN if board.forcing else stand_pat
    if not board.forcing and bound_settles(bound, stored, stand_pat) and abs(stored) < DECISIVE:
        stand_pat = stored
    if stand_pat >= beta:
        return stand_pat
    if board.forcing:
        if rules.generate(board, moves) == 0:
            return final_score(rules, board, frame.ply)
    elif rules.generate_noisy(board, moves) == 0:
        return stand_pat

    alpha, best, best_move, tried = max(alpha, stand_pat), stand_pat, NO_MOVE, 0
    for index in range(moves.count):
        move = pick_best(moves, index, moves.count)
        if best > -DECISIVE:
            if not is_noisy(move):
                break  # one quiet answer has shown that this is no mate
            if 0 < searcher.margins.quiescence_moves <= tried and not board.forcing:
                break
            hope = stand_pat + move_priority(move) + searcher.margins.delta
            if not board.forcing and hope <= alpha:
                best = max(best, hope)
                break
            searcher.expect(board, move, 0)
            is_behind = not board.forcing and stand_pat + searcher.margins.even_exchange <= alpha
            if not rules.exchange_at_least(board, move, int(is_behind)):
                continue
        tried += 1
        child = enter_child(searcher, board, frame, move, 0)
        if child.side == board.side:
            score = quiesce(searcher, child, frame.following(), alpha, beta)
        else:
            score = -quiesce(searcher, child, frame.following(), -beta, -alpha)
        if searcher.stopped:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            if score >= beta:
                break
            frame.extend_line(move_code(move))
    bound = LOWER if best >= beta else UPPER
    searcher.table.store(board.key, best_move, best, 0, bound, frame.ply)
    return best
