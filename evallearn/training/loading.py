"""Reading datasets and files of games into blocks of rows, on every core."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from evallearn.datasets import GameBatch
from evallearn.datasets.dataset import Positions
from evallearn.datasets.digest import Digest
from evallearn.datasets.replay import REPLAY_POSITIONS, boards_again
from evallearn.errors import InputError
from evallearn.formats.excerpts import Layout
from evallearn.formats.sources import Source, open_source
from evallearn.games import Game
from evallearn.native.threads import StopFlag, job_count, map_threads
from evallearn.progress import progress_bar
from evallearn.storage import PathLike
from evallearn.training.duplicates import DuplicateMerger
from evallearn.training.health import Health, dropped_text
from evallearn.training.labelled_rows import LabelledGames, RowMaker
from evallearn.training.labels import Labelling, plain_scores, position_results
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


def label_games(
    maker: RowMaker, batches: Iterable[GameBatch], jobs: int, health: Health | None = None
) -> Generator[tuple[LabelledGames, LabelledGames], None, None]:
    """Each part of one source's batches as training rows and holdout rows, made on every core."""
    stop = StopFlag()

    def tasks(maker: RowMaker) -> Iterator[tuple[RowMaker, GameBatch]]:
        for part in (part for batch in batches for part in batch.split(REPLAY_POSITIONS)):
            if maker.layout is None and (layout := Layout.guess(maker.game, part)):
                maker = replace(maker, layout=layout)
                if health is not None:
                    health.layouts.append(layout)
            yield maker, part

    return map_threads(lambda task: task[0].label(task[1], stop, health), tasks(maker), jobs, stop)


def make_blocks(
    maker: RowMaker, batches: Iterable[GameBatch], jobs: int, health: Health | None = None
) -> Generator[tuple[Block, ...], None, None]:
    """Like `label_games`, with the features."""
    with closing(label_games(maker, batches, jobs, health)) as pairs:
        yield from map_threads(lambda pair: tuple(map(maker.describe, pair)), pairs, jobs)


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
) -> tuple[Health, Digest, ScaleSample]:
    """Add the sources' rows to `rows`, and return what was learned of the games meanwhile.

    With the quiet rule, labelled positions are merged too.
    """
    health, digest, scores = Health(), Digest(), ScaleSample()

    def batches(source: Source) -> Iterator[GameBatch]:
        for batch in source.batches():
            digest.add(batch)
            _sample_scores(scores, maker, batch)
            yield batch

    def labelled() -> Generator[tuple[LabelledGames, LabelledGames], None, None]:
        for source in sources:
            with closing(label_games(maker, batches(source), jobs, health)) as pairs:
                for pair in pairs:
                    if maker.quiet_only:
                        fitted.add(pair[0])
                        held_out.add(pair[1])
                    yield pair

    with (
        closing(DuplicateMerger()) as fitted,
        closing(DuplicateMerger()) as held_out,
        closing(labelled()) as pairs,
    ):
        rows.fill(pairs, progress)
        health.drop(duplicate=fitted.merge(rows.fitted) + held_out.merge(rows.held_out))
    _require_rows(", ".join(str(source.path) for source in sources), maker, rows, health)
    return health, digest, scores


def labelled_positions(
    datasets: DatasetChoice, label: str = "td", *, game: str | Game | None = None, seed: int = 0
) -> Positions:
    """The quiet positions of some games, with the labels that `train` would give them.

    Raises:
        InputError: The games cannot be read, or the label is unknown.
    """
    sources, texts, parts = open_datasets(datasets, game), [], []
    maker = RowMaker(sources[0].game, (), Labelling(label, seed=seed))
    for source in sources:
        for rows, _ in label_games(maker, source.batches(), job_count(None)):
            texts += maker.game.write_many(boards_again(maker.game, rows.batch)[rows.chosen])
            parts.append((rows.labels, rows.games))
    labels, games = (np.concatenate([[], *(part[n] for part in parts)]) for n in range(2))
    return Positions(texts, labels.astype(np.float64), np.unique(games, return_inverse=True)[1])


def _require_rows(names: str, maker: RowMaker, rows: Split, health: Health) -> None:
    if health.games == 0:
        raise InputError(f"the dataset {names} is empty")
    if health.rows == 0:
        kind = "quiet position" if maker.quiet_only else "position"
        problem = f"no {kind} in {names} has the label {maker.labelling.label!r}"
        raise InputError(f"{problem}: {dropped_text(health.dropped)}")
    if not rows.fitted:
        raise InputError(f"the holdout took every game of {names}; add games, or lower the holdout")
