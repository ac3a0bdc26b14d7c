"""Finding the games in a file of labelled positions.

Such a file often lists whole games, position after position. Taken one by one, its rows would all
seem independent, and each would be labelled with the luck of its game.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.batch import GAME_TAG
from evallearn.datasets.digest import game_hashes
from evallearn.datasets.replay import FORCING, TACTICAL, Replay, replay
from evallearn.formats.endings import EXCERPT, earned_results
from evallearn.games import CHANCE, Game
from evallearn.games.board import FINISHED, Board, MoveList, Rules, move_code
from evallearn.native import Pointer, UInt8, kernel
from evallearn.native.primitives import call, local, shifted

NAMED, IN_ORDER, SHUFFLED = (
    "the file names their games",
    "they come game by game, so runs of them are taken for games",
    "their games are unknown, so they are assumed to share games",
)

# Positions from games have some 5% of checks, and 20% or more with a capture that seems to win.
_FEWEST_TO_JUDGE, _MOST_FORCING, _MOST_TACTICAL = 2000, 0.002, 0.15
_NEIGHBOURS_ALIKE = 0.4  # the correlation of each label with the next, in a file in order
_PHASE_JUMPS = 3  # a promotion raises the phase by less than a third
_LONGEST_RUN = 512  # positions, if the result never changes
_BLUNDER = 150  # points that a move loses


@dataclass(frozen=True)
class Layout:
    """What a file of labelled positions seems to be. It is decided once, from the file's start."""

    games: str = IN_ORDER  # or NAMED, or SHUFFLED
    is_resolved: bool = False  # whether a search has made its positions quiet

    @staticmethod
    def guess(game: Game, batch: GameBatch) -> "Layout | None":
        """None if the batch has only whole games."""
        lone = np.flatnonzero(np.diff(batch.offsets) == 0)
        if not len(lone):
            return None
        places = batch.position_offsets[lone]
        flags = replay(game, batch).flags[places]
        forcing, tactical = (np.mean(flags & kind != 0) for kind in (FORCING, TACTICAL))
        is_calm = forcing < _MOST_FORCING and tactical < _MOST_TACTICAL
        names = [batch.tags[index] for index in lone if _names_game(batch.tags[index])]
        scores = np.where(batch.scores == NO_SCORE, np.nan, np.tanh(batch.scores / 400))[places]
        games = IN_ORDER if any(map(_come_in_runs, (batch.results[lone], scores))) else SHUFFLED
        games = NAMED if len(set(names)) < len(names) else games
        return Layout(games, bool(is_calm and len(lone) >= _FEWEST_TO_JUDGE))

    def __str__(self) -> str:
        return self.games + "; they seem to be quiet already" * self.is_resolved

    def game_keys(self, batch: GameBatch, replayed: Replay) -> NDArray[np.int64]:
        """For each position, a number that the others of its game share, as far as is known.

        It depends on content alone, so that copies of a game get the same.
        """
        keys, lengths = game_hashes(batch), np.diff(batch.position_offsets)
        is_lone = lengths == 1
        if self.games == NAMED:
            for index in np.flatnonzero(is_lone):
                if _names_game(batch.tags[index]):
                    keys[index] = zlib.crc32(batch.tags[index].encode())
        elif self.games == IN_ORDER:
            begins = np.diff(np.nan_to_num(batch.results, nan=-1), prepend=-2) != 0
            phases = replayed.header("phase")[batch.position_offsets[:-1]]
            begins[1:] |= np.diff(phases) > phases.max() / _PHASE_JUMPS  # back in an opening
            begins |= ~is_lone | np.roll(~is_lone, 1)
            into_run = np.arange(len(keys)) - np.flatnonzero(begins)[np.cumsum(begins) - 1]
            begins |= into_run % _LONGEST_RUN == 0
            keys = np.add.reduceat(keys, np.flatnonzero(begins))[np.cumsum(begins) - 1]
        else:  # the nearest neighbours in a game share a structure
            own, shared = (
                replayed.header(x)[batch.position_offsets[:-1]] for x in ("key", "structure_key")
            )
            keys = np.where(is_lone, np.where(shared == 0, own, shared), keys)
        return np.repeat(keys, lengths)


def _names_game(tags: str) -> bool:
    return tags.startswith(f'{{"{GAME_TAG}":')


def _come_in_runs(labels: NDArray[np.floating]) -> bool:
    known = labels[np.isfinite(labels)]
    spread = known - known.mean() if len(known) else known
    return bool(spread[1:] @ spread[:-1] > _NEIGHBOURS_ALIKE * (spread @ spread))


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
