"""Pig: roll a die to raise your stake, or hold to bank it. A 1 loses the stake and the turn."""

from evallearn import Game, InputError, feature, register_game
from evallearn.games import CHANCE, FINISHED, Board
from evallearn.games.board import with_priority
from evallearn.native import Array, sized
from evallearn.native.random import combine

GOAL = 50
HOLD, ROLL = 0, 1


class PigBoard(Board):
    banked: Array[int] = sized(2)
    stake: int
    turn: int  # whose stake it is, also while `side` is CHANCE


def update_header(board):
    points = combine(combine(board.banked[0], board.banked[1]), board.stake)
    board.key = combine(points, 3 * board.turn + board.side)
    if max(board.banked[0], board.banked[1]) >= GOAL:
        board.ending = FINISHED


@register_game
class Pig(Game):
    name = "pig"
    board_type = PigBoard
    start = "0 0 0 0 2"  # both banks, the stake, the turn and the side
    has_dice = True

    @staticmethod
    def generate(board, moves):
        if board.side == CHANCE:
            for face in range(1, 7):
                moves.add(with_priority(face, 1))
            return
        moves.add(HOLD)
        if board.banked[board.turn] + board.stake < GOAL:
            moves.add(ROLL)

    @staticmethod
    def play(board, move):
        if board.side == CHANCE and move == 1:
            board.stake, board.turn = 0, 1 - board.turn
        elif board.side == CHANCE:
            board.stake, board.side = board.stake + move, board.turn
        elif move == HOLD:
            board.banked[board.turn] += board.stake
            board.stake, board.turn, board.side = 0, 1 - board.turn, CHANCE
        else:
            board.side = CHANCE
        update_header(board)

    @staticmethod
    def outcome(board):
        return 1 if board.banked[0] >= GOAL else -1

    def read(self, text, board):
        first, second, stake, turn, side = map(int, text.split())
        in_range = all(0 <= points < 2 * GOAL for points in (first, second, stake))
        if not in_range or turn not in (0, 1) or side not in (turn, CHANCE):
            raise InputError(f"{text!r} is not a position of Pig")
        board.banked[0], board.banked[1] = first, second
        board.stake, board.turn, board.side = stake, turn, side
        update_header(board)

    def write(self, board):
        return f"{board.banked[0]} {board.banked[1]} {board.stake} {board.turn} {board.side}"

    def move_text(self, board, move):
        return str(move) if board.side == CHANCE else ("hold", "roll")[move]


@feature("pig", ("banked", "stake", "turn"))
def points(board, side, terms):
    """Points in the bank and at stake, and holding the die."""
    terms.add(0, board.banked[side])
    if board.turn == side:
        terms.add(1, board.stake)
        terms.add(2)
