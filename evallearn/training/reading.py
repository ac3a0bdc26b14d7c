"""Reading datasets and files of games into blocks of rows, on every core."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from evallearn.datasets import GameBatch
from evallearn.datasets.digest import Digest
from evallearn.datasets.replay import REPLAY_POSITIONS
from evallearn.errors import InputError
from evallearn.fitting.blocks import Block, Split
from evallearn.formats.sources import Source, open_source
from evallearn.games import Game
from evallearn.native.threads import StopFlag, map_threads
from evallearn.storage import PathLike
from evallearn.training.health import Health
from evallearn.training.rows import RowMaker

DatasetChoice = Source | PathLike | Sequence[Source | PathLike]


def open_datasets(chosen: DatasetChoice, game: str | Game | None = None) -> list[Source]:
    """One or more datasets or files of games, all of one game."""
    items = [chosen] if isinstance(chosen, Source | str | os.PathLike) else chosen
    datasets = [open_source(item, game) for item in items]
    if not datasets:
        raise InputError("give at least one dataset")
    for other in datasets[1:]:
        if other.game_name != datasets[0].game_name:
            raise InputError(
                f"{datasets[0].path} holds {datasets[0].game_name}, "
                f"and {other.path} holds {other.game_name}"
            )
    return datasets


def make_blocks(
    maker: RowMaker, batches: Iterable[GameBatch], jobs: int, health: Health | None = None
) -> Generator[tuple[Block, Block], None, None]:
    """Each part of the batches as training rows and holdout rows, in order, made on every core."""
    stop, parts = StopFlag(), (part for batch in batches for part in batch.split(REPLAY_POSITIONS))
    return map_threads(lambda part: maker.blocks(part, stop, health), parts, jobs, stop)


def read_rows(
    sources: Sequence[Source], maker: RowMaker, rows: Split, jobs: int, progress: bool
) -> tuple[Health, Digest]:
    """Add the sources' rows to `rows`. Returns what was learned of the games on the way."""
    health, digest = Health(), Digest()

    def batches() -> Iterator[GameBatch]:
        for source in sources:
            for batch in source.batches():
                digest.add(batch)
                yield batch

    with closing(make_blocks(maker, batches(), jobs, health)) as blocks:
        rows.fill(blocks, progress)
    names = ", ".join(str(source.path) for source in sources)
    if health.games == 0:
        raise InputError(f"the dataset {names} is empty")
    if health.rows == 0:
        kind = "quiet position" if maker.quiet_only else "position"
        raise InputError(f"no {kind} in {names} has the label {maker.labelling.label!r}")
    if not rows.fitted:
        raise InputError(f"the holdout took every game of {names}; add games, or lower the holdout")
    return health, digest
