"""Results and scores as people write them."""

import re

from evallearn.datasets import NO_SCORE
from evallearn.errors import InputError
from evallearn.search.scores import DECISIVE, MATE, plies_to_mate

RESULT_TEXTS = {1.0: "1-0", 0.5: "1/2-1/2", 0.0: "0-1"}
GAME_RESULTS = {text: result for result, text in RESULT_TEXTS.items()}
GAME_RESULTS |= {"½-½": 0.5, "1/2": 0.5, "0.5-0.5": 0.5, "2-0": 1.0, "1-1": 0.5, "0-2": 0.0}
PAWN = 100  # points
STOCKFISH_NONE = 32_002  # its score for a position that has none
EPD_MATE = 32_767  # less the plies to mate; ChessBase counts so too
UNKNOWN = ("", "*", "?", "-", "na", "n/a", "nan", "null", "none")

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_MATE = re.compile(r"([-+]?)[#M]([-+]?)([0-9]{1,4})")


def game_result(text: str) -> float | None:
    """The first player's result, from text such as 1-0; None for any other text."""
    return GAME_RESULTS.get(text.replace("–", "-").replace(" ", ""))


def read_number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def mate_score(plies: int, is_winning: bool) -> int:
    return max(MATE - plies, DECISIVE) * (1 if is_winning else -1)


def from_centipawns(number: int) -> int:
    """Another program's score as ours, which may be a mate or NO_SCORE."""
    if abs(number) == STOCKFISH_NONE or number == NO_SCORE:
        return NO_SCORE
    return mate_score(max(EPD_MATE - abs(number), 0), number > 0) if abs(number) > MATE else number


def epd_score(score: int) -> int:
    """The `ce` that `from_centipawns` turns back into this score."""
    mate = EPD_MATE - (MATE - abs(score))
    return score if mate <= STOCKFISH_NONE else mate * (1 if score > 0 else -1)


def negated_if(is_negated: bool, score: int) -> int:
    return -score if is_negated and score != NO_SCORE else score


def read_score(text: str, unit: int, viewer_moves: bool) -> int:
    """A number of `unit`s, or a mate in so many moves such as #-3, as points or NO_SCORE."""
    if (number := read_number(text)) is not None:
        return from_centipawns(round(number * unit))
    if not (mate := _MATE.fullmatch(text)):
        raise InputError(f"{text[:40]!r} is not a score")
    moves, is_winning = int(mate[3]), "-" not in mate[1] + mate[2]
    if moves == 0 and not mate[1] + mate[2]:
        is_winning = not viewer_moves  # the side to move has been mated
    return mate_score(max(2 * moves - (is_winning == viewer_moves), 0), is_winning)


def write_pawns(score: int, viewer_moves: bool) -> str:
    """Text that `read_score` turns back into exactly this score."""
    if plies := plies_to_mate(score):
        text = f"#{(abs(plies) + 1) // 2 * (1 if plies > 0 else -1)}"
        if read_score(text, PAWN, viewer_moves) == score:
            return text
    return f"{score / PAWN:.2f}"
