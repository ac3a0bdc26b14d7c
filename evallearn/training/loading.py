"""Reading datasets and files of games into blocks of rows, on every core."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from evallearn.datasets import GameBatch
from evallearn.datasets.digest import Digest
from evallearn.datasets.replay import REPLAY_POSITIONS
from evallearn.errors import InputError
from evallearn.formats.sources import Source, open_source
from evallearn.games import Game
from evallearn.native.threads import StopFlag, map_threads
from evallearn.progress import progress_bar
from evallearn.storage import PathLike
from evallearn.training.duplicates import DuplicateMerger
from evallearn.training.health import Health, dropped_text
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import plain_scores, position_results
from evallearn.training.scale import ScaleSample
from evallearn.training.solver.blocks import Block, Split

DatasetChoice = Source | PathLike | Sequence[Source | PathLike]


def open_datasets(
    chosen: DatasetChoice,
    game: str | Game | None = None,
    columns: str | Mapping[str, str] | None = None,
) -> list[Source]:
    """One or more datasets or files of games, all of one game."""
    items = [chosen] if isinstance(chosen, Source | str | os.PathLike) else chosen
    datasets = [open_source(item, game, columns=columns) for item in items]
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


@dataclass(frozen=True)
class Findings:
    """What was learned of the games while their rows were read."""

    health: Health
    digest: Digest
    scores: ScaleSample


def _sample_scores(sample: ScaleSample, maker: RowMaker, batch: GameBatch) -> None:
    rated = maker.ratings.admits(maker.game, batch)
    wanted = np.repeat(rated, np.diff(batch.position_offsets))
    sample.add(plain_scores(batch)[wanted], position_results(batch)[wanted], int(rated.sum()))


def fit_score_scale(sources: Sequence[Source], maker: RowMaker, progress: bool) -> float:
    """The scale at which the sources' scores best predict their results. It reads them through."""
    sample = ScaleSample()
    with progress_bar(progress, None, " positions", "scale", unit_scale=True) as bar:
        for source in sources:
            for batch in source.batches():
                _sample_scores(sample, maker, batch)
                bar.update(batch.positions)
    return sample.best_scale("scores")


def read_rows(
    sources: Sequence[Source], maker: RowMaker, rows: Split, jobs: int, progress: bool
) -> Findings:
    """Add the sources' rows to `rows`. With the quiet rule, labelled positions are merged too."""
    found = Findings(Health(), Digest(), ScaleSample())

    def batches() -> Iterator[GameBatch]:
        for source in sources:
            for batch in source.batches():
                found.digest.add(batch)
                _sample_scores(found.scores, maker, batch)
                yield batch

    with (
        closing(make_blocks(maker, batches(), jobs, found.health)) as blocks,
        closing(DuplicateMerger()) as fitted,
        closing(DuplicateMerger()) as held_out,
    ):

        def keyed() -> Iterator[tuple[Block, Block]]:
            for pair in blocks:
                fitted.add(pair[0])
                held_out.add(pair[1])
                yield pair

        rows.fill(keyed() if maker.quiet_only else blocks, progress)
        found.health.drop(duplicate=fitted.merge(rows.fitted) + held_out.merge(rows.held_out))
    _require_rows(", ".join(str(source.path) for source in sources), maker, rows, found.health)
    return found


def _require_rows(names: str, maker: RowMaker, rows: Split, health: Health) -> None:
    if health.games == 0:
        raise InputError(f"the dataset {names} is empty")
    if health.rows == 0:
        kind = "quiet position" if maker.quiet_only else "position"
        problem = f"no {kind} in {names} has the label {maker.labelling.label!r}"
        raise InputError(f"{problem}: {dropped_text(health.dropped)}")
    if not rows.fitted:
        raise InputError(f"the holdout took every game of {names}; add games, or lower the holdout")
