"""Move ordering, and the histories that it learns from."""

from evallearn.games.board import (
    MAX_MOVES,
    SLOTS,
    Board,
    MoveList,
    is_noisy,
    move_code,
    move_priority,
    move_slot,
    with_priority,
)
from evallearn.native import Int16, Pointer
from evallearn.native.bits import divide
from evallearn.search.state import (
    CORRECTION_UNIT,
    MOVE_BUCKETS,
    Frame,
    History,
    Searcher,
    correction_index,
)
from evallearn.search.table import short_move

_HISTORY_LIMIT = 1 << 14
_BONUS_PER_PLY, _MAX_BONUS = 200, 1800
_MAX_CORRECTION = 100 * CORRECTION_UNIT

# Priorities, from the first move tried to the last.
GOOD_NOISY = 1 << 19
KILLER = 1 << 18
QUIET = 1 << 17  # plus or minus its history
BAD_NOISY = 0
_PRIORITY_PER_POINT = 32
_MAX_GAIN, _GAIN_WEIGHT = 2047, 16


def _move_index(board: Board, move: int) -> int:
    return (board.side & 1) * MOVE_BUCKETS + (move & (MOVE_BUCKETS - 1))


def _noisy_index(move: int) -> int:
    """A noisy move keeps its gain in the low bits of its priority, however it is ranked."""
    return 8 * move_slot(move) + min((move_priority(move) & _MAX_GAIN) >> 7, 7)


def quiet_history(history: History, board: Board, frame: Frame, move: int) -> int:
    slot = move_slot(move)
    return (
        history.by_move[_move_index(board, move)]
        + history.continuation[frame.slot * SLOTS + slot]
        + history.continuation[frame.earlier(1).slot * SLOTS + slot]
    )


def _noisy_priority(history: History, move: int) -> int:
    gain = min(move_priority(move), _MAX_GAIN)
    rank = (_GAIN_WEIGHT * gain + (history.noisy[_noisy_index(move)] + _HISTORY_LIMIT) // 4) >> 8
    return GOOD_NOISY + (rank << 11) + gain


def demoted(move: int) -> int:
    """A noisy move that loses its exchange, moved behind the quiet ones."""
    return with_priority(move, BAD_NOISY + (move_priority(move) & _MAX_GAIN))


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


def rank_quiet_moves(history: History, board: Board, frame: Frame, start: int) -> None:
    """Give a priority to each move from `start` on. None of them is noisy."""
    moves = frame.moves
    for index in range(start, moves.count):
        move = moves.moves[index]
        priority = QUIET + quiet_history(history, board, frame, move)
        moves.moves[index] = with_priority(
            move, KILLER if move_code(move) == frame.killer else priority
        )


def rank_by_last_scores(searcher: Searcher, moves: MoveList, start: int) -> None:
    """At the root, rank each move from `start` on by the score that the last depth gave it."""
    for index in range(start, moves.count):
        move = moves.moves[index]
        lead = searcher.root_scores[move & (MOVE_BUCKETS - 1)] - searcher.score
        rank = min(max(_PRIORITY_PER_POINT * lead, -_HISTORY_LIMIT), _HISTORY_LIMIT)
        moves.moves[index] = with_priority(move, QUIET + rank)


def pick_best(moves: MoveList, start: int, end: int) -> int:
    """Swap the best of the moves from `start` up to `end` into the first place, and return it."""
    top = 0
    for index in range(start, end):  # one pass, with no branch to mispredict
        top = max(top, move_priority(moves.moves[index]) * MAX_MOVES + (MAX_MOVES - 1 - index))
    place = MAX_MOVES - 1 - (top & (MAX_MOVES - 1))
    best = moves.moves[place]
    moves.moves[place], moves.moves[start] = moves.moves[start], best
    return best


def drop_quiet_moves(moves: MoveList, start: int) -> None:
    kept = start
    for index in range(start, moves.count):
        moves.moves[kept] = moves.moves[index]
        kept += is_noisy(moves.moves[index])
    moves.count = kept


def _nudge(table: Pointer[Int16], index: int, bonus: int) -> None:
    """The nearer an entry is to the limit, the less it grows."""
    table[index] += bonus - divide(table[index] * abs(bonus), _HISTORY_LIMIT)


def _nudge_continuation(history: History, index: int, bonus: int) -> None:
    _nudge(history.continuation, index, bonus)
    history.note_written(index)


def _reward(history: History, board: Board, frame: Frame, move: int, bonus: int) -> None:
    if is_noisy(move):
        _nudge(history.noisy, _noisy_index(move), bonus)
        return
    _nudge(history.by_move, _move_index(board, move), bonus)
    if move_slot(move) != 0:
        _nudge_continuation(history, frame.slot * SLOTS + move_slot(move), bonus)
        _nudge_continuation(history, frame.earlier(1).slot * SLOTS + move_slot(move), bonus)


def learn_cutoff(searcher: Searcher, board: Board, frame: Frame, searched: int, depth: int) -> None:
    """The list starts with the moves searched. Reward the last, which cut, and blame the others."""
    best = frame.moves.moves[searched - 1]
    bonus = min(_BONUS_PER_PLY * depth, _MAX_BONUS)
    if not is_noisy(best):
        frame.killer = move_code(best)
    _reward(searcher.history, board, frame, best, bonus)
    for index in range(searched - 1):
        move = frame.moves.moves[index]
        if is_noisy(move) or not is_noisy(best):
            _reward(searcher.history, board, frame, move, -bonus)


def learn_correction(searcher: Searcher, board: Board, error: int, depth: int) -> None:
    """Move this structure's correction toward the gap between search and static score."""
    table, index = searcher.history.correction, correction_index(board)
    step = divide(error * CORRECTION_UNIT * min(depth + 1, 16), 256)
    step = min(max(step, -_MAX_CORRECTION // 4), _MAX_CORRECTION // 4)
    table[index] += step - divide(table[index] * abs(step), _MAX_CORRECTION)
