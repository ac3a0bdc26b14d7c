"""What may soon win material: pins, loose pieces, and pawns under siege."""

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import EDGE_FILES, LARGE, TURNS, counted, edge_file, officers
from evallearn.features.chess.pawns import RANKS, rank_index
from evallearn.games.chess import (
    BISHOP,
    KNIGHT,
    PAWN,
    PIECE_NAMES,
    QUEEN,
    ROOK,
    ChessBoard,
    between,
    bishop_attacks,
    contains,
    count,
    first,
    forward,
    rook_attacks,
    several,
    squares,
)


@feature(
    "chess", TURNS, ("pinned", "discovering"), ("calm", "attacked twice"),
    ("bishop or rook", "queen"), PIECE_NAMES, sets=LARGE,
)  # fmt: skip
def pins(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece that alone stands between an own slider and the enemy king."""
    king, turn = board.king(1 - side), int(board.side == side)
    in_line = bishop_attacks(king, 0) & board.diagonal_sliders()
    in_line |= rook_attacks(king, 0) & board.straight_sliders()
    for slider in squares(in_line & board.all_pieces(side)):
        shields = between(king, slider) & board.occupied()
        if shields and not several(shields):
            shield, by_queen = first(shields), int(board.kind_at(slider) == QUEEN)
            is_own = contains(board.all_pieces(side), shield)
            pressed = contains(board.double_attacks(side), shield)
            terms.add((turn, is_own, pressed, by_queen, board.kind_at(shield)))


@feature(
    "chess", TURNS, counted("loose pieces", 3), counted("loose pawns", 2),
    counted("pieces en prise", 2), counted("pawns en prise", 2), sets=LARGE,
)  # fmt: skip
def loose_pieces(board: ChessBoard, side: int, terms: Terms) -> None:
    """How many enemy pieces and pawns are undefended, and how many could be won, all together."""
    enemy = 1 - side
    pieces, pawns = officers(board, enemy), board.pieces(enemy, PAWN)
    loose, attacked = ~board.all_attacks(enemy), board.all_attacks(side)
    by_minors = board.attacks(side, KNIGHT) | board.attacks(side, BISHOP)
    en_prise = board.attacks(side, PAWN) | attacked & loose | board.straight_sliders() & by_minors
    en_prise |= board.by_kind[QUEEN] & board.attacks(side, ROOK)
    terms.add((
        int(board.side == side), min(count(pieces & loose), 3), min(count(pawns & loose), 2),
        min(count(pieces & en_prise), 2), min(count(pawns & loose & attacked), 2),
    ))  # fmt: skip


@feature(
    "chess", RANKS, EDGE_FILES, ("free", "blocked"), ("attacked once", "attacked twice"),
    ("loose", "defended once", "defended twice"), sets=LARGE,
)  # fmt: skip
def besieged_pawns(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each attacked pawn that no pawn defends, by its square, its attackers and its defenders."""
    enemy = 1 - side
    besieged = board.pieces(side, PAWN) & board.all_attacks(enemy) & ~board.attacks(side, PAWN)
    blocked = forward(enemy, board.occupied())
    for square in squares(besieged):
        defence = contains(board.all_attacks(side), square)
        defence += contains(board.double_attacks(side), square)
        terms.add((
            rank_index(side, square), edge_file(square), contains(blocked, square),
            contains(board.double_attacks(enemy), square), defence,
        ))  # fmt: skip
