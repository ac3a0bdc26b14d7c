"""Games as PGN and PDN, with their scores."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from evallearn.datasets import NO_SCORE, GameRecord
from evallearn.display import one_line
from evallearn.formats.endings import TERMINATIONS
from evallearn.formats.games import EXPECTED_TAG, EXPLORED
from evallearn.formats.notation import require_notation
from evallearn.formats.text import output_stream
from evallearn.formats.values import PAWN, RESULT_TEXTS, write_pawns
from evallearn.games import Game, get_game
from evallearn.search.limit import Limit
from evallearn.search.scores import plies_to_mate
from evallearn.storage import PathLike

SEARCHES = "searches"  # a tag: for each move, its search's depth and microseconds, or None

_WIDTH = 79
_ROSTER = {
    "Event": "?",
    "Site": "?",
    "Date": "????.??.??",
    "Round": "?",
    "White": "?",
    "Black": "?",
}


def _tags(game: Game, record: GameRecord, start: str, result: str) -> dict[str, str]:
    tags = _ROSTER | dict(zip(game.side_names, record.tags.get("players", ()), strict=False))
    tags |= {"Result": result} | dict(require_notation(game).fixed_tags)
    if start != game.start:
        tags |= {"SetUp": "1", "FEN": start}
    if record.ending:
        tags["Termination"] = TERMINATIONS.get(record.ending, record.ending)
    if record.result is not None and record.result not in RESULT_TEXTS:
        tags[EXPECTED_TAG] = str(np.float32(record.result))
    return tags | dict(record.tags.get("headers", {}))


def time_control(limit: Limit) -> str:
    """The value of a TimeControl tag, in seconds: 40/10+0.1, 0.5/move, or - for none."""

    def plain(seconds: float) -> str:
        return f"{seconds:f}".rstrip("0").rstrip(".")

    if limit.clock is None:
        return "-" if limit.movetime is None else f"{plain(limit.movetime / 1000)}/move"
    period = f"{limit.moves_to_go}/" if limit.moves_to_go else ""
    return period + plain(limit.clock) + (f"+{plain(limit.increment)}" if limit.increment else "")


def _position_notes(record: GameRecord, ply: int, side: int) -> Iterator[str]:
    """The first player's score for the position after `ply` moves."""
    if len(record.scores) and record.scores[ply] != NO_SCORE:
        yield f"[%eval {write_pawns(int(record.scores[ply]), viewer_moves=side == 0)}]"
    if ply and len(record.explored) and record.explored[ply - 1]:
        yield EXPLORED


def _search_notes(record: GameRecord, ply: int, mover: int) -> Iterator[str]:
    """The search that chose a move, as match runners write it: +0.31/12 0.052s."""
    search = record.tags[SEARCHES][ply]
    if search is None:
        if record.explored[ply]:
            yield "book"
        return
    depth, microseconds = search
    if record.scores[ply] != NO_SCORE:
        score = int(record.scores[ply]) * (1 - 2 * mover)
        plies = plies_to_mate(score)
        text = f"{score / PAWN:+.2f}" if plies is None else f"{'+-'[score < 0]}M{abs(plies)}"
        yield f"{text}/{depth}"
    yield f"{microseconds / 1e6:.3f}s"
    if record.explored[ply]:
        yield EXPLORED


def _comment(record: GameRecord, ply: int, side: int) -> Iterator[str]:
    """What there is to say after `ply` moves, if anything."""
    if SEARCHES in record.tags:
        notes = list(_search_notes(record, ply - 1, 1 - side)) if ply else []
    else:
        notes = list(_position_notes(record, ply, side))
    if notes:
        yield f"{{{' '.join(notes)}}}"


def game_text(game: Game, record: GameRecord, notes: Mapping[int, list[str]] | None = None) -> str:
    """One game, whose moves must be legal, as PGN or PDN with a blank line after it.

    `notes` has the words to add after some moves, by their index.
    """
    start, notation = game.position(record.start), require_notation(game)
    result = "*" if record.result is None else RESULT_TEXTS.get(record.result, "*")
    lines = []
    for name, value in _tags(game, record, str(start), result).items():
        escaped = one_line(str(value)).replace("\\", "\\\\").replace('"', '\\"')
        lines.append(f'[{name} "{escaped}"]')
    words = [*_comment(record, 0, start.side)]
    moves = [int(move) for move in record.moves]
    for ply, word in enumerate(notation.write_moves(start, moves)):
        follows_comment = bool(words) and words[-1].endswith(("}", ")"))
        number = notation.number_after_comment(start, ply) if follows_comment else ""
        words += [number + word, *(notes or {}).get(ply, ())]
        words += _comment(record, ply + 1, (start.side + ply + 1) % 2)
    lines += ["", ""]
    for word in [*words, result if notation.ends_with_result else "*"]:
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
