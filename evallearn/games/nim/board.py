"""The Nim position and its rules."""

from evallearn.games.board import FINISHED, PLAYING, SLOTS, Board, MoveList, with_slot
from evallearn.native import Array, Int16, sized
from evallearn.native.random import combine

MAX_HEAPS = 8
MAX_OBJECTS = 500  # in all the heaps together, so that a whole game fits on a player's stack


class NimBoard(Board):
    heaps: Array[Int16] = sized(MAX_HEAPS)
    heap_count: int
    most_taken: int  # in one move; MAX_OBJECTS if there is no limit
    misere: int

    def objects(self) -> int:
        total = 0
        for heap in range(self.heap_count):
            total += self.heaps[heap]
        return total

    def nimber(self, heap: int) -> int:
        """The size of the heap in unlimited Nim that this heap plays like."""
        return self.heaps[heap] % (self.most_taken + 1)


def move_heap(move: int) -> int:
    return move % MAX_HEAPS


def move_objects(move: int) -> int:
    return move // MAX_HEAPS


def finish_board(board: NimBoard) -> None:
    """Derive the header from the heaps, the rules in force and the side to move."""
    board.key = 4 * board.most_taken + 2 * board.misere + board.side
    for heap in range(board.heap_count):
        board.key = combine(board.key, board.heaps[heap])
    board.ending = PLAYING if board.objects() else FINISHED


def generate(board: NimBoard, moves: MoveList) -> None:
    for heap in range(board.heap_count):
        for objects in range(1, min(board.heaps[heap], board.most_taken) + 1):
            move = heap + MAX_HEAPS * objects
            moves.add(with_slot(move, move % SLOTS))


def play(board: NimBoard, move: int) -> None:
    board.heaps[move_heap(move)] -= move_objects(move)
    board.side = 1 - board.side
    finish_board(board)


def outcome(board: NimBoard) -> int:
    """The side with nothing left to take has lost; in misère play, it has won."""
    return 1 if board.side != board.misere else -1
