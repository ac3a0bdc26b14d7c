"""The notation of chess: FEN, and standard algebraic moves through python-chess."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from evallearn.games.chess.chess960 import find_chess960
from evallearn.games.chess.moves import encode_move, move_origin, move_promotion, move_target
from evallearn.games.hooks import MoveError, Notation
from evallearn.games.position import Position

if TYPE_CHECKING:
    import chess

_RESPELLED = str.maketrans("♔♕♖♗♘♚♛♜♝♞×:–", "KQRBNKQRBNxx-", "()")


def code_of(move: "chess.Move") -> int:
    return encode_move(move.from_square, move.to_square, (move.promotion or 1) - 1)


class Pgn(Notation):
    name = "pgn"
    move_pattern = (
        r"[NBRQK♔-♞]?[a-h]?[1-8]?[-x×:]?[a-h][1-8](?:=?[NBRQ]|=?[nbrq]\b|\([NBRQ]\))?"
        r"|[O0o][-–][O0o](?:[-–][O0o])?|(?<![-+])--(?![-+])"
    )
    position_pattern = (
        r"[0-9A-Za-z]*+/[0-9A-Za-z/]++ ++[a-zA-Z] ++[-A-Za-z]++ ++(?:-|[a-z][0-9])"
        r"(?: ++[0-9]++ ++[0-9]++(?![-./]))?"
    )
    telltale = r"[0-9]\.\s*[NBRQK]?x?[a-h][1-8]|(?:[1-8pnbrqkPNBRQK]{1,8}/){7}"
    variants = ("chess", "normal", "classical")
    packed_formats: ClassVar[dict[str, str]] = {
        "binpack": "evallearn.games.chess.packed.binpack:Binpack",
        "bulletformat": "evallearn.games.chess.packed.bulletformat:BulletFormat",
        "marlinformat": "evallearn.games.chess.packed.marlinformat:MarlinFormat",
        "viriformat": "evallearn.games.chess.packed.viriformat:ViriFormat",
    }
    board_notes = (
        "White is the first player.",
        "Squares are numbered 8 * rank + file: a1 = 0, b1 = 1, h1 = 7, a2 = 8, h8 = 63.",
        "So a table's first row is rank 1, which is upside down from a diagram.",
        "Tables are from White's view. For a black piece, flip the rank: use square ^ 56.",
        "phase = min(24, knights + bishops + 2 * rooks + 4 * queens), counting both sides.",
    )

    def variant_positions(self, texts: Sequence[str]) -> dict[int, str]:
        return dict.fromkeys(find_chess960(texts), "Chess960")

    def number_after_comment(self, start: Position, ply: int) -> str:
        moves, side = divmod(start.side + ply, 2)
        return f"{start.board.fullmove_number + moves}... " if ply and side else ""

    def read_moves(self, start: Position, words: Sequence[str]) -> list[int]:
        import chess

        board, codes = chess.Board(str(start)), []
        for ply, word in enumerate(words):
            san = word.upper() if word[0] == "o" else word
            try:
                move = board.parse_san(san.translate(_RESPELLED))
            except chess.AmbiguousMoveError:
                raise MoveError(ply, f"is ambiguous in {board.fen()}") from None
            except chess.InvalidMoveError:
                raise MoveError(ply, "is not a move") from None
            except ValueError:
                raise MoveError(ply, f"is illegal in {board.fen()}") from None
            if not move:
                raise MoveError(ply, "is a null move, which the rules do not have")
            codes.append(code_of(move))
            board.push(move)
        return codes

    def move_text(self, position: Position, move: int) -> str:
        return self.write_moves(position, [move])[0].split()[-1]

    def write_moves(self, start: Position, moves: Sequence[int]) -> list[str]:
        import chess

        board, words = chess.Board(str(start)), list[str]()
        for code in moves:
            number = f"{board.fullmove_number}. " if board.turn else ""
            number = number or ("" if words else f"{board.fullmove_number}... ")
            promotion = move_promotion(code) + 1 if move_promotion(code) else None
            move = chess.Move(move_origin(code), move_target(code), promotion)
            words.append(number + board.san_and_push(move))
        return words
