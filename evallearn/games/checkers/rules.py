"""Generating and playing checkers moves.

A move's code is `origin + 32 * target + 1024 * route`, with squares from 0 to 31. The route is 0
for a step. For a capture it is a 1 followed by one base-4 digit for the direction of each jump.
"""

from evallearn.games.board import (
    DRAWN_BY_RULE,
    FINISHED,
    NOISY,
    PLAYING,
    MoveList,
    with_attacks,
    with_priority,
    with_slot,
)
from evallearn.games.checkers.board import FULL_PHASE, CheckersBoard
from evallearn.games.checkers.geometry import (
    BLACK,
    NORTH_EAST,
    NORTH_WEST,
    SOUTH_EAST,
    SOUTH_WEST,
    WHITE,
    next_square,
    relative_row_mask,
)
from evallearn.native import inline, kernel
from evallearn.native.bits import bit, contains, count, last, shift_left, squares
from evallearn.native.random import combine, scramble

NO_PROGRESS_PLIES = 80
EMPTY_ROUTE = 1
_GAIN_PER_JUMP = 100
_KINGS_SALT = combine(3, 0)  # so that kings and men on the same squares hash apart


def encode_move(origin: int, target: int, route: int) -> int:
    return origin | target << 5 | route << 10


def move_origin(move: int) -> int:
    return move & 31


def move_target(move: int) -> int:
    return move >> 5 & 31


def move_route(move: int) -> int:
    return move >> 10


def _listed(board: CheckersBoard, origin: int, target: int, route: int) -> int:
    piece = 2 * board.side + contains(board.crowned, origin)
    slot = (4 * piece + ((origin > target) << 1 | origin & 1)) * 32 + target
    return with_slot(encode_move(origin, target, route), slot)


@kernel
def _add_captures(
    board: CheckersBoard, moves: MoveList, origin: int, square: int, route: int, victims: int
) -> None:
    """Extend a capture that has reached `square`. A man stops on the far row: it cannot turn."""
    landings = board.empty() | bit(origin)
    extended = False
    for direction in range(4):
        over = next_square(direction, square)
        landing = next_square(direction, over)
        may_go = contains(board.facing(board.side, direction), origin)
        if may_go & contains(victims, over) & contains(landings, landing):
            _add_captures(board, moves, origin, landing, 4 * route + direction, victims ^ bit(over))
            extended = True
    if not extended:
        gain = _GAIN_PER_JUMP * (last(route) >> 1)
        moves.add(with_priority(_listed(board, origin, square, route) | NOISY, gain))


@inline
def _add_steps(board: CheckersBoard, moves: MoveList, direction: int) -> None:
    unsafe = ~board.safe_steps(board.side, direction)
    for origin in squares(board.steppers(board.side, direction)):
        target = next_square(direction, origin)
        move = _listed(board, origin, target, 0)
        moves.add(with_attacks(move, board.threatened, contains(unsafe, target)))


def generate(board: CheckersBoard, moves: MoveList) -> None:
    if board.forcing:
        victims = board.all_pieces(1 - board.side)
        for origin in squares(board.jumpers(board.side)):
            _add_captures(board, moves, origin, origin, EMPTY_ROUTE, victims)
    else:
        _add_steps(board, moves, SOUTH_WEST)
        _add_steps(board, moves, SOUTH_EAST)
        _add_steps(board, moves, NORTH_WEST)
        _add_steps(board, moves, NORTH_EAST)


def captured_squares(move: int) -> int:
    """The squares that a move jumps over."""
    route, square, captured = move_route(move), move_target(move), 0
    while route > EMPTY_ROUTE:
        back = 3 - (route & 3)
        over = next_square(back, square)
        captured |= bit(over)
        square, route = next_square(back, over), route >> 2
    return captured


def finish_board(board: CheckersBoard) -> None:
    """Derive the header from the pieces, the side to move and `reversible`."""
    board.structure_key = scramble(board.men(BLACK) | shift_left(board.men(WHITE), 32))
    kings = board.kings(BLACK) | shift_left(board.kings(WHITE), 32)
    board.key = board.structure_key ^ scramble(kings ^ _KINGS_SALT) ^ -board.side
    board.phase = min(count(board.occupied()), FULL_PHASE)
    board.forcing = board.jumpers(board.side) != 0
    board.threatened = board.jumpers(1 - board.side) != 0
    if board.forcing | board.step_targets(board.side) == 0:
        board.ending = FINISHED
    else:
        board.ending = DRAWN_BY_RULE if board.reversible >= NO_PROGRESS_PLIES else PLAYING


def play(board: CheckersBoard, move: int) -> None:
    side, origin, target = board.side, bit(move_origin(move)), bit(move_target(move))
    captured = captured_squares(move)
    was_king = board.crowned & origin != 0
    board.by_side[side] ^= origin ^ target
    board.by_side[1 - side] ^= captured
    board.crowned &= ~(origin | captured)
    board.crowned |= target if was_king else target & relative_row_mask(side, 7)
    board.reversible = board.reversible + 1 if was_king and captured == 0 else 0
    board.side = 1 - side
    finish_board(board)


def outcome(board: CheckersBoard) -> int:
    """The side with no move has lost."""
    return 2 * board.side - 1 if board.ending == FINISHED else 0


def move_path(move: int) -> list[int]:
    """Every square on which the piece stands during a move, from 0 to 31."""
    route, path = move_route(move), [move_target(move)]
    if route == 0:
        return [move_origin(move), *path]
    while route > EMPTY_ROUTE:
        back = 3 - (route & 3)
        path.append(next_square(back, next_square(back, path[-1])))
        route >>= 2
    return path[::-1]
