"""Nim as a `Game`: its rules, with notation for positions and moves."""

import re
from string import ascii_lowercase

from evallearn.errors import InputError, require_range
from evallearn.games.game import Game
from evallearn.games.nim.board import (
    MAX_HEAPS,
    MAX_OBJECTS,
    NimBoard,
    finish_board,
    generate,
    move_heap,
    move_objects,
    outcome,
    play,
)
from evallearn.games.vetting import register_game

_NUMBER = re.compile(r"(take=)?([0-9]{1,9})")


@register_game
class Nim(Game):
    name = "nim"
    board_type = NimBoard
    start = "3 4 5"
    opening_plies = 2

    generate = staticmethod(generate)
    play = staticmethod(play)
    outcome = staticmethod(outcome)

    def read(self, text: str, board: NimBoard) -> None:
        try:
            _read_words(text.lower().replace(",", " ").split(), board)
        except InputError as problem:
            raise InputError(f"bad Nim position {text[:60]!r}: {problem}") from None
        finish_board(board)

    def write(self, board: NimBoard) -> str:
        return _text(board, board.side)

    def move_text(self, board: NimBoard, move: int) -> str:
        return f"{ascii_lowercase[move_heap(move)]}{move_objects(move)}"

    def draw(self, board: NimBoard) -> str:
        heaps = zip(ascii_lowercase, _heaps(board), strict=False)
        lines = [f"{name} {size:3} {'|' * size}".rstrip() for name, size in heaps]
        limit = f"take at most {board.most_taken}; " * (board.most_taken < MAX_OBJECTS)
        return "\n".join([*lines, f"{limit}the last object {'loses' if board.misere else 'wins'}"])

    def mirror(self, board: NimBoard) -> str:
        return _text(board, 1 - board.side)


def _heaps(board: NimBoard) -> list[int]:
    return [board.heaps[heap] for heap in range(board.heap_count)]


def _text(board: NimBoard, side: int) -> str:
    limit = f" take={board.most_taken}" * (board.most_taken < MAX_OBJECTS)
    return " ".join(map(str, _heaps(board))) + limit + " misere" * board.misere + " second" * side


def _read_words(words: list[str], board: NimBoard) -> None:
    heaps, board.most_taken = [], MAX_OBJECTS
    for word in words:
        number = _NUMBER.fullmatch(word)
        if number and number[1]:
            require_range("take", int(number[2]), 1)
            board.most_taken = min(int(number[2]), MAX_OBJECTS)
        elif number:
            heaps.append(int(number[2]))
        elif word in ("normal", "misere", "misère"):
            board.misere = word != "normal"
        elif word in ("first", "second"):
            board.side = word == "second"
        else:
            raise InputError(f"{word[:20]!r} is not a heap's size, take=N, misere or second")
    require_range("the number of heaps", len(heaps), 1, MAX_HEAPS)
    require_range("the number of objects", sum(heaps), 0, MAX_OBJECTS)
    for heap, size in enumerate(heaps):
        board.heaps[heap] = size
    board.heap_count = len(heaps)
