"""An evaluator in plain python-chess. Try: evallearn match chess py:mobility.py material"""

import chess

from evallearn import to_python_chess

VALUES = {chess.PAWN: 100, chess.KNIGHT: 300, chess.BISHOP: 320, chess.ROOK: 500, chess.QUEEN: 900}


def evaluate(position):
    """White's lead in material, and three points for each square that a piece attacks."""
    board, score = to_python_chess(position), 0
    for square, piece in board.piece_map().items():
        worth = VALUES.get(piece.piece_type, 0) + 3 * len(board.attacks(square))
        score += worth if piece.color == chess.WHITE else -worth
    return score
