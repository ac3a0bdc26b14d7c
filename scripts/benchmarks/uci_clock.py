"""python-chess's client plays 100 games at 1 s + 0.01 s with evallearn-uci on both sides."""

import random
import sys
import time
from collections import Counter

import chess
import chess.engine

from evallearn.storage import shipped_path

SECONDS, INCREMENT = 1.0, 0.01
ENGINE = [sys.executable, "-c", "from evallearn.cli.engines import uci_main; uci_main()"]


def play_game(engines: list[chess.engine.SimpleEngine], fen: str) -> tuple[str, int, float]:
    """How the game ended, its plies, and the least time that was left after a move."""
    board, clocks, least = chess.Board(fen), [SECONDS, SECONDS], SECONDS
    times = []
    while not (board.is_game_over() or board.is_fifty_moves() or board.is_repetition()):
        limit = chess.engine.Limit(
            white_clock=clocks[chess.WHITE], black_clock=clocks[chess.BLACK],
            white_inc=INCREMENT, black_inc=INCREMENT,
        )  # fmt: skip
        began = time.perf_counter()
        try:
            move = engines[board.turn].play(board, limit, game=fen).move
        except chess.engine.EngineError:
            move = None
        times.append(time.perf_counter() - began)
        clocks[board.turn] -= times[-1]
        least = min(least, clocks[board.turn])
        if move is None or not board.is_legal(move):
            return "illegal move", len(board.move_stack), least
        if clocks[board.turn] < 0:
            taken = " ".join(f"{1000 * spent:.0f}" for spent in times[:-21:-2][::-1])
            print(f"{time.strftime('%X')}: a loss on time; its last moves took {taken} ms")
            return "time loss", len(board.move_stack), least
        clocks[board.turn] += INCREMENT
        board.push(move)
    return "by the rules", len(board.move_stack), least


def main(games: int = 100) -> None:
    fens = shipped_path("data/openings/chess.txt").read_text().splitlines()
    with (
        chess.engine.SimpleEngine.popen_uci(ENGINE, timeout=120) as one,
        chess.engine.SimpleEngine.popen_uci(ENGINE, timeout=120) as other,
    ):
        one.ping()  # as a GUI does, so that loading is not on the clock
        other.ping()
        played = [play_game([one, other], fen) for fen in random.Random(0).sample(fens, games)]
    endings, plies, least = zip(*played, strict=True)
    counts = Counter(endings)
    print(f"{games} games and {sum(plies):,} moves at {SECONDS:g} s + {INCREMENT:g} s")
    print(f"time losses {counts['time loss']}, illegal moves {counts['illegal move']}")
    print(f"least time left after a move: {1000 * min(least):.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
