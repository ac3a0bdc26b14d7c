"""Games as a list of their positions: EPD, bullet text, CSV and Parquet."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.formats.text import output_stream
from evallearn.formats.values import RESULT_TEXTS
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
        ]
        table = pa.table(columns, schema=_SCHEMA)
        yield table.filter(table["quiet"]) if quiet_only else table
        games_before += len(part)


def _result_number(result: float) -> str:
    return str(result if result in RESULT_TEXTS else np.float32(result))


def _epd_lines(table: pa.Table) -> Iterator[str]:
    """By the EPD standard, `ce` is for the side to move."""
    columns = (table[name].to_pylist() for name in ("fen", "result", "score", "side"))
    for text, result, score, side in zip(*columns, strict=True):
        counters = ""
        if text.count(" ") == _FEN_FIELDS - 1:
            text, clock, number = text.rsplit(" ", 2)
            counters = f" hmvc {clock}; fmvn {number};" if (clock, number) != ("0", "1") else ""
        if result is not None:
            text += f' c9 "{RESULT_TEXTS.get(result) or _result_number(result)}";'
        if score is not None:
            text += f" ce {-score if side == 1 else score};"
        yield f"{text}{counters}\n"


def _bullet_lines(table: pa.Table, with_scores: bool) -> Iterator[str]:
    """Every line has the same fields, so a position that lacks one of them is left out."""
    columns = (table[name].to_pylist() for name in ("fen", "result", "score"))
    for text, result, score in zip(*columns, strict=True):
        if result is not None and not with_scores:
            yield f"{text} | {_result_number(result)}\n"
        elif result is not None and score is not None:
            yield f"{text} | {score} | {_result_number(result)}\n"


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
