"""Reading a game of PGN or PDN: its moves, result, scores and ending."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from evallearn.datasets import GameRecord
from evallearn.errors import InputError
from evallearn.formats.comments import ScoreReader
from evallearn.formats.endings import read_ending
from evallearn.formats.movetext import GameText
from evallearn.formats.notation import require_notation
from evallearn.formats.values import game_result, read_number
from evallearn.formats.views import FIRST, is_turned
from evallearn.games import Game, Position
from evallearn.games.hooks import PASS, MoveError

EXPECTED_TAG = "ExpectedResult"  # a tag of ours, for a label that is no win, draw or loss
EXPLORED = "[%explored]"

# Tags that the writer derives from the game, so that a record need not keep them.
_DERIVED = {"white", "black", "result", "fen", "setup", "gametype", "termination", "expectedresult"}
_COUNTS = re.compile(r"([0-9]{1,4}) ?[-–] ?([0-9]{1,4})")
_UNCHOSEN = re.compile(r"\[%explored\]|^\s*book\s*(?:$|,)")


class RecordError(InputError):
    """One record of a file cannot be used."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def read_game(
    game: Game, text: GameText, view: str | None = None, scorer: ScoreReader | None = None
) -> GameRecord:
    """The game that `text` describes, with every move checked; or `RecordError`."""
    notation = require_notation(game)
    if variant := notation.other_variant(text.tag):
        raise RecordError(text.line, f"it is of another variant, {variant[:40]!r}")
    if text.problem:
        raise RecordError(*text.problem)
    try:
        start = game.position(text.tag("FEN") or None)
        moves = notation.read_moves(start, text.moves)
        result = _result(text)
        if result is not None and is_turned(view or FIRST, start.side):
            result = 1 - result
        if notation.takes_result_from_rules:
            result = _result_by_rules(result, start.play_all(moves))
    except MoveError as error:
        move = f"{text.moves[error.ply][:40]!r} at ply {error.ply + 1}"
        raise RecordError(text.move_lines[error.ply], f"{move} {error}") from None
    except InputError as error:
        raise RecordError(text.line, str(error)) from None
    if len(moves) > len(text.moves):
        text = _with_passes(text, start.line_text(moves))
    explored = [bool(_UNCHOSEN.search(text.comments.get(n + 1, ""))) for n in range(len(moves))]
    remarks = text.tag("TerminationDetails"), text.comments.get(len(moves), ""), text.last_words
    ending = read_ending(text.tag("Termination"), remarks, [*map(text.tag, game.side_names)])
    scores = (scorer or ScoreReader()).scores(text, start.side)
    return GameRecord(str(start), moves, result, scores, explored, ending, _kept_tags(game, text))


def _with_passes(text: GameText, played: list[str]) -> GameText:
    """The game with its unwritten passes, and each comment still after its own move."""
    plies = [0]  # for each number of written moves
    for ply, move in enumerate(played, 1):
        if move != PASS or text.moves[len(plies) - 1].lower() == PASS:
            plies.append(ply)
    return replace(text, moves=played, comments={plies[n]: x for n, x in text.comments.items()})


def _stated_result(text: str) -> float | None:
    """From 1-0 and the like, or from each side's count, such as 20-44."""
    if counts := _COUNTS.fullmatch(text):
        first, second = map(int, counts.groups())
        return 0.5 + (first > second) / 2 - (first < second) / 2 if first or second else None
    return game_result(text)


def _result_by_rules(stated: float | None, last: Position) -> float | None:
    utility = last.utility()
    if utility is None:
        return stated
    if stated in (0, 0.5, 1) and np.sign(stated - 0.5) != np.sign(utility):
        raise InputError(f"its result contradicts its last position, {last}")
    return 0.5 + 0.5 * utility / last.game.max_utility


def _result(text: GameText) -> float | None:
    tagged, ended = _stated_result(text.tag("Result")), _stated_result(text.terminator)
    if tagged is not None and ended is not None and tagged != ended:
        raise InputError(f"its result is {text.tag('Result')}, yet it ends in {text.terminator}")
    expected = read_number(text.tag(EXPECTED_TAG))
    if expected is not None and not 0 <= expected <= 1:
        raise InputError(f"its {EXPECTED_TAG} is outside 0 to 1")
    return next((each for each in (tagged, ended, expected) if each is not None), None)


def _kept_tags(game: Game, text: GameText) -> dict[str, Any]:
    players = [text.tag(side) or "?" for side in game.side_names]
    headers = {
        name: value
        for name, value in text.tags.items()
        if name.lower() not in _DERIVED and value.strip("?.")
    }
    tags: dict[str, Any] = {"players": players} if players != ["?", "?"] else {}
    return tags | ({"headers": headers} if headers else {})
