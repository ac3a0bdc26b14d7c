"""Taking in a user's game: it is checked, and then guarded against faults that checks miss."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

from evallearn.errors import InputError
from evallearn.games.blame import blame, compile_or_blame, error_in_play, place_of, run_plainly
from evallearn.games.board import CHANCE, MAX_MOVES, Board, MoveList, move_priority
from evallearn.games.conformance import ConformanceError, check_some_positions, header_fault
from evallearn.games.game import Game
from evallearn.games.header import fill_in_header
from evallearn.games.registry import BUILT_IN_GAMES, add_game, get_game
from evallearn.games.wrappers import Rule
from evallearn.native import Kernel
from evallearn.native.kernels import Fault
from evallearn.native.source import LARGEST_SUBJECT

G = TypeVar("G")

_PARAMETERS = {
    "generate": "board, moves",
    "play": "board, move",
    "outcome": "board",
    "generate_noisy": "board, moves",
    "pass_turn": "board",
    "exchange": "board, move, threshold",
    "next_key": "board, move",
    "prepare": "board",
}
_REQUIRED = ("name", "board_type", "start", "generate", "play", "outcome", "read", "write")


def register_game(kind: G) -> G:
    """Class decorator: make a `Game` known to every command, under its `name`.

    It also takes a class or an object with AIMA's methods, whose rules then run uncompiled.

    Raises:
        InputError: The game cannot be compiled, fails `check_game`, or has a built-in game's name.
    """
    if inspect.isclass(kind) and issubclass(kind, Game):
        add_game(kind() if kind.__module__.startswith("evallearn.") else _vetted_game(kind))
    else:
        get_game(kind)
    return kind


def _vetted_game(kind: type[Game]) -> Game:
    if getattr(kind, "name", None) in BUILT_IN_GAMES:
        raise InputError(f"{kind.name!r} is a built-in game; give yours another name")
    game = kind()
    fault = _declaration_fault(game)
    if fault is not None:
        raise ConformanceError(f"{place_of(kind)}: {kind.__name__} {fault}")
    _guard_notation(game)
    fill_in_header(game)
    for name, guard in _GUARDS.items():
        if name in game.kernels:
            plain = game.kernels[name]
            narrowed: dict[type, type] = {Board: game.board_type}
            game.kernels[name] = Kernel(guard(plain.function, game), plain.origin, narrowed)
    for name, kernel in game.kernels.items():
        kernel.error_for = functools.partial(_rule_error, game, name)
    check_some_positions(game, game._vetting_games, 0, game._vetting_stride)
    for kernel in game.kernels.values():
        compile_or_blame(kernel)
    game._is_vetted = True
    return game


def _rule_error(game: Game, name: str, fault: Fault) -> Exception:
    """The error for a rule that failed in play, with the position and, if it can, the line."""
    text = game.write(fault.subject)
    values: dict[str, Any] = dict(zip(("move", "threshold"), fault.integers, strict=True))
    values |= {"board": fault.subject, "moves": MoveList()}
    arguments = [values[each] for each in _PARAMETERS[name].split(", ")]
    if "move" in _PARAMETERS[name].split(", "):
        text += f", and the move {game.move_text(fault.subject, fault.integers[0])}"
    rule, origin = game._rule(name), game.kernels[name].origin

    def rerun() -> None:
        run_plainly(rule, *arguments, where=lambda: text, origin=origin)

    return error_in_play(fault, rerun, lambda: text)


def _declaration_fault(game: Game) -> str | None:
    absent = (x for x in _REQUIRED if getattr(type(game), x, None) is getattr(Game, x, None))
    missing = [name for name in absent if name not in vars(game)]
    if missing:
        return f"must define {', '.join(missing)}"
    if not isinstance(game.name, str) or not re.fullmatch(r"\w[\w-]*", game.name):
        return "needs a name of letters, digits, _ and -"
    if not inspect.isclass(game.board_type) or not issubclass(game.board_type, Board):
        return "needs a board_type that is a subclass of Board"
    fields = game.board_type.fields
    if any(field.shape.is_address for field in fields.values()):
        return "needs a board_type that holds only numbers, and arrays of them"
    if game.board_type.itemsize > LARGEST_SUBJECT:
        return f"needs a board_type of at most {LARGEST_SUBJECT:,} bytes"
    for field in filter(None, [game.first_scratch_field, *game.cache_keys.values()]):
        if field not in fields:
            return f"names the field {field!r}, which its board_type lacks"
    if game.first_scratch_field in Board.fields:
        return "cannot have scratch fields in the header"
    for name, low in (("max_utility", 1), ("full_phase", 0), ("opening_plies", 0)):
        if not isinstance(getattr(game, name), int) or not low <= getattr(game, name) <= 1000:
            return f"needs a {name} from {low} to 1,000"
    for name, parameters in _PARAMETERS.items():
        rule, forms = getattr(type(game), name), game._rule_parameters.get(name, [parameters])
        takes = rule.__code__.co_argcount if inspect.isfunction(rule) else None
        if rule is not None and takes not in [len(each.split()) for each in forms]:
            calls = " or ".join(f"{name}({each})" for each in forms)
            return f"must define {calls} as a static method"
    return None


def _guard_notation(game: Game) -> None:
    """Make the game's Python methods fail with a file and a line, and never with a bad board."""

    def guarded(name: str, fault_of: Callable[..., str | None]) -> None:
        method = getattr(game, name)

        @functools.wraps(method)
        def call(*arguments: Any) -> Any:
            try:
                result = method(*arguments)
            except InputError:
                raise
            except Exception as error:
                context = f"; it was reading {arguments[0][:120]!r}" if name == "read" else ""
                raise blame(error, method.__code__.co_filename, context) from None
            if fault := fault_of(result, *arguments):
                raise ConformanceError(f"{place_of(method)}: {name}: {fault}")
            return result

        setattr(game, name, call)

    def text_fault(result: Any, *_: Any) -> str | None:
        return None if isinstance(result, str) else f"it must return text, not {result!r}"

    guarded("read", lambda _, text, board: header_fault(game, board, 0))
    guarded("mirror", lambda result, _: None if result is None else text_fault(result))
    for name in ("write", "move_text", "draw"):
        guarded(name, text_fault)


# The search trusts a board's header and a list of moves, so these guards fail on a bad one.


def _guard_listing(list_moves: Rule, game: Game) -> Rule:
    def list_sound_moves(board: Board, moves: MoveList) -> int:
        count = list_moves(board, moves)
        sound = 0 <= count <= MAX_MOVES
        for index in range(min(count, MAX_MOVES)):
            move = moves.moves[index]
            sound &= move >= 0 and (board.side != CHANCE or move_priority(move) > 0)
        if not sound:
            raise ValueError("a move is unsound")
        return int(count)

    return list_sound_moves


def _header_guard(game: Game) -> Rule:
    last_side, full_phase = CHANCE if game.has_dice else 1, game.full_phase

    def require_sound(board: Board, child: Board, result: int) -> int:
        sound = 0 <= child.side <= last_side and 0 <= child.phase <= full_phase
        if not (sound and 0 <= child.reversible <= board.reversible + 1):
            raise ValueError("the move left an unsound board")
        return result

    return require_sound


def _guard_playing(play_on_copy: Rule, game: Game) -> Rule:
    require_sound = _header_guard(game)

    def play_soundly(board: Board, move: int, child: Board) -> int:
        return int(require_sound(board, child, play_on_copy(board, move, child)))

    return play_soundly


def _guard_passing(pass_on_copy: Rule, game: Game) -> Rule:
    require_sound = _header_guard(game)

    def pass_soundly(board: Board, child: Board) -> int:
        return int(require_sound(board, child, pass_on_copy(board, child)))

    return pass_soundly


def _guard_judging(judge: Rule, game: Game) -> Rule:
    most = game.max_utility

    def judge_soundly(board: Board) -> int:
        utility = int(judge(board))
        if not -most <= utility <= most:
            raise ValueError("the outcome is beyond max_utility")
        return utility

    return judge_soundly


_GUARDS = {
    "generate": _guard_listing,
    "generate_noisy": _guard_listing,
    "play": _guard_playing,
    "pass_turn": _guard_passing,
    "outcome": _guard_judging,
}
