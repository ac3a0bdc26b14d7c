"""One suite of checks that every game must pass, built-in or a user's."""

import random

from evallearn.errors import InputError
from evallearn.games.board import (
    CHANCE,
    DRAWN_BY_RULE,
    FINISHED,
    MAX_GAME_PLIES,
    PLAYING,
    MoveList,
    is_noisy,
    move_code,
    move_priority,
)
from evallearn.games.game import Game
from evallearn.games.position import Position
from evallearn.games.registry import get_game


class ConformanceError(InputError):
    """A game breaks the contract."""


def check_game(game: str | Game, games: int = 20, seed: int = 0) -> int:
    """Play random games, checking the contract at every position. Returns how many it checked.

    Raises `ConformanceError`, naming the rule and the position, at the first breach.
    """
    game = get_game(game)
    generator = random.Random(seed)
    moves_by_key: dict[int, set[int]] = {}
    checked = 0
    for _ in range(games):
        position = game.position()
        while True:
            for check in (_check_header, _check_moves, _check_text, _check_mirror):
                check(position)
            moves = set(position.legal_moves())
            same_moves = moves_by_key.setdefault(position.key, moves) == moves
            _require(same_moves, position, "positions with different moves need different keys")
            checked += 1
            if position.is_over():
                break
            _require(position.ply < MAX_GAME_PLIES, position, "random play must end")
            position = position.play(generator.choice(sorted(moves)))
    return checked


def _require(holds: bool, position: Position, rule: str) -> None:
    if not holds:
        raise ConformanceError(f"{position.game.name}: {rule}; see the position {position}")


def _check_header(position: Position) -> None:
    game, board, utility = position.game, position.board, position.utility()
    sides = (0, 1, CHANCE) if game.has_dice else (0, 1)
    _require(board.side in sides, position, "side must be 0 or 1, or CHANCE if has_dice is set")
    _require(board.ending in (PLAYING, FINISHED, DRAWN_BY_RULE), position, "unknown ending")
    _require(0 <= board.phase <= game.full_phase, position, "phase must be from 0 to full_phase")
    _require(0 <= board.reversible <= position.ply, position, "reversible must count from 0")
    _require(abs(utility or 0) <= game.max_utility, position, "outcome must be within max_utility")


def _listed(position: Position, rule: str) -> list[int]:
    moves = MoveList()
    count = position.game.kernels[rule](position.board, moves)
    return [moves.moves[index] for index in range(count)]


def _check_moves(position: Position) -> None:
    moves = _listed(position, "generate")
    _require(all(move >= 0 for move in moves), position, "a move must not be negative")
    _require(len(set(map(move_code, moves))) == len(moves), position, "a move is listed twice")
    if position.is_chance:
        _require(all(map(move_priority, moves)), position, "each roll needs its number of ways")
    if "generate_noisy" in position.game.kernels:
        agree = sorted(_listed(position, "generate_noisy")) == sorted(filter(is_noisy, moves))
        _require(agree, position, "generate_noisy must list the noisy moves of generate")
    texts = [position.move_text(move_code(move)) for move in moves]
    _require(len(set(texts)) == len(texts), position, "two moves have the same text")
    _require(all(text.split() == [text] for text in texts), position, "move text must be one word")


def _check_text(position: Position) -> None:
    reread = position.game.position(str(position))
    _require(str(reread) == str(position), position, "read and write must agree")
    for name in ("key", "side", "forcing", "phase", "structure_key"):
        same = getattr(reread.board, name) == getattr(position.board, name)
        _require(same, position, f"read and play must give the same {name}")
    same_moves = set(reread.legal_moves()) == set(position.legal_moves())
    _require(same_moves, position, "a position read from its text must have the same moves")
    _require(reread.board.reversible == 0, position, "read must leave reversible at 0")


def _check_mirror(position: Position) -> None:
    mirrored = position.mirror()
    if mirrored is None:
        return
    plain = position.game.position(str(position))
    _require(str(mirrored.mirror()) == str(plain), position, "mirroring twice must change nothing")
    same_count = len(mirrored.legal_moves()) == len(plain.legal_moves())
    _require(same_count, position, "the mirror must have as many moves")
    utility = plain.utility()
    opposite = None if utility is None else -utility
    _require(mirrored.utility() == opposite, position, "the mirror must have the opposite outcome")
