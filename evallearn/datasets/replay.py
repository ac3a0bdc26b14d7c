"""Turning stored games back into boards, checking every move on the way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets.batch import GameBatch
from evallearn.errors import InputError
from evallearn.games import CHANCE, Game
from evallearn.games.board import PLAYING, Board, MoveList, Rules, is_noisy
from evallearn.native import Pointer, UInt8, UInt32, kernel
from evallearn.native.primitives import local, shifted

REPLAY_POSITIONS = 1 << 14  # at a time: their boards fit in the processor's cache

# What may make a position a poor row to learn from.
OVER = 1
FORCING = 2  # the mover is in check, or must capture
TACTICAL = 4  # a capture wins material, or a noisy move was played
SHUFFLING = 8  # nothing irreversible has happened for a long time

_SHUFFLE_PLIES = 24


@dataclass(frozen=True)
class Replay:
    """One board and one set of flags for each score of the batch."""

    boards: NDArray[np.uint8]
    flags: NDArray[np.uint8]

    def header(self, name: str) -> NDArray[np.int64]:
        """One field of `Board`, for every position."""
        return self.boards.view(np.int64)[:, Board.fields[name].offset // 8].copy()

    def quiet(self, batch: GameBatch, keep_forcing: bool = False) -> NDArray[np.bool_]:
        """Whether each position of the replayed batch is calm enough to learn from.

        `keep_forcing` is for features that need the positions in which the mover is in check or
        must capture.
        """
        unwanted = OVER | TACTICAL | SHUFFLING | (0 if keep_forcing else FORCING)
        return np.asarray(self.flags & unwanted == 0)


def _flags(rules: Rules, board: Board, moves: MoveList) -> int:
    flags = OVER if board.ending != PLAYING or moves.count == 0 else 0
    flags |= FORCING if board.forcing else 0
    flags |= SHUFFLING if board.reversible >= _SHUFFLE_PLIES else 0
    if board.side != CHANCE and not board.forcing:
        for index in range(moves.count):
            if is_noisy(moves.moves[index]) and rules.exchange_at_least(
                board, moves.moves[index], 1
            ):
                return flags | TACTICAL
    return flags


@kernel
def _replay(
    rules: Rules,
    boards: Board,
    games: int,
    offsets: Pointer[int],
    codes: Pointer[UInt32],
    flags: Pointer[UInt8],
) -> int:
    """Each game's first board is in place. Returns the index of an illegal move, or -1."""
    moves = local(MoveList)
    for game in range(games):
        board = shifted(boards, (offsets[game] + game) * rules.board_size)
        for index in range(offsets[game], offsets[game + 1] + 1):
            rules.generate(board, moves)
            flags[index + game] = _flags(rules, board, moves)
            if index < offsets[game + 1]:
                move = moves.find(codes[index])
                if move < 0:
                    return index
                flags[index + game] |= TACTICAL if is_noisy(move) and not board.forcing else 0
                board = rules.play(board, move)
    return -1


@kernel
def _play_through(
    rules: Rules, boards: Board, games: int, offsets: Pointer[int], codes: Pointer[UInt32]
) -> None:
    for game in range(games):
        board = shifted(boards, (offsets[game] + game) * rules.board_size)
        for index in range(offsets[game], offsets[game + 1]):
            board = rules.play(board, codes[index])


def _first_boards(game: Game, batch: GameBatch) -> NDArray[np.uint8]:
    """Room for every position, with each game's first in place."""
    if len(batch.moves) == 0:
        return game.read_many(batch.starts)
    distinct = {text: index for index, text in enumerate(dict.fromkeys(batch.starts))}
    firsts = game.read_many(list(distinct))[[distinct[text] for text in batch.starts]]
    boards = game.board_type.allocate(batch.positions)
    boards[batch.position_offsets[:-1]] = firsts
    return boards


def boards_again(game: Game, batch: GameBatch) -> NDArray[np.uint8]:
    """The boards of a batch that `replay` has accepted. It is faster, as it checks nothing."""
    boards = _first_boards(game, batch)
    _play_through(game.rules, boards, len(batch), batch.offsets, batch.moves)
    return boards


def _flag_by_clock(game: Game, boards: NDArray[np.uint8], flags: NDArray[np.uint8]) -> None:
    """A position that is read has no history, but its text may say how long it has shuffled."""
    clock = game.board_type.fields.get("halfmove_clock")
    if clock is not None:
        plies = boards.view(clock.ctype)[:, clock.offset // np.dtype(clock.ctype).itemsize]
        flags[plies >= _SHUFFLE_PLIES] |= SHUFFLING


def replay(game: Game, batch: GameBatch) -> Replay:
    """Every position of the batch. Split a large batch first, by REPLAY_POSITIONS."""
    boards, flags = _first_boards(game, batch), np.zeros(batch.positions, np.uint8)
    illegal = _replay(game.rules, boards, len(batch), batch.offsets, batch.moves, flags)
    if illegal >= 0:
        number = int(np.searchsorted(batch.offsets, illegal, side="right")) - 1
        ply = illegal - batch.offsets[number] + 1
        raise InputError(
            f"a stored game from {batch.starts[number]} has an illegal move at ply {ply}"
        )
    _flag_by_clock(game, boards, flags)
    return Replay(boards, flags)
