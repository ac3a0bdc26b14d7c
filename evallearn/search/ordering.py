"""Move ordering."""

from evallearn.games.board import (
    ENTERS_SAFETY,
    FORCES_REPLY,
    LEAVES_ATTACK,
    MAX_MOVES,
    Board,
    MoveList,
    is_noisy,
    move_code,
    move_priority,
    move_slot,
    with_priority,
)
from evallearn.search.frames import Frame
from evallearn.search.history import HISTORY_LIMIT, MARKS, MOVE_BUCKETS, History, move_index
from evallearn.search.state import Searcher
from evallearn.search.table import short_move

# Priorities, from the first move tried to the last.
GOOD_NOISY = 1 << 19
KILLER = 1 << 18
QUIET = 1 << 17  # plus or minus its history
BAD_NOISY = 0
_PRIORITY_PER_POINT = 32
_MAX_GAIN, _GAIN_WEIGHT = 2047, 16
_GAIN_BITS, _RANK_SHIFT = 11, 8
_SAFE_CHECK = FORCES_REPLY | ENTERS_SAFETY


def _ranked(move: int, priority: int) -> int:
    return with_priority(move, priority & ~MARKS | move_priority(move) & MARKS)


def noisy_gain(move: int) -> int:
    """A noisy move keeps its gain in the low bits of its priority, however it is ranked."""
    return move_priority(move) & _MAX_GAIN


def quiet_history(move: int) -> int:
    """The history that a ranked quiet move was given."""
    return (move_priority(move) & (KILLER - 1)) - QUIET


def noisy_index(move: int) -> int:
    return 8 * move_slot(move) + min(noisy_gain(move) >> 7, 7)


def _quiet_history(searcher: Searcher, board: Board, frame: Frame, move: int) -> int:
    history, margins = searcher.history, searcher.margins
    slot, marks = move_slot(move), move_priority(move)
    safety = marks & LEAVES_ATTACK if marks & ENTERS_SAFETY else -1
    shares = margins.move_history * history.by_move[move_index(board.side, move)]
    shares += margins.structure_history * history.after(frame.structure_row, slot)
    replies = history.after(frame.slot, slot) + history.after(frame.earlier(1).slot, slot)
    is_safe_check = marks & _SAFE_CHECK == _SAFE_CHECK
    bonus = safety * margins.attack_history + is_safe_check * margins.forcing_history
    return replies + (shares >> 4) + bonus


def _noisy_priority(history: History, move: int) -> int:
    gain = min(move_priority(move), _MAX_GAIN)
    merit = _GAIN_WEIGHT * gain + (history.noisy[noisy_index(move)] + HISTORY_LIMIT) // 4
    return GOOD_NOISY + (merit >> _RANK_SHIFT << _GAIN_BITS) + gain


def demoted(move: int) -> int:
    """A noisy move that loses its exchange, moved behind the quiet ones."""
    return with_priority(move, BAD_NOISY + noisy_gain(move))


def bring_to_front(moves: MoveList, short: int) -> bool:
    """Put the move with this `short_move` first. Returns whether it is in the list."""
    for index in range(moves.count):
        move = moves.moves[index]
        if short_move(move) == short:
            moves.moves[index], moves.moves[0] = moves.moves[0], move
            return True
    return False


def rank_noisy_moves(history: History, moves: MoveList, start: int) -> int:
    """Gather the noisy moves from `start` on, each with a priority. Returns where they end."""
    end = start
    for index in range(start, moves.count):
        move = moves.moves[index]
        moves.moves[index], moves.moves[end] = moves.moves[end], move
        end += is_noisy(move)
    for index in range(start, end):
        move = moves.moves[index]
        moves.moves[index] = with_priority(move, _noisy_priority(history, move))
    return end


def rank_quiet_moves(searcher: Searcher, board: Board, frame: Frame, start: int) -> None:
    """Give a priority to each move from `start` on. None of them is noisy."""
    moves = frame.moves
    for index in range(start, moves.count):
        move = moves.moves[index]
        priority = QUIET + _quiet_history(searcher, board, frame, move)
        moves.moves[index] = _ranked(move, priority + KILLER * (move_code(move) == frame.killer))


def rank_as_listed(moves: MoveList, start: int) -> None:
    for index in range(start, moves.count):
        moves.moves[index] = _ranked(moves.moves[index], QUIET)


def rank_by_last_scores(searcher: Searcher, moves: MoveList, start: int) -> None:
    """At the root, rank each move from `start` on by the score that the last depth gave it."""
    for index in range(start, moves.count):
        move = moves.moves[index]
        lead = searcher.root_scores[move & (MOVE_BUCKETS - 1)] - searcher.score
        rank = min(max(_PRIORITY_PER_POINT * lead, -HISTORY_LIMIT), HISTORY_LIMIT)
        moves.moves[index] = _ranked(move, QUIET + rank)


def pick_best(moves: MoveList, start: int, end: int) -> int:
    """Swap the best of the moves from `start` up to `end` into the first place, and return it."""
    top = 0
    for index in range(start, end):  # one pass, with no branch to mispredict
        top = max(top, move_priority(moves.moves[index]) * MAX_MOVES + (MAX_MOVES - 1 - index))
    place = MAX_MOVES - 1 - (top & (MAX_MOVES - 1))
    best = moves.moves[place]
    moves.moves[place], moves.moves[start] = moves.moves[start], best
    return best


def drop_quiet_moves(moves: MoveList, start: int, spared_mark: int) -> None:
    """Drop the quiet moves from `start` on, but for those with this mark."""
    kept = start
    for index in range(start, moves.count):
        move = moves.moves[kept] = moves.moves[index]
        kept += is_noisy(move) | (move_priority(move) & spared_mark != 0)
    moves.count = kept
