"""`label`: a copy of some games, with a teacher's scores or an endgame table's exact values."""

import hashlib
import itertools
import queue
import time
import warnings
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evallearn.datasets import GameBatch
from evallearn.datasets.digest import game_hashes
from evallearn.errors import DataWarning, InputError
from evallearn.execution import Execution
from evallearn.formats.sources import Source, open_source
from evallearn.formats.views import FIRST, MOVER, MaterialCheck
from evallearn.games import Game
from evallearn.inputs import protects_inputs
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag, job_count, map_threads
from evallearn.outputs.folder import WorthlessOutputError, output_folder
from evallearn.players import PlayerLike, as_player
from evallearn.players.endgames import TableSource
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.series import resumed_games
from evallearn.storage import PathLike
from evallearn.tools.labelling.teacher import Teacher

DEFAULT_LIMIT = Limit(depth=8)
_TASK_POSITIONS = 128  # the teacher forgets between tasks, so no label depends on the threads


@dataclass(frozen=True)
class LabelResult:
    """`scored`, `exact` and `unscored` count this run's positions: not those before a resume."""

    path: Path
    games: int
    positions: int
    scored: int  # by the teacher
    exact: int  # by the table
    unscored: int  # where the teacher failed, or gave no score
    seconds: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}


@protects_inputs
def label(
    source: PathLike | Source,
    out: PathLike,
    *,
    teacher: PlayerLike | None = None,
    tables: TableSource | None = None,
    limit: Limit | None = None,
    game: str | Game | None = None,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> LabelResult:
    """Copy a dataset, or a file that `train` reads, into the dataset `out` with new scores.

    `tables` scores the positions that it holds, and settles a game that ends in one. `teacher`
    scores the others, by default at depth 8; without it, they keep their scores.

    Returns:
        The dataset's path, and how many positions were scored in each way.

    Raises:
        InputError: The source, the teacher or the tables cannot be used, or `out` is not empty.
    """
    began, folder = time.perf_counter(), Path(out)
    execution = Execution(seed, jobs, force=force, resume=resume, progress=progress)
    if teacher is None and tables is None:
        raise InputError("give a teacher, endgame tables, or both")
    data = open_source(source, game)
    player = None if teacher is None else as_player(data.game, teacher)
    limit = (player and player.limit) or limit or DEFAULT_LIMIT
    if limit.clock is not None or limit == Limit():
        raise InputError("a teacher's limit is a depth, nodes or a move time")
    games, positions, digest = _survey(data.batches())
    settings = {
        "game": data.game_name, "made_by": "label", "source": digest, "seed": seed,
        "teacher": player and player.describe(), "limit": player and limit.to_json(),
        "tables": None if tables is None else str(tables),
    }  # fmt: skip
    stop, counts, failure, check = StopFlag(), Counter[str](), "", MaterialCheck(data.game)
    count = min(job_count(jobs, player.cores), 1 + positions // _TASK_POSITIONS) if player else 1
    idle, tasks = queue.SimpleQueue[Teacher](), _numbered_tasks(data.batches())

    def work(task: tuple[int, GameBatch]) -> tuple[GameBatch, Counter[str], str]:
        worker = idle.get()
        try:
            return worker.label(task[1], combine(seed, task[0]))
        finally:
            idle.put(worker)

    def labelled(numbers: range) -> Generator[GameBatch, None, None]:
        nonlocal counts, failure
        before_end = itertools.takewhile(lambda task: task[0] < numbers.stop, tasks)
        wanted = (task for task in before_end if task[0] in numbers)
        with closing(map_threads(work, wanted, count, stop)) as done:
            for batch, found, cause in done:
                counts, failure = counts + found, cause or failure
                if counts["unscored"] and not counts["scored"]:
                    raise InputError(f"the teacher gives no scores{failure and ': '}{failure}")
                if player is not None:
                    _require_movers_view(check, batch, player.name)
                yield batch

    with ExitStack() as stack:
        for _ in range(count):
            idle.put(Teacher(data.game, player, limit, tables, stop, stack))
        claimed = stack.enter_context(output_folder(folder, "dataset", settings, execution))
        bar = stack.enter_context(progress_bar(progress, positions, "position", "label"))
        for batch in stack.enter_context(closing(resumed_games(claimed.path, games, labelled))):
            bar.update(batch.positions)
    if counts["unscored"]:
        message = f"the teacher gave no score for {counts['unscored']:,} positions"
        warnings.warn(f"{message}{failure and '; '}{failure}", DataWarning, stacklevel=2)
    figures = {name: counts[name] for name in ("scored", "exact", "unscored")}
    return LabelResult(folder, games, positions, **figures, seconds=time.perf_counter() - began)


def _require_movers_view(check: MaterialCheck, batch: GameBatch, teacher: str) -> None:
    check.add(batch)
    if evidence := dict(check.contradictions({"results": FIRST, "scores": MOVER})).get("scores"):
        raise WorthlessOutputError(
            f"{teacher} gives backward scores: {evidence}. A teacher must score for the side to "
            "move, as UCI engines do"
        )


def _survey(batches: Iterable[GameBatch]) -> tuple[int, int, str]:
    """The counts, and a digest that heeds order and batching, since the tasks depend on both."""
    games, positions, digest = 0, 0, hashlib.sha256()
    for batch in batches:
        games, positions = games + len(batch), positions + batch.positions
        digest.update(hashlib.sha256(game_hashes(batch).tobytes()).digest())
    if not games:
        raise InputError("there are no positions to label")
    return games, positions, digest.hexdigest()[:16]


def _numbered_tasks(batches: Iterable[GameBatch]) -> Iterator[tuple[int, GameBatch]]:
    """Each task with the number of its first game. A shard holds whole tasks."""
    first = 0
    for task in (part for batch in batches for part in batch.split(_TASK_POSITIONS)):
        yield first, task
        first += len(task)
