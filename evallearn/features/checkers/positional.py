"""Terms in the manner of Arthur Samuel's checkers player, and for the endgame."""

from evallearn.features import Terms, feature
from evallearn.features.checkers.basics import COMMON, LARGE, TURNS
from evallearn.games.checkers import (
    CheckersBoard,
    bit,
    count,
    distance,
    neighbours,
    relative_squares,
    squares,
)
from evallearn.games.checkers.geometry import step

_FEW_PIECES = 8
_EVEN_ROWS = 0x0F0F0F0F


def _safe_step_count(board: CheckersBoard, side: int) -> int:
    safe = count(board.safe_steps(side, 0)) + count(board.safe_steps(side, 1))
    return safe + count(board.safe_steps(side, 2)) + count(board.safe_steps(side, 3))


@feature("checkers", TURNS, 12, 2, sets=COMMON)
def safe_mobility(board: CheckersBoard, side: int, terms: Terms) -> None:
    """How many steps do not offer a capture (Samuel's undenied mobility), by whose turn it is and
    by whether the side has a king."""
    safe = _safe_step_count(board, side)
    terms.add(2 * (12 * (board.side == side) + min(safe, 11)) + (board.kings(side) != 0))


_MOST_SAFE_STEPS = 7
_SAFE_STEPS = tuple(f"{steps} safe steps" for steps in range(_MOST_SAFE_STEPS + 1))


@feature(
    "checkers", ("without the move", "with the move"), ("behind", "level", "1 ahead", "2 ahead"),
    _SAFE_STEPS, tuple(f"against {steps}" for steps in range(_MOST_SAFE_STEPS + 1)),
    ("calm", "threatened"), ("no king", "own king", "enemy king", "both kings"), sets=LARGE,
)  # fmt: skip
def standoff(board: CheckersBoard, side: int, terms: Terms) -> None:
    """For the side to move, one table of the opposition, the lead, both sides' safe steps, a threat
    and the kings. It shows who will run out of moves."""
    if board.side != side:
        return
    enemy = 1 - side
    lead = min(max(count(board.all_pieces(side)) - count(board.all_pieces(enemy)), -1), 2)
    terms.add((
        count(relative_squares(side, board.occupied()) & _EVEN_ROWS) & 1, lead + 1,
        min(_safe_step_count(board, side), _MOST_SAFE_STEPS),
        min(_safe_step_count(board, enemy), _MOST_SAFE_STEPS),
        board.threatened, (board.kings(side) != 0) + 2 * (board.kings(enemy) != 0),
    ))  # fmt: skip


@feature("checkers", ("one", "several"), sets="default")
def threats(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The pieces that threaten to capture."""
    jumpers = count(board.jumpers(side))
    terms.add(0, jumpers == 1)
    terms.add(1, jumpers > 1)


@feature("checkers", ("trapped", "one way out"), sets="default")
def cramped_kings(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Kings with no safe step, or only one."""
    if board.kings(side):
        safe = board.safe_steps(side, 0) | board.safe_steps(side, 1)
        safe |= board.safe_steps(side, 2) | board.safe_steps(side, 3)
        for square in squares(board.kings(side)):
            ways = count(neighbours(bit(square)) & safe)
            terms.add(0, ways == 0)
            terms.add(1, ways == 1)


@feature("checkers", ("exposed men", "unsupported men", "holes", "the move"), sets="default")
def formation(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Samuel's exposure, pole and hole terms, and having the opposition with even material."""
    own, empty = board.all_pieces(side), board.empty()
    open_line = step(0, empty) & step(3, empty) | step(1, empty) & step(2, empty)
    terms.add(0, count(board.men(side) & open_line))
    terms.add(1, count(board.men(side) & ~neighbours(own)))
    south, north = step(0, own) & step(1, own), step(2, own) & step(3, own)
    around = south & (step(2, own) | step(3, own)) | north & (step(0, own) | step(1, own))
    terms.add(2, count(empty & around))
    if board.side == side and count(own) == count(board.all_pieces(1 - side)):
        terms.add(3, count(board.occupied() & _EVEN_ROWS) & 1)


@feature("checkers", 13, 4, 13, 4, sets=COMMON)
def material_table(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Own pieces and kings against the enemy's, so that trades pay when ahead."""
    own = 4 * min(count(board.all_pieces(side)), 12) + min(count(board.kings(side)), 3)
    enemy = 4 * min(count(board.all_pieces(1 - side)), 12) + min(count(board.kings(1 - side)), 3)
    if own > enemy:
        terms.add(52 * own + enemy)


@feature("checkers", 13, 13, sets=COMMON)
def advancement(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The rows that a side's men have advanced, in total, by each side's number of men."""
    men = relative_squares(side, board.men(side))
    rows = count(men & 0xF0F0F0F0) + 2 * count(men & 0xFF00FF00) + 4 * count(men & 0xFFFF0000)
    terms.add(13 * min(count(men), 12) + min(count(board.men(1 - side)), 12), rows)


@feature("checkers", ("behind", "level", "ahead"), 8, sets="default")
def king_pursuit(board: CheckersBoard, side: int, terms: Terms) -> None:
    """With few pieces left, each king by its distance from the nearest enemy."""
    if board.phase > _FEW_PIECES:
        return
    enemies = board.all_pieces(1 - side)
    lead = min(max(count(board.all_pieces(side)) - count(enemies), -1), 1)
    for king in squares(board.kings(side)):
        nearest = 7
        for enemy in squares(enemies):
            nearest = min(nearest, distance(king, enemy))
        terms.add(8 * (lead + 1) + nearest)


_ENDING_PIECES = ("1", "2", "3", "4", "5")
_MOST_ENDING_PIECES = len(_ENDING_PIECES)


@feature(
    "checkers",
    ("with men", "kings only"),
    _ENDING_PIECES,
    _ENDING_PIECES,
    sets=(*LARGE, "scales"),
    scales=True,
)
def scale_endings(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Scales the score when neither side has over five pieces: by whether all are kings, and by
    the pieces of the side ahead and of the other."""
    own, enemy = count(board.all_pieces(side)), count(board.all_pieces(1 - side))
    if 0 < own <= _MOST_ENDING_PIECES and 0 < enemy <= _MOST_ENDING_PIECES:
        terms.add((int(board.men(0) | board.men(1) == 0), own - 1, enemy - 1))
