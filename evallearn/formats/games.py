"""Games to and from PGN and PDN, with their scores."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.datasets import NO_SCORE, GameRecord
from evallearn.errors import InputError
from evallearn.formats.movetext import GameText
from evallearn.formats.notation import require_notation
from evallearn.formats.text import one_line, output_stream
from evallearn.formats.values import (
    PAWN,
    RESULT_TEXTS,
    game_result,
    mate_score,
    read_number,
    read_score,
    write_pawns,
)
from evallearn.formats.views import FIRST, MOVER, is_turned
from evallearn.games import Game, get_game
from evallearn.games.hooks import MoveError
from evallearn.storage import PathLike

_WIDTH = 79
_ROSTER = {
    "Event": "?",
    "Site": "?",
    "Date": "????.??.??",
    "Round": "?",
    "White": "?",
    "Black": "?",
}
_EXPECTED = "ExpectedResult"  # a tag of ours, for a label that is no win, draw or loss
# Tags that the writer derives from the game, so that a record need not keep them.
_DERIVED = {"white", "black", "result", "fen", "setup", "gametype", "termination", "expectedresult"}
_TERMINATIONS = {"rules": "normal", "adjudicated": "adjudication", "time": "time forfeit"}
_ENDINGS = {termination: ending for ending, termination in _TERMINATIONS.items()}

# The first judges the position after the move; the second is the search that chose the move.
_EVAL = re.compile(r"\[%eval\s+(#[-+]?[0-9]{1,4}|[-+]?[0-9]{0,6}\.?[0-9]{1,9})")
_SEARCH = re.compile(
    r"\s*(?:\(\S+\)\s*)?(?:(?P<pawns>[-+]?[0-9]{1,6}[.,][0-9]+)|(?P<sign>[-+]?)M(?P<plies>[0-9]{1,4}))"
    r"/[0-9]"
)
_EXPLORED = "[%explored]"
_UNCHOSEN = re.compile(r"\[%explored\]|^\s*book\s*(?:$|,)")


class RecordError(InputError):
    """One record of a file cannot be used."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def read_game(
    game: Game, text: GameText, view: str | None = None, score_view: str | None = None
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
    except MoveError as error:
        move = f"{text.moves[error.ply][:40]!r} at ply {error.ply + 1}"
        raise RecordError(text.move_lines[error.ply], f"{move} {error}") from None
    except InputError as error:
        raise RecordError(text.line, str(error)) from None
    if result is not None and is_turned(view or FIRST, start.side):
        result = 1 - result
    explored = [bool(_UNCHOSEN.search(text.comments.get(n + 1, ""))) for n in range(len(moves))]
    termination = text.tag("Termination")
    ending = _ENDINGS.get(termination.lower(), termination)
    scores = _scores(text, start.side, score_view)
    return GameRecord(str(start), moves, result, scores, explored, ending, _kept_tags(game, text))


def _result(text: GameText) -> float | None:
    tagged, ended = game_result(text.tag("Result")), game_result(text.terminator)
    if tagged is not None and ended is not None and tagged != ended:
        raise InputError(f"its result is {text.tag('Result')}, yet it ends in {text.terminator}")
    expected = read_number(text.tag(_EXPECTED))
    if expected is not None and not 0 <= expected <= 1:
        raise InputError(f"its {_EXPECTED} is outside 0 to 1")
    return next((each for each in (tagged, ended, expected) if each is not None), None)


def _scores(text: GameText, first_side: int, view: str | None) -> list[int]:
    scores = [NO_SCORE] * (len(text.moves) + 1)
    for ply, comment in text.comments.items():
        side = (first_side + ply) % 2
        if found := _EVAL.search(comment):
            turned = is_turned(view or FIRST, side)
            score = read_score(found[1], PAWN, viewer_moves=side == turned)
            scores[ply] = -score if turned else score
        elif ply and (found := _SEARCH.match(comment)):
            if found["pawns"]:
                score = read_score(found["pawns"], PAWN, viewer_moves=True)
            else:
                score = mate_score(int(found["plies"]), found["sign"] != "-")
            scores[ply - 1] = -score if is_turned(view or MOVER, 1 - side) else score
    return scores


def _kept_tags(game: Game, text: GameText) -> dict[str, Any]:
    players = [text.tag(side) or "?" for side in game.side_names]
    headers = {
        name: value
        for name, value in text.tags.items()
        if name.lower() not in _DERIVED and value.strip("?.")
    }
    tags: dict[str, Any] = {"players": players} if players != ["?", "?"] else {}
    return tags | ({"headers": headers} if headers else {})


def _tags(game: Game, record: GameRecord, start: str, result: str) -> dict[str, str]:
    tags = _ROSTER | dict(zip(game.side_names, record.tags.get("players", ()), strict=False))
    tags |= {"Result": result} | dict(require_notation(game).fixed_tags)
    if start != game.start:
        tags |= {"SetUp": "1", "FEN": start}
    if record.ending:
        tags["Termination"] = _TERMINATIONS.get(record.ending, record.ending)
    if record.result is not None and record.result not in RESULT_TEXTS:
        tags[_EXPECTED] = str(np.float32(record.result))
    return tags | dict(record.tags.get("headers", {}))


def _comment(record: GameRecord, ply: int, side: int) -> Iterator[str]:
    """What there is to say after `ply` moves, if anything."""
    notes = []
    if len(record.scores) and record.scores[ply] != NO_SCORE:
        notes.append(f"[%eval {write_pawns(int(record.scores[ply]), viewer_moves=side == 0)}]")
    if ply and len(record.explored) and record.explored[ply - 1]:
        notes.append(_EXPLORED)
    if notes:
        yield f"{{{' '.join(notes)}}}"


def game_text(game: Game, record: GameRecord) -> str:
    """One game, whose moves must be legal, as PGN or PDN with a blank line after it."""
    start = game.position(record.start)
    result = "*" if record.result is None else RESULT_TEXTS.get(record.result, "*")
    lines = []
    for name, value in _tags(game, record, str(start), result).items():
        escaped = one_line(str(value)).replace("\\", "\\\\").replace('"', '\\"')
        lines.append(f'[{name} "{escaped}"]')
    words = [*_comment(record, 0, start.side)]
    moves = [int(move) for move in record.moves]
    for ply, word in enumerate(require_notation(game).write_moves(start, moves), 1):
        words += [word, *_comment(record, ply, (start.side + ply) % 2)]
    lines += ["", ""]
    for word in [*words, result]:
        if len(lines[-1]) + len(word) >= _WIDTH:
            lines.append("")
        lines[-1] += f" {word}" if lines[-1] else word
    return "\n".join(lines) + "\n\n"


def write_games(game: Game | str, records: Iterable[GameRecord], path: PathLike) -> int:
    """Write chess as PGN or checkers as PDN, all or nothing, replacing any file of that name.

    A record's `tags["players"]` names the first and the second player.

    Returns:
        The number of games written.

    Raises:
        InputError: The game has no notation.
    """
    game, count = get_game(game), 0
    require_notation(game)
    with output_stream(Path(path)) as stream:
        for record in records:
            stream.write(game_text(game, record).encode())
            count += 1
    return count
