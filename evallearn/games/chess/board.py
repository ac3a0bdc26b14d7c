"""The chess position, and the questions that rules and features ask of it."""

from evallearn.games.board import KEY_PART_BITS, Board
from evallearn.games.chess.geometry import (
    BISHOP,
    KING,
    KNIGHT,
    NO_PIECE,
    PAWN,
    QUEEN,
    ROOK,
    between,
    bishop_attacks,
    east,
    fill_forward,
    forward,
    king_attacks,
    knight_attacks,
    pawn_attacks,
    queen_attacks,
    relative_rank_mask,
    relative_square,
    rook_attacks,
    west,
)
from evallearn.native import Array, Int8, Table, inline, sized
from evallearn.native.bits import bit, contains, first, several, signed, squares
from evallearn.native.random import combine

FULL_PHASE = 24
NO_SQUARE = 64

_PIECE_KEYS = Table("chess.piece_keys", [combine(1, index) for index in range(2 * 6 * 64)])


def _key_parts(side: int, kind: int) -> int:
    """The parts are White's officers, Black's, all minor pieces and all major; each has kings."""
    belongs = (
        kind != PAWN and side == 0,
        kind != PAWN and side == 1,
        kind in (KNIGHT, BISHOP, KING),
        kind in (ROOK, QUEEN, KING),
    )
    return signed(sum(0xFFFF << KEY_PART_BITS * part for part, yes in enumerate(belongs) if yes))


_KEY_PARTS = Table("chess.key_parts", [_key_parts(*divmod(piece, 6)) for piece in range(12)])


class ChessBoard(Board):
    by_kind: Array[int] = sized(6)
    by_side: Array[int] = sized(2)
    kind_on: Array[Int8] = sized(64)
    castling: int  # the squares of the rooks that may still castle
    en_passant: int  # where a pawn can legally capture in passing, or NO_SQUARE
    checkers: int
    halfmove_clock: int
    fullmove_number: int
    pawn_king_key: int
    # Scratch: filled by `prepare` for one evaluation, and not copied by `play`.
    attacked_by_kind: Array[int] = sized(12)
    attacked_by_side: Array[int] = sized(2)
    attacked_twice_by_side: Array[int] = sized(2)
    attacked_from: Array[int] = sized(64)

    def pieces(self, side: int, kind: int) -> int:
        """The squares of one side's pieces of one kind."""
        return self.by_kind[kind] & self.by_side[side]

    def all_pieces(self, side: int) -> int:
        return self.by_side[side]

    def occupied(self) -> int:
        return self.by_side[0] | self.by_side[1]

    def king(self, side: int) -> int:
        """The king's square."""
        return first(self.pieces(side, KING))

    def kind_at(self, square: int) -> int:
        """The kind of the piece on a square; 6 if it is empty."""
        return self.kind_on[square]

    def in_check(self, side: int) -> bool:
        return self.side == side and self.checkers != 0

    def castling_rooks(self, side: int) -> int:
        """The squares of the rooks with which `side` still has the right to castle."""
        return self.castling & relative_rank_mask(side, 0)

    def attacks(self, side: int, kind: int) -> int:
        """The squares that one side's pieces of one kind attack."""
        return self.attacked_by_kind[6 * side + kind]

    def all_attacks(self, side: int) -> int:
        return self.attacked_by_side[side]

    def double_attacks(self, side: int) -> int:
        """The squares that `side` attacks at least twice."""
        return self.attacked_twice_by_side[side]

    def attacks_from(self, square: int) -> int:
        """The squares that the knight, bishop, rook or queen on `square` attacks."""
        return self.attacked_from[square] if KNIGHT <= self.kind_on[square] <= QUEEN else 0

    def passed_pawns(self, side: int) -> int:
        """The pawns with no pawn ahead on their file, and no enemy pawn ahead on the next."""
        enemy = self.pieces(1 - side, PAWN)
        guards = self.by_kind[PAWN] | east(enemy) | west(enemy)
        return self.pieces(side, PAWN) & ~fill_forward(1 - side, forward(1 - side, guards))

    def diagonal_sliders(self) -> int:
        return self.by_kind[BISHOP] | self.by_kind[QUEEN]

    def straight_sliders(self) -> int:
        return self.by_kind[ROOK] | self.by_kind[QUEEN]

    def attackers(self, side: int, square: int, occupied: int) -> int:
        """The pieces of `side` that attack `square`, were only `occupied` in the way."""
        return self.by_side[side] & (
            pawn_attacks(1 - side, bit(square)) & self.by_kind[PAWN]
            | knight_attacks(square) & self.by_kind[KNIGHT]
            | bishop_attacks(square, occupied) & self.diagonal_sliders()
            | rook_attacks(square, occupied) & self.straight_sliders()
            | king_attacks(square) & self.by_kind[KING]
        )

    @inline
    def attacked(self, side: int, occupied: int) -> int:
        """The squares that `side` attacks, were only `occupied` in the way."""
        found = pawn_attacks(side, self.pieces(side, PAWN)) | king_attacks(self.king(side))
        for square in squares(self.pieces(side, KNIGHT)):
            found |= knight_attacks(square)
        for square in squares(self.by_side[side] & self.diagonal_sliders()):
            found |= bishop_attacks(square, occupied)
        for square in squares(self.by_side[side] & self.straight_sliders()):
            found |= rook_attacks(square, occupied)
        return found

    @inline
    def pinned(self, side: int) -> int:
        """The pieces of `side` that alone shield its king from a slider."""
        king, enemies = self.king(side), self.by_side[1 - side]
        snipers = enemies & (
            bishop_attacks(king, enemies) & self.diagonal_sliders()
            | rook_attacks(king, enemies) & self.straight_sliders()
        )
        pinned = 0
        for sniper in squares(snipers):
            shields = between(king, sniper) & self.by_side[side]
            pinned |= 0 if several(shields) else shields
        return pinned


def square_state(board: ChessBoard, side: int, square: int) -> int:
    """A square as `side` sees it: 0 if empty, or its own kinds from 1, or the enemy's from 7."""
    square = relative_square(side, square)
    if board.kind_at(square) == NO_PIECE:
        return 0
    return 1 + board.kind_at(square) + 6 * contains(board.all_pieces(1 - side), square)


def piece_key(side: int, kind: int, square: int) -> int:
    return _PIECE_KEYS[(6 * side + kind) * 64 + square]


def _toggle(board: ChessBoard, side: int, kind: int, square: int) -> None:
    board.by_kind[kind] ^= bit(square)
    board.by_side[side] ^= bit(square)
    key = piece_key(side, kind, square)
    board.key ^= key
    board.structure_key ^= key if kind == PAWN else 0
    board.part_keys ^= key & _KEY_PARTS[6 * side + kind]
    board.pawn_king_key ^= key if kind == PAWN or kind == KING else 0  # noqa: SIM109


def put_piece(board: ChessBoard, side: int, kind: int, square: int) -> None:
    _toggle(board, side, kind, square)
    board.kind_on[square] = kind


def remove_piece(board: ChessBoard, side: int, kind: int, square: int) -> None:
    _toggle(board, side, kind, square)
    board.kind_on[square] = NO_PIECE


def piece_attacks(kind: int, square: int, occupied: int) -> int:
    """The attacks of a knight, bishop, rook or queen."""
    if kind == KNIGHT:
        return knight_attacks(square)
    if kind == BISHOP:
        return bishop_attacks(square, occupied)
    if kind == ROOK:
        return rook_attacks(square, occupied)
    return queen_attacks(square, occupied)


@inline
def _map_kind(board: ChessBoard, side: int, kind: int, once: int, twice: int) -> tuple[int, int]:
    attacked = 0
    occupied = board.occupied()
    for square in squares(board.pieces(side, kind)):
        attacks = piece_attacks(kind, square, occupied)
        board.attacked_from[square] = attacks
        attacked |= attacks
        twice |= once & attacks
        once |= attacks
    board.attacked_by_kind[6 * side + kind] = attacked
    return once, twice


def _map_side(board: ChessBoard, side: int) -> None:
    ahead = forward(side, board.pieces(side, PAWN))
    by_pawns, by_king = east(ahead) | west(ahead), king_attacks(board.king(side))
    board.attacked_by_kind[6 * side + PAWN] = by_pawns
    board.attacked_by_kind[6 * side + KING] = by_king
    once, twice = by_pawns | by_king, east(ahead) & west(ahead) | by_pawns & by_king
    once, twice = _map_kind(board, side, KNIGHT, once, twice)
    once, twice = _map_kind(board, side, BISHOP, once, twice)
    once, twice = _map_kind(board, side, ROOK, once, twice)
    once, twice = _map_kind(board, side, QUEEN, once, twice)
    board.attacked_by_side[side] = once
    board.attacked_twice_by_side[side] = twice


def map_attacks(board: ChessBoard) -> None:
    """Fill the scratch fields."""
    _map_side(board, 0)
    _map_side(board, 1)
