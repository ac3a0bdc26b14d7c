"""`self_play`: games of one player against itself, into a dataset."""

import time
import warnings
from collections import Counter
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evallearn.datasets.digest import Digest
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.datasets.unique import UniqueCounter
from evallearn.display import html_table
from evallearn.errors import DataWarning, require_range
from evallearn.execution import Execution
from evallearn.formats.endings import is_forfeit
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.outputs.folder import output_folder
from evallearn.players import PlayerLike, as_player
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.job import MAX_SELF_PLAY_PLIES, SelfPlayJob, self_play_conditions
from evallearn.selfplay.openings import OpeningSource, describe_openings, draw_openings
from evallearn.selfplay.series import open_workers, stored_series
from evallearn.storage import PathLike

MAX_GAMES = 10**9
DEFAULT_LIMIT = Limit(nodes=1000)


@dataclass(frozen=True)
class SelfPlayResult:
    """What `self_play` stored. Datasets with the same games have the same digest."""

    path: Path
    games: int
    positions: int
    unique_positions: int  # exact up to 4 million, and then estimated within 0.2%
    digest: str
    seconds: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}

    def _repr_html_(self) -> str:
        return html_table("Self-play", self.to_json().items())


@protects_inputs
def self_play(
    game: str | Game,
    games: int,
    out: PathLike,
    *,
    player: PlayerLike = "material",
    limit: Limit | None = None,
    openings: OpeningSource | None = None,
    random_plies: int | None = None,
    exploration: float | None = None,
    adjudicate: bool = True,
    max_plies: int = MAX_SELF_PLAY_PLIES,
    time_margin: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> SelfPlayResult:
    """Play a player against itself, and store the games in the dataset folder `out`.

    Under a depth or node limit the games depend on `seed`, and not on `jobs` or `scheduler`.

    Args:
        player: A player, a model, or text such as "default" or "m.json,depth=4".
        limit: By default 1,000 nodes a move.
        openings: A file of openings, or the openings themselves.
        random_plies: Random moves at the start: by default the game's own number, or none after
            `openings`.
        exploration: The share of later moves made at random: by default 0.05, or 0 with dice.
        adjudicate: End most games once they are decided.
        max_plies: A game this long is drawn.
        time_margin: The milliseconds by which a move may overrun its clock or its move time.
        scheduler: The address of a Dask cluster that plays the games.

    Returns:
        The dataset's path, counts and digest.

    Raises:
        InputError: An argument cannot be used, or `out` exists without `force` or `resume`.
    """
    game, execution = get_game(game), Execution(seed, jobs, scheduler, force, resume, progress)
    require_range("games", games, 1, MAX_GAMES)
    usual = self_play_conditions(game)
    if random_plies is None:
        random_plies = usual.random_plies if openings is None else 0
    exploration = usual.exploration if exploration is None else exploration
    job = SelfPlayJob(
        game,
        as_player(game, player),
        limit or DEFAULT_LIMIT,
        Conditions(random_plies, exploration, adjudicate, max_plies, time_margin=time_margin),
        seed,
        () if openings is None else tuple(draw_openings(game, openings, games, seed)),
    )
    settings = job.settings() | {"games": games, "openings": describe_openings(game, openings)}
    digest, unique, positions = Digest(), UniqueCounter(), 0
    forfeits: Counter[str] = Counter()
    began = time.perf_counter()
    with (
        open_workers(job, execution) as workers,
        output_folder(Path(out), "dataset", settings, execution) as folder,
        closing(stored_series(workers, games, job.task_size, folder.path)) as batches,
        progress_bar(progress, games, "game", "self-play") as bar,
    ):
        for batch in batches:
            digest.add(batch)
            for part in batch.split(REPLAY_POSITIONS):
                unique.add(replay(game, part).header("key"))
            positions += batch.positions
            forfeits.update(filter(is_forfeit, batch.endings))
            bar.update(len(batch))
    seconds = time.perf_counter() - began
    if forfeits:
        cause = forfeits.most_common(1)[0][0].removeprefix("forfeit: ")
        warnings.warn(
            f"{forfeits.total():,} of {games:,} games ended by a forfeit, so their results are no "
            f"labels; the commonest cause: {cause}",
            DataWarning, stacklevel=3,
        )  # fmt: skip
    return SelfPlayResult(Path(out), games, positions, unique.count(), str(digest), seconds)
