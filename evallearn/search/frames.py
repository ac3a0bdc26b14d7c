"""The search's stack: one frame for each ply of the line being searched."""

from evallearn.games.board import MoveList
from evallearn.native import Array, Struct, UInt32, sized
from evallearn.native.primitives import shifted
from evallearn.search.scores import MAX_PLY


class Frame(Struct):
    """Two blank frames come before the root's."""

    ply: int
    moves: MoveList
    static_score: int
    correction: int  # the part of it that the history gave
    move: int  # that led here
    mover: int  # the side that made it
    slot: int  # of that move; 0 for a null move
    after_null_move: int
    is_probe: int  # 1 in ProbCut's search, whose failure says nothing of the move that led here
    structure_row: int  # of `History.continuation`, for this position
    killer: int
    excluded: int  # the `short_move` left out by a test for a singular move
    line_length: int
    line: Array[UInt32] = sized(MAX_PLY + 1)

    def earlier(self, plies: int) -> "Frame":
        return shifted(self, -plies * _FRAME_SIZE)

    def following(self) -> "Frame":
        return shifted(self, _FRAME_SIZE)

    def extend_line(self, move: int) -> None:
        """Make this ply's best line `move`, and then the next ply's."""
        rest = self.following()
        self.line[0], self.line_length = move, rest.line_length + 1
        for index in range(rest.line_length):
            self.line[index + 1] = rest.line[index]


_FRAME_SIZE = Frame.itemsize
