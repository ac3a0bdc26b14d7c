"""A bot for any game. Try: evallearn match checkers py:cramp.py random"""


def choose(position, limit):
    """The move that leaves the opponent the fewest replies."""
    return min(position.legal_moves(), key=lambda move: len(position.play(move).legal_moves()))
