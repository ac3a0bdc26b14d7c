"""Finding the games in a file of labelled positions.

Such a file often lists whole games, position after position. Taken one by one, its rows would all
seem independent, and each would be labelled with the luck of its game.
"""

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import Replay
from evallearn.games import CHANCE, Game
from evallearn.games.board import FINISHED, Board, MoveList, Rules, move_code
from evallearn.native import Pointer, UInt8, kernel
from evallearn.native.primitives import call, local, shifted
from evallearn.training.labels import EXCERPT, earned_results

_BLUNDER = 150  # points that a move loses


@kernel
def _find_moves(
    rules: Rules, boards: Board, total: int, child: Board, may_lead: Pointer[UInt8],
    codes: Pointer[int],
) -> None:  # fmt: skip
    """For each board that may lead to the next, note the move that does."""
    moves = local(MoveList)
    for index in range(total - 1):
        board = shifted(boards, index * rules.board_size)
        if may_lead[index] and board.ending != FINISHED:
            for number in range(rules.generate(board, moves)):
                call(rules.play_address, board, move_code(moves.moves[number]), child)
                if child.key == rules.next_board(board).key:
                    codes[index] = move_code(moves.moves[number])
                    break


def _seems_random(batch: GameBatch, sides: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether the mover's score falls far after each position, or the scores only then begin."""
    scores = np.where(batch.scores == NO_SCORE, np.nan, batch.scores)
    falls = -np.diff(scores, append=np.nan) * (1 - 2 * sides)
    unsearched = np.isnan(scores) & ~np.isnan(np.roll(scores, -1))
    return np.asarray(((falls > _BLUNDER) | unsearched) & (sides != CHANCE))


def join_positions(game: Game, batch: GameBatch, replayed: Replay) -> GameBatch:
    """The same positions in the same order, with labelled ones made into excerpts of games.

    An excerpt goes on while a legal move leads to the next position, and the result is the same.
    Nothing says which moves were played at random, so each blunder is taken for one.
    """
    lengths, results = np.diff(batch.position_offsets), earned_results(batch)
    is_lone, firsts = lengths == 1, batch.position_offsets[:-1]
    same_result = np.diff(np.nan_to_num(results, nan=-1)) == 0
    may_lead, codes = np.zeros(batch.positions, np.uint8), np.full(batch.positions, -1, np.int64)
    may_lead[firsts[:-1]] = is_lone[:-1] & is_lone[1:] & same_result
    boards = replayed.boards
    _find_moves(game.rules, boards, len(boards), game.board_type.allocate(1), may_lead, codes)

    explored, played = _seems_random(batch, replayed.header("side")), np.ones(batch.positions, bool)
    played[batch.position_offsets[1:] - 1] = False
    codes[played], explored[played] = batch.moves, batch.explored
    kept = np.flatnonzero(np.append(True, codes[firsts[1:] - 1] < 0))
    return GameBatch(
        starts=[batch.starts[number] for number in kept],
        offsets=np.append(firsts[kept], batch.positions) - np.arange(len(kept) + 1),
        moves=codes[codes >= 0].astype(np.uint32),
        explored=explored[codes >= 0],
        scores=batch.scores,
        results=results[kept],
        endings=[EXCERPT if is_lone[number] else batch.endings[number] for number in kept],
        tags=[batch.tags[number] for number in kept],
    )
