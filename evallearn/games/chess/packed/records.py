"""What the binary formats share: a board as its occupied squares and four bits for each piece."""

import numpy as np

from evallearn.games.board import MAX_GAME_PLIES, MoveList, Rules
from evallearn.games.chess.board import NO_SQUARE, ChessBoard, piece_attacks
from evallearn.games.chess.fen import PROBLEMS, empty_board, finish_setup
from evallearn.games.chess.fen_writer import LONGEST_FEN, write_fen_line
from evallearn.games.chess.geometry import (
    BACK_RANKS,
    KING,
    PAWN,
    forward,
    king_attacks,
    pawn_attacks,
    relative_rank,
)
from evallearn.games.chess.moves import move_origin, move_promotion, move_target
from evallearn.games.chess.rules import play
from evallearn.games.game import Game
from evallearn.games.packed import LabelledBoards, Unpacked
from evallearn.native import Float32, Int16, Kernel, Pointer, Struct, UInt8, UInt32
from evallearn.native.bits import bit, contains, shift_left, shift_right
from evallearn.native.primitives import clear_bytes

RECORD = 32  # bytes of a board with its labels
PIECES_AT = 8  # after the occupied squares
MAX_PIECES = 32
NO_SCORE = -(1 << 15)

_OWN_DAMAGE = (
    "the board has more than 32 pieces",
    "a piece has a code that no piece has",
    "the result is no win, draw or loss",
    "the kings are not where the record says",
    "the en passant square is impossible",
    "a move is illegal",
    f"a game may have at most {MAX_GAME_PLIES:,} plies",
    "a game runs past the end of its block",
    "its castling rights are Chess960's, which is another variant",
)
(
    TOO_MANY_PIECES, BAD_PIECE, BAD_RESULT, BAD_KINGS, BAD_EN_PASSANT, ILLEGAL_MOVE, TOO_LONG,
    OVERRUN, CHESS960,
) = range(len(PROBLEMS), len(PROBLEMS) + len(_OWN_DAMAGE))  # fmt: skip
_DAMAGE = (*PROBLEMS, *_OWN_DAMAGE)
_BOARD_BYTES = ChessBoard.fields["attacked_by_kind"].offset  # without its scratch fields
_PLIES_PER_BYTE = 2  # more than any format holds


def signed_16(value: int) -> int:
    return ((value & 0xFFFF) ^ 0x8000) - 0x8000


def reach(board: ChessBoard, origin: int) -> int:
    """Where the mover's piece on `origin` could go, castling and its king's safety aside."""
    side, kind = board.side, board.kind_at(origin)
    if kind == KING:
        return king_attacks(origin) & ~board.all_pieces(side)
    if kind != PAWN:
        return piece_attacks(kind, origin, board.occupied()) & ~board.all_pieces(side)
    passing = 0 if board.en_passant == NO_SQUARE else bit(board.en_passant)
    steps = forward(side, bit(origin)) & ~board.occupied()
    if relative_rank(side, origin) == 1:
        steps |= forward(side, steps) & ~board.occupied()
    return steps | pawn_attacks(side, bit(origin)) & (board.all_pieces(1 - side) | passing)


def _is_plain_move(board: ChessBoard, code: int) -> bool:
    """Whether only its king's safety is left to check. This spares listing every move."""
    origin, target = move_origin(code), move_target(code)
    if move_promotion(code) or not contains(board.all_pieces(board.side), origin):
        return False
    if board.kind_at(origin) == PAWN and contains(BACK_RANKS, target):
        return False
    return contains(reach(board, origin), target) == 1


class Unpacker(Struct):
    """Bytes, the board that is being read from them, and the games read so far."""

    rules: Rules
    board: ChessBoard
    legal: MoveList
    data: Pointer[UInt8]
    size: int
    at: int  # the first byte of the record in hand
    text: Pointer[UInt8]
    text_end: int
    offsets: Pointer[int]
    moves: Pointer[UInt32]
    scores: Pointer[Int16]
    results: Pointer[Float32]
    games: int
    plies: int
    skipped: Pointer[int]
    skips: int

    def little_16(self, at: int) -> int:
        return self.data[at] | self.data[at + 1] << 8

    def little_64(self, at: int) -> int:
        low = self.little_16(at) | self.little_16(at + 2) << 16
        return low | shift_left(self.little_16(at + 4) | self.little_16(at + 6) << 16, 32)

    def piece_code(self, index: int) -> int:
        """The four bits of the record's piece on its `index`th occupied square."""
        return self.data[self.at + PIECES_AT + (index >> 1)] >> 4 * (index & 1) & 15

    def clear_board(self) -> None:
        clear_bytes(self.board, _BOARD_BYTES)
        empty_board(self.board)
        self.board.fullmove_number = 1

    def begin_game(self, half_points: int) -> int:
        """Start a game from the board, with White's result. Returns 0, or what is wrong."""
        if not 0 <= half_points <= 2:
            return BAD_RESULT
        problem = finish_setup(self.board)
        if problem:
            return problem
        self.text_end = write_fen_line(self.board, self.text, self.text_end)
        self.results[self.games] = 0.5 * half_points
        return 0

    def set_score(self, score: int) -> None:
        """White's score for the position on the board."""
        self.scores[self.games + self.plies] = score

    def play_move(self, code: int) -> int:
        """Returns 0, or what is wrong."""
        if self.plies - self.offsets[self.games] >= MAX_GAME_PLIES:
            return TOO_LONG
        board = self.board
        if not _is_plain_move(board, code):
            self.rules.generate(board, self.legal)
            if self.legal.find(code) < 0:
                return ILLEGAL_MOVE
        play(board, code)
        if board.attackers(board.side, board.king(1 - board.side), board.occupied()):
            return ILLEGAL_MOVE
        self.moves[self.plies] = code
        self.plies += 1
        return 0

    def end_game(self) -> None:
        self.games += 1
        self.offsets[self.games] = self.plies

    def skip_chess960(self) -> None:
        self.skipped[self.skips] = self.at
        self.skips += 1


def place(board: ChessBoard, side: int, kind: int, square: int) -> None:
    """Like `put_piece`, but without the keys, which neither FEN nor the rules need."""
    board.by_kind[kind] |= bit(square)
    board.by_side[side] |= bit(square)
    board.kind_on[square] = kind


def unpack(game: Game, reader: Kernel[int], data: bytes, at: int = 0) -> Unpacked:
    """Run a format's kernel, which reads records from `at` on and returns 0 or what is wrong."""
    games = len(data) // RECORD + 1
    plies = _PLIES_PER_BYTE * len(data)
    text, skipped = np.empty(games * LONGEST_FEN, np.uint8), np.empty(games, np.int64)
    offsets, results = np.zeros(games + 1, np.int64), np.empty(games, np.float32)
    moves, scores = np.empty(plies, np.uint32), np.empty(games + plies, np.int16)
    state = Unpacker(
        rules=game.rules, board=ChessBoard(), legal=MoveList(),
        data=np.frombuffer(data, np.uint8), size=len(data), at=at, text=text, offsets=offsets,
        moves=moves, scores=scores, results=results, skipped=skipped,
    )  # fmt: skip
    damage = _DAMAGE[reader(state)]
    games, plies = state.games, offsets[state.games]
    return Unpacked(
        used=state.at,
        damage=damage,
        other_variants=[(offset, "Chess960") for offset in skipped[: state.skips].tolist()],
        starts=str(text[: state.text_end].data, "ascii").split("\n")[:games],
        offsets=offsets[: games + 1].copy(),
        moves=moves[:plies].copy(),
        scores=scores[: games + plies].copy(),
        results=results[:games].copy(),
    )


class Packer(Struct):
    """Labelled boards, and the zeroed bytes that they are written to."""

    boards: Pointer[ChessBoard]
    moves: Pointer[UInt32]
    follows: Pointer[UInt8]
    scores: Pointer[Int16]
    results: Pointer[UInt8]
    total: int
    data: Pointer[UInt8]
    at: int

    def put(self, value: int, size: int) -> None:
        """A little-endian number of so many bytes."""
        for index in range(size):
            self.data[self.at + index] = shift_right(value, 8 * index) & 255
        self.at += size

    def put_piece_code(self, index: int, code: int) -> None:
        """Into the 16 bytes from `at` on."""
        self.data[self.at + (index >> 1)] |= code << 4 * (index & 1)


def pack(writer: Kernel[int], positions: LabelledBoards) -> tuple[bytes, int]:
    """Run a format's kernel, which returns how many positions it wrote."""
    total = len(positions.boards)
    data = np.zeros(2 * RECORD * total, np.uint8)
    state = Packer(**vars(positions), total=total, data=data)
    written = writer(state)
    return data[: state.at].tobytes(), written
