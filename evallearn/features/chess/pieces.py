"""Where the pieces can go, where they stand, and what they threaten."""

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import COMMON, OFFICERS, TURNS, officers
from evallearn.games.chess import (
    BISHOP,
    CENTRE,
    DARK_SQUARES,
    KING,
    KNIGHT,
    PAWN,
    PIECE_NAMES,
    QUEEN,
    ROOK,
    ChessBoard,
    bishop_attacks,
    contains,
    count,
    fill_forward,
    first,
    forward,
    knight_attacks,
    pawn_attacks,
    relative_rank_mask,
    rook_attacks,
    several,
    squares,
)

_MOST_MOVES = 27


@feature("chess", OFFICERS, sets="default")
def mobility(board: ChessBoard, side: int, terms: Terms) -> None:
    """The squares that each kind of piece attacks, less those of its own pieces."""
    for square in squares(officers(board, side)):
        reach = board.attacked_from[square] & ~board.all_pieces(side)
        terms.add(board.kind_at(square) - KNIGHT, count(reach))


@feature("chess", OFFICERS, _MOST_MOVES + 1, sets=COMMON)
def mobility_table(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece by its number of useful squares: safe from pawns, and not its own king's or a
    blocked pawn's."""
    blocked = board.pieces(side, PAWN) & forward(1 - side, board.occupied())
    useful = ~(board.attacks(1 - side, PAWN) | blocked | board.pieces(side, KING))
    for square in squares(officers(board, side)):
        row = (_MOST_MOVES + 1) * (board.kind_at(square) - KNIGHT)
        terms.add(row + count(board.attacked_from[square] & useful))


def _files_of(pawns: int) -> int:
    return fill_forward(1, fill_forward(0, pawns))


@feature("chess", ("open", "half open"), uses_scratch=False, sets="default")
def rook_files(board: ChessBoard, side: int, terms: Terms) -> None:
    """Rooks on files with no pawn, and on files with only enemy pawns."""
    rooks = board.pieces(side, ROOK) & ~_files_of(board.pieces(side, PAWN))
    closed = _files_of(board.pieces(1 - side, PAWN))
    terms.add(0, count(rooks & ~closed))
    terms.add(1, count(rooks & closed))


_POSTS = ("on an outpost", "can reach an outpost", "behind a pawn")


@feature("chess", ("knight", "bishop"), _POSTS, sets=COMMON)
def outposts(board: ChessBoard, side: int, terms: Terms) -> None:
    """Minor pieces on advanced squares that a pawn defends and no enemy pawn can attack."""
    advanced = (
        relative_rank_mask(side, 3) | relative_rank_mask(side, 4) | relative_rank_mask(side, 5)
    )
    contested = fill_forward(1 - side, board.attacks(1 - side, PAWN))
    posts = advanced & board.attacks(side, PAWN) & ~contested
    sheltered = forward(1 - side, board.by_kind[PAWN])
    for kind in range(KNIGHT, ROOK):
        row = 3 * (kind - KNIGHT)
        terms.add(row, count(board.pieces(side, kind) & posts))
        terms.add(row + 1, count(board.attacks(side, kind) & posts & ~board.all_pieces(side)))
        terms.add(row + 2, count(board.pieces(side, kind) & sheltered))


_BISHOP_TERMS = ("own pawns", "blocked own pawns", "enemy pawns", "long diagonal")


@feature("chess", _BISHOP_TERMS, sets=COMMON)
def bishop_colour(board: ChessBoard, side: int, terms: Terms) -> None:
    """The pawns on each bishop's colour, and whether it sees two central squares."""
    pawns = board.pieces(side, PAWN)
    blocked = pawns & forward(1 - side, board.occupied())
    for square in squares(board.pieces(side, BISHOP)):
        colour = DARK_SQUARES if contains(DARK_SQUARES, square) else ~DARK_SQUARES
        terms.add(0, count(pawns & colour))
        terms.add(1, count(blocked & colour))
        terms.add(2, count(board.pieces(1 - side, PAWN) & colour))
        terms.add(3, several(board.attacked_from[square] & CENTRE))


@feature(
    "chess", TURNS, PIECE_NAMES, ("on loose", "on guarded"), PIECE_NAMES[:KING],
    sets=COMMON,
)  # fmt: skip
def threats(board: ChessBoard, side: int, terms: Terms) -> None:
    """Attacked enemy pieces, by the turn, the cheapest attacker, the defence and the victim."""
    enemy = 1 - side
    outnumbered = board.double_attacks(side) & ~board.double_attacks(enemy)
    guarded = board.attacks(enemy, PAWN) | board.all_attacks(enemy) & ~outnumbered
    victims = board.all_pieces(enemy) & ~board.by_kind[KING]
    turn = 60 * (board.side == side)
    for square in squares(victims & board.all_attacks(side)):
        attackers = 0
        for kind in range(KING + 1):
            attackers |= contains(board.attacks(side, kind), square) << kind
        column = 5 * contains(guarded, square) + board.kind_at(square)
        terms.add(turn + 10 * first(attackers) + column)


_PRESSURES = (
    "pawn push",
    "knight on queen",
    "bishop on queen",
    "rook on queen",
    "restricted",
    "space",
)


@feature("chess", _PRESSURES, sets=COMMON)
def pressure(board: ChessBoard, side: int, terms: Terms) -> None:
    """Threats that are one safe move away, contested squares, and room behind the pawns."""
    enemy, empty, pawns = 1 - side, ~board.occupied(), board.pieces(side, PAWN)
    own, theirs = board.all_attacks(side), board.all_attacks(enemy)
    pushes = forward(side, pawns) & empty
    pushes |= forward(side, pushes & relative_rank_mask(side, 2)) & empty
    pushes &= ~board.attacks(enemy, PAWN) & (own | ~theirs)
    terms.add(0, count(pawn_attacks(side, pushes) & officers(board, enemy)))
    firmly_held = board.attacks(enemy, PAWN) | board.double_attacks(enemy) & ~board.double_attacks(
        side
    )
    safe = ~board.all_pieces(side) & ~firmly_held
    backed = safe & board.double_attacks(side)
    for queen in squares(board.pieces(enemy, QUEEN)):
        terms.add(1, count(knight_attacks(queen) & board.attacks(side, KNIGHT) & safe))
        terms.add(2, count(bishop_attacks(queen, ~empty) & board.attacks(side, BISHOP) & backed))
        terms.add(3, count(rook_attacks(queen, ~empty) & board.attacks(side, ROOK) & backed))
    terms.add(4, count(own & theirs & ~firmly_held))
    terms.add(5, count(fill_forward(enemy, pawns) & ~theirs & ~pawns))
