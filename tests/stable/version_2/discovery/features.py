"""Features that `evallearn discover` found.

Each describes one side, "us"; `1 - side` is "them". The weights are in model.json:
after changing a feature, train again.
"""

from evallearn import feature, vocabulary
from evallearn.native.bits import count

sets = vocabulary("checkers")


@feature("checkers", ["row 1", "row 2", "row 3", "row 4", "row 5", "row 6", "row 7"])
def not_step_ahead_their_men_by_row(board, side, terms):
    """Squares not a step ahead of their men, by our row."""
    found = ~sets.ahead_of_men(board, 1 - side)
    terms.add(0, count(found & sets.row_1(board, side)))
    terms.add(1, count(found & sets.row_2(board, side)))
    terms.add(2, count(found & sets.row_3(board, side)))
    terms.add(3, count(found & sets.row_4(board, side)))
    terms.add(4, count(found & sets.row_5(board, side)))
    terms.add(5, count(found & sets.row_6(board, side)))
    terms.add(6, count(found & sets.row_7(board, side)))


@feature("checkers")
def step_behind_men_not_within_two_steps_their_kings(board, side):
    """Squares a step behind our men and not within two steps of their kings."""
    found = sets.behind_men(board, side)
    found &= ~sets.near_kings(board, 1 - side)
    return count(found)


@feature("checkers", ["0", "1", "2 or more"])
def on_row_8_open_to_step_ours_step_ahead_men_by_count(board, side, terms):
    """Squares on our row 8, open to a step of ours and a step ahead of our men, by
    how many there are.
    """
    found = sets.row_8(board, side)
    found &= sets.step_targets(board, side)
    found &= sets.ahead_of_men(board, side)
    terms.add(min(count(found), 2))


@feature("checkers")
def pieces_with_jump_step_ahead_their_men(board, side):
    """Our pieces with a jump a step ahead of their men."""
    found = sets.jumpers(board, side)
    found &= sets.ahead_of_men(board, 1 - side)
    return count(found)


@feature("checkers")
def open_to_step_ours_step_ahead_men(board, side):
    """Squares open to a step of ours, a step ahead of our men and not short of an
    empty square in our direction.
    """
    found = sets.step_targets(board, side)
    found &= sets.ahead_of_men(board, side)
    found &= ~sets.room_ahead(board, side)
    return count(found)


@feature("checkers")
def step_ahead_men_unless_they_have_move(board, side):
    """Squares a step ahead of our men, unless they have the move."""
    found = sets.ahead_of_men(board, side)
    if sets.to_move(board, 1 - side):
        found = 0
    return count(found)


@feature("checkers")
def pieces_with_jump_short_empty_square_in_direction(board, side):
    """Our pieces with a jump short of an empty square in our direction."""
    found = sets.jumpers(board, side)
    found &= sets.room_ahead(board, side)
    return count(found)


@feature("checkers")
def in_half_not_holding_their_men_not_on_side_board(board, side):
    """Squares in our half, not holding their men, not on a side of the board and not
    a step behind their men.
    """
    found = sets.own_half(board, side)
    found &= ~sets.men(board, 1 - side)
    found &= ~sets.edges(board, side)
    found &= ~sets.behind_men(board, 1 - side)
    return count(found)
