"""The commands that an engine's author uses: `bench`, `eval` and `go perft`."""

import time
from collections.abc import Iterator

from evallearn.errors import require_range
from evallearn.games import Game, Position
from evallearn.games.board import FINISHED
from evallearn.games.perft import MAX_PERFT_DEPTH, perft
from evallearn.models import Model
from evallearn.models.explanation import explain
from evallearn.native.threads import StopFlag
from evallearn.players.analysis import roll
from evallearn.players.player import Seat
from evallearn.search.limit import Limit

_BENCH_MOVES = 100
_BENCH_LIMIT = Limit(depth=10, nodes=200_000)  # the nodes bound a game with very many moves
_UNBROKEN_PERFT_DEPTH = 4  # counted in one compiled call, which `stop` cannot end


def bench_lines(game: Game, seat: Seat, depth: int | None, stop: StopFlag) -> Iterator[str]:
    """Play 100 moves against itself. The last line has the nodes and their rate, for OpenBench."""
    limit = _BENCH_LIMIT if depth is None else Limit(depth=depth)
    position, nodes, seconds = game.position(), 0, 0.0
    seat.new_game()
    for number in range(1, _BENCH_MOVES + 1):
        if position.is_over():  # the table is kept, so the next game may well differ
            position = game.position()
        while position.is_chance:
            position = position.play(roll(position, number))
        began = time.perf_counter()
        choice = seat.choose(position, limit)
        if stop.raised:
            return
        nodes, seconds = nodes + choice.nodes, seconds + time.perf_counter() - began
        position = position.play(choice.move)
        if number % 10 == 0:
            yield f"info string move {number}: {position}"
    seat.new_game()
    yield f"{nodes} nodes {int(nodes / seconds)} nps"


def evaluation_lines(model: Model, position: Position) -> Iterator[str]:
    """The static score, term by term."""
    explanation = explain(model, position)
    rows = explanation.table()
    width = max(len(name) for name, *_ in rows)
    for name, *cells in rows:
        yield name.ljust(width) + "".join(cell.rjust(10) for cell in cells)
    yield explanation.sentence


def perft_lines(position: Position, depth: int, stop: StopFlag) -> Iterator[str]:
    """The leaves under each move, and then their total, as Stockfish writes them."""
    require_range("the depth of perft", depth, 1, MAX_PERFT_DEPTH)
    total = 0
    for move in _moves(position):
        leaves = _leaves(position.play(move), depth - 1, stop)
        if stop.raised:
            return
        total += leaves
        yield f"{position.move_text(move)}: {leaves}"
    yield f"\nNodes searched: {total}\n"


def _moves(position: Position) -> list[int]:
    return [] if position.board.ending == FINISHED else position.legal_moves()


def _leaves(position: Position, depth: int, stop: StopFlag) -> int:
    if stop.raised:
        return 0
    if depth <= _UNBROKEN_PERFT_DEPTH:
        return perft(position.game, depth, position)
    return sum(_leaves(position.play(move), depth - 1, stop) for move in _moves(position))
