"""The games that a discovery learns from: the user's, and then the improving model's own."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from evallearn.datasets import GameBatch
from evallearn.errors import InputError
from evallearn.execution import Execution
from evallearn.formats.sources import Source
from evallearn.learning.recipe import Recipe, plan
from evallearn.models import Model
from evallearn.native.random import combine
from evallearn.outputs.folder import output_folder
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.tools.reports.sample import first_games
from evallearn.tools.reports.survey import latest_batches
from evallearn.training.memory import affordable_positions

MOST_POSITIONS = 2_400_000  # of the latest self-play; and as many again of given games

_FIRST_POSITIONS, _POSITIONS_GROWTH, _MOST_NEW_POSITIONS = 150_000, 1.6, 1_200_000
_FIRST_NODES, _NODES_GROWTH, _MOST_NODES = 150, 1.3, 5000
_LEVELLED_OFF = 20  # rounds
_ENDLESS = 10**6  # games


def planned_positions(number: int) -> int:
    """The first rounds are short: the largest gaps in a model show in few games."""
    grown = _FIRST_POSITIONS * _POSITIONS_GROWTH ** min(number, _LEVELLED_OFF)
    return min(round(grown), _MOST_NEW_POSITIONS)


def planned_nodes(number: int) -> int:
    return min(round(_FIRST_NODES * _NODES_GROWTH ** min(number, _LEVELLED_OFF)), _MOST_NODES)


class Window:
    """The given games, and the latest of those played."""

    def __init__(self, data: Source | None, base: Model) -> None:
        self._most = affordable_positions(base.features, MOST_POSITIONS)
        self._given = [] if data is None else [first_games(latest_batches(data), self._most)]
        if data is not None and not len(self._given[0]):
            raise InputError(f"{data.path} holds no games and no positions")
        self._played: deque[GameBatch] = deque()

    @property
    def batches(self) -> list[GameBatch]:
        return [*self._given, *self._played]

    def add(self, batches: Iterable[GameBatch]) -> None:
        listed = list(batches)
        self._played += GameBatch.concatenate(listed).split(_FIRST_POSITIONS) if listed else []
        while sum(each.positions for each in self._played) > self._most:
            self._played.popleft()


def play_round(
    model: Model,
    folder: Path,
    number: int,
    execution: Execution,
    has_enough: Callable[[int, int], bool],
) -> list[GameBatch]:
    """Self-play into a folder, until `has_enough` is content with the games and the positions."""
    like_learn = plan(Recipe(), model, 0)
    conditions = self_play_conditions(model.game, like_learn.exploration)
    limit = Limit(nodes=planned_nodes(number))
    job = SelfPlayJob(
        model.game,
        SearchPlayer(model),
        limit,
        conditions,
        combine(execution.seed, number),
        short_openings=like_learn.short_openings,
    )
    batches, games, positions = [], 0, 0
    most = affordable_positions(model.features, MOST_POSITIONS)
    with (
        output_folder(folder, "dataset", job.settings(), Execution(resume=True)),
        closing(play_series(job, _ENDLESS, job.task_size, folder, execution)) as series,
    ):
        for batch in series:
            batches.append(batch)
            games, positions = games + len(batch), positions + batch.positions
            if positions >= most or has_enough(games, positions):
                break
    return batches
