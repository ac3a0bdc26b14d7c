"""One Parquet file of games. See docs/formats.md."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evallearn.datasets.batch import GameBatch
from evallearn.errors import InputError
from evallearn.storage import atomic_path, read_text, write_text

SHARD_PATTERN = "games-*.parquet"
_SHARD_NAME = re.compile(r"games-([0-9]{10})\.parquet")
_FEW_VALUES = ["moves.list.element", "result", "ending", "tags"]  # a dictionary repays its cost
_SCHEMA = pa.schema(
    [
        ("start", pa.string()),
        ("moves", pa.list_(pa.uint32())),
        ("explored", pa.list_(pa.bool_())),
        ("scores", pa.list_(pa.int16())),
        ("result", pa.float32()),
        ("ending", pa.string()),
        ("tags", pa.string()),
    ]
)


class DamagedShardError(InputError):
    """A shard cannot be read. The dataset's other shards are unaffected."""


def first_game(path: Path) -> int | None:
    """The number of a shard's first game, by its name; None if it is named otherwise."""
    found = _SHARD_NAME.fullmatch(path.name)
    return int(found[1]) if found else None


def write_shard(folder: Path, first: int, batch: GameBatch) -> None:
    """Store the games numbered from `first` on, all or nothing, in place of any such shard."""
    offsets, position_offsets = (
        x.astype(np.int32) for x in (batch.offsets, batch.position_offsets)
    )
    columns = [
        batch.starts,
        pa.ListArray.from_arrays(offsets, batch.moves),
        pa.ListArray.from_arrays(offsets, batch.explored),
        pa.ListArray.from_arrays(position_offsets, batch.scores),
        pa.array(batch.results, mask=np.isnan(batch.results)),
        *(x if any(x) else pa.repeat("", len(batch)) for x in (batch.endings, batch.tags)),
    ]
    table = pa.table(columns, schema=_SCHEMA)
    with atomic_path(folder / f"games-{first:010}.parquet") as partial:
        pq.write_table(
            table, partial, compression="zstd", write_page_checksum=True,
            use_dictionary=_FEW_VALUES, write_statistics=False,
        )  # fmt: skip
    _record_end(folder / "dataset.json", first + len(batch))


def recorded_games(manifest: dict[str, Any]) -> int:
    """How many games a dataset's manifest says were stored. An import keeps its own count."""
    progress = manifest.get("import")
    count = progress.get("games") if isinstance(progress, dict) else manifest.get("stored_games")
    return count if isinstance(count, int) else 0


def _record_end(path: Path, end: int) -> None:
    """A gap between shards shows in their names, but the loss of the last would not."""
    if path.is_file():
        manifest = json.loads(read_text(path))
        if "import" not in manifest and recorded_games(manifest) < end:
            write_text(path, json.dumps(manifest | {"stored_games": end}, indent=1) + "\n")


def read_shard(path: Path) -> GameBatch:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read(_SCHEMA.names, use_threads=False).cast(_SCHEMA)
        return _to_batch({name: table[name].combine_chunks() for name in _SCHEMA.names})
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        cause = str(error).splitlines()[0]
        raise DamagedShardError(f"the shard {path} is damaged: {cause}") from None


def _to_batch(columns: dict[str, Any]) -> GameBatch:
    def numbers(array: Any) -> Any:
        if array.null_count:
            raise ValueError("a value is missing")
        return array.to_numpy(zero_copy_only=False)

    lengths = numbers(columns["moves"].value_lengths())
    for name, extra in (("explored", 0), ("scores", 1)):
        if (numbers(columns[name].value_lengths()) != lengths + extra).any():
            raise ValueError(f"a game's {name} do not match its moves")
    batch = GameBatch(
        starts=numbers(columns["start"]).tolist(),
        offsets=np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]),
        moves=numbers(columns["moves"].flatten()),
        explored=numbers(columns["explored"].flatten()),
        scores=numbers(columns["scores"].flatten()),
        results=columns["result"].to_numpy(zero_copy_only=False),
        endings=numbers(columns["ending"]).tolist(),
        tags=numbers(columns["tags"]).tolist(),
    )
    batch.check_shape()
    return batch
