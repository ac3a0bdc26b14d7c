"""The compiled half of an uncompiled game's `play`, which leaves Python only what it must do.

A board holds the moves since the start, and the state as whole numbers for the features.
"""

from evallearn.games.board import DRAWN_BY_RULE, FINISHED, PLAYING, Board
from evallearn.native import Array, Float32, Int32, Pointer, Struct, kernel, sized
from evallearn.native.primitives import call, copy_bytes, view
from evallearn.native.random import combine

OVER = -1  # in place of a side


class LineBoard(Board):
    line: int  # a hash of the moves, by which the state is cached
    length: int
    entries: Array[Int32] = sized(2)  # the parts, and then the moves; each game has its own room


class Report(Struct):
    """What Python says of a state."""

    line: int
    side: int
    identity: int  # with the numbers, the same for states with the same future
    numbers: Pointer[Float32]


class Bridge(Struct):
    """Each number, times its scale, is added to the part that is its target."""

    step_address: int  # `step(line, move, board)` returns the address of a `Report`
    part_count: int
    capacity: int  # of moves
    number_count: int
    targets: Pointer[Int32]  # or -1
    scales: Pointer[Float32]


_ENTRIES_AT = LineBoard.fields["entries"].offset


def board_type_for(bridge: Bridge) -> type[LineBoard]:
    members = {"room": sized(bridge.part_count + bridge.capacity)}
    return type("LineBoard", (LineBoard,), {"__annotations__": {"room": Array[Int32]}, **members})


@kernel
def describe(board: LineBoard, report: Report, bridge: Bridge) -> None:
    """Fill in all but the moves. A finished game keeps the parts that it has."""
    board.line, board.side, board.key = report.line, max(report.side, 0), report.line
    board.ending = DRAWN_BY_RULE if board.length == bridge.capacity else PLAYING
    if report.side == OVER:
        board.ending = FINISHED
        return
    key = combine(report.identity, report.side)
    for part in range(bridge.part_count):
        board.entries[part] = 0
    for index in range(bridge.number_count):
        number = report.numbers[index]
        if number != 0:
            key = combine(key + index, round(number * 65536))
            if bridge.targets[index] >= 0:
                board.entries[bridge.targets[index]] += round(number * bridge.scales[index])
    board.key = key


@kernel
def play(board: LineBoard, move: int, child: LineBoard, bridge: Bridge) -> int:
    end = bridge.part_count + board.length
    copy_bytes(child, board, _ENTRIES_AT + 4 * end)
    child.entries[end], child.length = move, board.length + 1
    describe(child, view(Report, call(bridge.step_address, board.line, move, board)), bridge)
    return 0
