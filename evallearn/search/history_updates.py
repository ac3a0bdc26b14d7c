"""Rewarding and blaming moves in the histories, by which later nodes order theirs."""

from evallearn.games.board import Board, is_noisy, move_code, move_slot
from evallearn.search.frames import Frame
from evallearn.search.history import HISTORY_LIMIT, move_index, nudge
from evallearn.search.ordering import noisy_index
from evallearn.search.state import UNKNOWN, Searcher

_MOST_STATIC_BONUS = 600


def _bonus(searcher: Searcher, depth: int) -> int:
    return min(searcher.margins.history_bonus * depth, searcher.margins.history_bonus_limit)


def _reward(searcher: Searcher, side: int, frame: Frame, move: int, bonus: int) -> None:
    history, slot = searcher.history, move_slot(move)
    if is_noisy(move):
        nudge(history.noisy, noisy_index(move), bonus, HISTORY_LIMIT)
        return
    nudge(history.by_move, move_index(side, move), bonus, HISTORY_LIMIT)
    if slot != 0:
        history.reward_after(frame.slot, slot, bonus)
        history.reward_after(frame.earlier(1).slot, slot, bonus)
        if searcher.margins.structure_history:
            history.reward_after(frame.structure_row, slot, bonus)


def _came_quietly(board: Board, frame: Frame) -> bool:
    """Whether the opponent's quiet move led here."""
    is_quiet = frame.slot != 0 and not is_noisy(frame.move)
    return is_quiet and frame.mover != board.side and not frame.is_probe


def learn_cutoff(searcher: Searcher, board: Board, frame: Frame, searched: int, depth: int) -> None:
    """The list starts with the moves searched. Reward the last, which cut, and blame the others."""
    best, bonus = frame.moves.moves[searched - 1], _bonus(searcher, depth)
    if not is_noisy(best):
        frame.killer = move_code(best)
    _reward(searcher, board.side, frame, best, bonus)
    for index in range(searched - 1):
        move = frame.moves.moves[index]
        if is_noisy(move) or not is_noisy(best):
            _reward(searcher, board.side, frame, move, -bonus)


def learn_unanswered(searcher: Searcher, board: Board, frame: Frame, depth: int) -> None:
    """No reply reached alpha, so reward the move that led here."""
    bonus = _bonus(searcher, depth) * searcher.margins.unanswered_history >> 4
    if bonus and _came_quietly(board, frame):
        _reward(searcher, frame.mover, frame.earlier(1), frame.move, bonus)


def learn_static_gain(searcher: Searcher, board: Board, frame: Frame) -> None:
    """Reward the move that led here by what it did to the static score."""
    before, margins = frame.earlier(1).static_score, searcher.margins
    if margins.static_history and before != UNKNOWN and _came_quietly(board, frame):
        gain = -frame.static_score - before - margins.static_history_base
        bonus = min(max(margins.static_history * gain, -_MOST_STATIC_BONUS), _MOST_STATIC_BONUS)
        nudge(searcher.history.by_move, move_index(frame.mover, frame.move), bonus, HISTORY_LIMIT)
