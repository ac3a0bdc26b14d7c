"""What a shard holds, by its name and its metadata."""

import pyarrow.parquet as pq

from evallearn.datasets.shards import first_game


def shard_games(path):
    """The numbers of the shard's games."""
    first = first_game(path)
    return range(first, first + pq.read_metadata(path).num_rows)
