"""One suite of checks that every game must pass, built-in or a user's."""

import random
from typing import Any

from evallearn.games.blame import UserCodeError, compile_or_blame, place_of, run_plainly
from evallearn.games.board import (
    CHANCE,
    DRAWN_BY_RULE,
    FINISHED,
    MAX_GAME_PLIES,
    MAX_MOVES,
    PLAYING,
    MoveList,
    is_noisy,
    move_code,
    move_priority,
)
from evallearn.games.game import Game
from evallearn.games.position import Position
from evallearn.games.registry import get_game


class ConformanceError(UserCodeError):
    """A game breaks the contract."""


def check_game(game: str | Game, games: int = 20, seed: int = 0) -> int:
    """Play random games, checking the contract at every position. Returns how many it checked.

    A user's rules are also run as plain Python, and must agree with their compiled form. At the
    first breach it raises an `InputError` that names the rule, the position, and a file and line.
    """
    return check_some_positions(get_game(game), games, seed, stride=1)


def check_some_positions(game: Game, games: int, seed: int, stride: int) -> int:
    """`check_game`, at every `stride`th ply and at the end of each game."""
    generator = random.Random(seed)
    moves_by_key: dict[int, set[int]] = {}
    is_users = game.kernels["play"].is_checked
    checked = 0
    for _ in range(games):
        position = game.position()
        while True:
            if position.ply % stride and position.legal_moves() and position.ply < MAX_GAME_PLIES:
                position = position.play(generator.choice(sorted(position.legal_moves())))
                continue
            if is_users:
                _rehearse_questions(position)
            for check in (_check_moves, _check_header, _check_text, _check_own, _check_mirror):
                check(position)
            moves = set(position.legal_moves())
            same_moves = moves_by_key.setdefault(position.key, moves) == moves
            _require(same_moves, position, "positions with different moves need different keys")
            checked += 1
            if position.is_over():
                _require(position.ply > 0, position, "the start must have a move", "generate")
                break
            _require(position.ply < MAX_GAME_PLIES, position, "random play must end")
            move = generator.choice(sorted(moves))
            position = _rehearse_move(position, move) if is_users else position.play(move)
    return checked


def _require(holds: bool, position: Position, rule: str, culprit: str = "play") -> None:
    if not holds:
        place = place_of(getattr(type(position.game), culprit))
        raise ConformanceError(f"{place}: {rule}; see the position {position}")


def header_fault(game: Game, board: Any, most_reversible: int) -> str | None:
    """The rule that a board's header breaks, if any."""
    if board.side not in ((0, 1, CHANCE) if game.has_dice else (0, 1)):
        return "side must be 0 or 1, or CHANCE if has_dice is set"
    if board.ending not in (PLAYING, FINISHED, DRAWN_BY_RULE):
        return "ending must be PLAYING, FINISHED or DRAWN_BY_RULE"
    if not 0 <= board.phase <= game.full_phase:
        return "phase must be from 0 to full_phase"
    if not 0 <= board.reversible <= most_reversible:
        return "reversible must be 0 after read, and rise by at most 1 with each move"
    return None


def _check_header(position: Position) -> None:
    most_reversible = 0 if position.parent is None else position.parent.board.reversible + 1
    fault = header_fault(position.game, position.board, most_reversible)
    _require(fault is None, position, fault or "")
    _check_utility(position, position.utility() or 0)


def _check_utility(position: Position, utility: Any) -> None:
    most = position.game.max_utility
    rule = f"outcome must return a whole number from -{most} to {most}, not {utility!r}"
    _require(utility in range(-most, most + 1), position, rule, "outcome")


def _plainly(position: Position, rule: str, *arguments: Any) -> Any:
    """Run a rule as plain Python; if that goes well, make sure that it is compiled."""
    kernel = position.game.kernels[rule]
    result = run_plainly(
        position.game._rule(rule), *arguments, where=position.__str__, origin=kernel.origin
    )
    compile_or_blame(kernel)
    return result


def _copy(position: Position) -> Any:
    rows = position.board.to_row()[None].copy()
    return position.game.board_type.in_row(rows, 0)


def _require_agreement(holds: bool, position: Position, rule: str) -> None:
    problem = f"{rule} differs once compiled, where integers have 64 bits and wrap round"
    _require(holds, position, problem, rule)


def _rehearse_questions(position: Position) -> None:
    game, board, is_stuck = position.game, position.board, False
    for rule in ("generate_noisy", "generate"):
        if rule in game.kernels:
            moves = MoveList()
            _plainly(position, rule, board, moves)
            _require(0 <= moves.count <= MAX_MOVES, position, "only add may set count", rule)
            listed = [moves.moves[index] for index in range(moves.count)]
            _check_codes(position, listed)
            _require_agreement(listed == _listed(position, rule), position, rule)
            is_stuck = not listed
    if is_stuck or board.ending != PLAYING:
        utility = _plainly(position, "outcome", board)
        _check_utility(position, utility)
        _require_agreement(utility == position.utility(), position, "outcome")
    for rule in ("prepare", "pass_turn"):
        if rule in game.kernels:
            _plainly(position, rule, _copy(position))


def _rehearse_move(position: Position, move: int) -> Position:
    game, board = position.game, _copy(position)
    if "exchange" in game.kernels:
        _plainly(position, "exchange", position.board, move, 0)
    if "next_key" in game.kernels:
        _plainly(position, "next_key", position.board, move)
    _plainly(position, "play", board, move)
    fault = header_fault(game, board, position.board.reversible + 1)
    _require(fault is None, position, f"{fault}, but is not after {position.move_text(move)}")
    child = position.play(move)
    _require_agreement((board.to_row() == child.board.to_row()).all(), position, "play")
    return child


def _listed(position: Position, rule: str) -> list[int]:
    moves = MoveList()
    count = position.game.kernels[rule](position.board, moves)
    return [moves.moves[index] for index in range(count)]


def _check_codes(position: Position, moves: list[int]) -> None:
    rules = {
        "a move must not be negative": all(move >= 0 for move in moves),
        "a move is listed twice": len(set(map(move_code, moves))) == len(moves),
        "each roll needs its number of ways": not position.is_chance
        or all(map(move_priority, moves)),
    }
    for rule, holds in rules.items():
        _require(holds, position, rule, "generate")


def _check_moves(position: Position) -> None:
    moves = _listed(position, "generate")
    _check_codes(position, moves)
    if "generate_noisy" in position.game.kernels:
        agree = sorted(_listed(position, "generate_noisy")) == sorted(filter(is_noisy, moves))
        rule = "generate_noisy must list the noisy moves of generate"
        _require(agree, position, rule, "generate_noisy")
    texts = [position.move_text(move_code(move)) for move in moves]
    _require(len(set(texts)) == len(texts), position, "two moves have the same text", "move_text")
    are_words = all(text.split() == [text] for text in texts)
    _require(are_words, position, "move text must be one word", "move_text")


def _check_text(position: Position) -> None:
    reread = position.game.position(str(position))
    _require(str(reread) == str(position), position, "read and write must agree", "read")
    for name in ("key", "side", "forcing", "phase", "structure_key"):
        same = getattr(reread.board, name) == getattr(position.board, name)
        _require(same, position, f"read and play must give the same {name}", "read")
    same_moves = set(reread.legal_moves()) == set(position.legal_moves())
    _require(same_moves, position, "a position read from its text must have the same moves", "read")
    _require(reread.board.reversible == 0, position, "read must leave reversible at 0", "read")
    if position.board.ending == FINISHED:
        same_end = reread.utility() == position.utility()
        _require(same_end, position, "read and play must give the same outcome", "read")


def _check_own(position: Position) -> None:
    breach = position.game._breach(position)
    _require(breach is None, position, breach or "", "generate")


def _check_mirror(position: Position) -> None:
    mirrored = position.mirror()
    if mirrored is None:
        return
    plain = position.game.position(str(position))
    utility = plain.utility()
    rules = {
        "mirroring twice must change nothing": str(mirrored.mirror()) == str(plain),
        "the mirror must have as many moves": len(mirrored.legal_moves())
        == len(plain.legal_moves()),
        "the mirror must have the opposite outcome": mirrored.utility()
        == (None if utility is None else -utility),
    }
    for rule, holds in rules.items():
        _require(holds, position, rule, "mirror")
