"""Games as a list of their positions: EPD, bullet text, CSV and Parquet."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.errors import DataWarning
from evallearn.formats.endings import is_forfeit
from evallearn.formats.text import output_stream
from evallearn.formats.values import RESULT_TEXTS, epd_score
from evallearn.formats.weights import spreadsheet_text
from evallearn.games import Game

POSITION_FORMATS = ("epd", "bullet", "csv", "parquet")

_SCHEMA = pa.schema(
    [
        ("fen", pa.string()),
        ("result", pa.float32()),
        ("score", pa.int16()),
        ("side", pa.int8()),
        ("quiet", pa.bool_()),
        ("game", pa.int64()),
        ("ply", pa.int32()),
        ("ending", pa.string()),
    ],
    metadata={"view": "result (0 to 1) and score (100 to a pawn) are the first player's"},
)
_FEN_FIELDS = 6


def position_tables(
    game: Game, batches: Iterable[GameBatch], quiet_only: bool
) -> Iterator[pa.Table]:
    """A row for each position."""
    games_before = 0
    for part in (part for batch in batches for part in batch.split(REPLAY_POSITIONS)):
        replayed, lengths = replay(game, part), np.diff(part.position_offsets)
        games = np.repeat(np.arange(len(part)), lengths)
        columns = [
            game.write_many(replayed.boards),
            pa.array(part.results[games], mask=np.isnan(part.results[games])),
            pa.array(part.scores, mask=part.scores == NO_SCORE),
            replayed.header("side"),
            replayed.quiet(part),
            games + games_before,
            np.arange(part.positions) - part.position_offsets[games],
            pa.array(map(spreadsheet_text, part.endings), pa.string()).take(games),
        ]
        table = pa.table(columns, schema=_SCHEMA)
        yield table.filter(table["quiet"]) if quiet_only else table
        games_before += len(part)


def _labels(table: pa.Table) -> Iterator[tuple[str, float | None, int | None, int]]:
    """Each row's FEN, result, score and side. With no ending beside it, a forfeit's result goes."""
    columns = (table[name].to_pylist() for name in ("fen", "result", "score", "side", "ending"))
    for text, result, score, side, ending in zip(*columns, strict=True):
        yield text, None if is_forfeit(ending) else result, score, side


def _epd_lines(table: pa.Table) -> Iterator[str]:
    """By the EPD standard, `ce` is for the side to move."""
    for text, result, score, side in _labels(table):
        counters = ""
        if text.count(" ") == _FEN_FIELDS - 1:
            text, clock, number = text.rsplit(" ", 2)
            counters = f" hmvc {clock}; fmvn {number};" if (clock, number) != ("0", "1") else ""
        if result is not None:
            text += f' c9 "{RESULT_TEXTS.get(result) or np.float32(result)!s}";'
        if score is not None:
            text += f" ce {epd_score(-score if side == 1 else score)};"
        yield f"{text}{counters}\n"


def _bullet_lines(table: pa.Table, with_scores: bool) -> Iterator[str]:
    """bullet reads three fields, of which the last is a win, a draw or a loss."""
    for text, result, score, _ in _labels(table):
        if result in RESULT_TEXTS and (score is not None or not with_scores):
            yield f"{text} | {score or 0} | {result}\n"


def warn_of_zero_scores(path: Path) -> None:
    message = f"{path}: the format needs scores, so positions that have none are given 0"
    warnings.warn(message, DataWarning, stacklevel=2)


def write_positions(tables: Iterable[pa.Table], path: Path, format: str) -> tuple[int, int]:
    """Write all or nothing. Returns how many positions were written, and how many left out."""
    import pyarrow.csv
    import pyarrow.parquet

    written, left_out, scored = 0, 0, None
    with output_stream(path) as stream:
        if format in ("epd", "bullet"):
            for table in filter(len, tables):
                scored = table["score"].null_count < len(table) if scored is None else scored
                lines = list(_epd_lines(table) if format == "epd" else _bullet_lines(table, scored))
                stream.write("".join(lines).encode())
                written, left_out = written + len(lines), left_out + len(table) - len(lines)
            if format == "bullet" and written and not scored:
                warn_of_zero_scores(path)
            return written, left_out
        if format == "csv":
            writer = pyarrow.csv.CSVWriter(stream, _SCHEMA)
        else:
            writer = pyarrow.parquet.ParquetWriter(stream, _SCHEMA, compression="zstd")
        with closing(writer):
            for table in tables:
                writer.write_table(table)
                written += len(table)
    return written, 0
