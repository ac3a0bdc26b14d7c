"""`spsa`: tune a player's parameters by games, and test the result."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.display import html_table
from evallearn.errors import InputError
from evallearn.execution import Execution
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.matches.match import match
from evallearn.matches.openings import MatchOpenings
from evallearn.matches.results import MatchResult
from evallearn.native.threads import job_count
from evallearn.outputs.contents import SPSA_PAGE
from evallearn.outputs.folder import output_folder
from evallearn.players import Player, PlayerLike, UciPlayer, as_player
from evallearn.players.player_file import write_player_file
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.openings import OpeningSource, describe_openings
from evallearn.selfplay.series import open_workers
from evallearn.storage import PathLike
from evallearn.tools.reports.spsa_page import write_spsa_page
from evallearn.tools.spsa.ascent import Ascent
from evallearn.tools.spsa.climb import OPENINGS_READ, Climb, TuningLength
from evallearn.tools.spsa.job import SpsaJob
from evallearn.tools.spsa.parameters import Parameter, choose_parameters, tunable, with_values

DEFAULT_LIMIT = Limit(nodes=1000)


@dataclass(frozen=True)
class SpsaResult:
    """What `spsa` found.

    Attributes:
        parameters: The tuned value of each parameter, by name.
        start: Each one's value before the tuning.
        player: The tuned player.
        player_text: What names the tuned player wherever a player is given as text.
        pairs: The pairs of games that were played in tuning.
        forfeits: How many of those games were lost on time or by a fault.
        verdict: The match of the tuned player against the untuned one.
        page: The HTML page with each parameter's path.
    """

    parameters: dict[str, float]
    start: dict[str, float]
    player: Player
    player_text: str
    pairs: int
    forfeits: int
    verdict: MatchResult
    page: Path

    def to_json(self) -> dict[str, Any]:
        """The figures that `spsa --json` prints."""
        plain = {name: value for name, value in vars(self).items() if name != "player_text"}
        described = {"player": self.player_text, "verdict": self.verdict.to_json()}
        return plain | described | {"page": str(self.page)}

    def _repr_html_(self) -> str:
        rows = [(name, self.start[name], value) for name, value in self.parameters.items()]
        return html_table(self.verdict.sentence, rows, ("parameter", "start", "tuned"))


@protects_inputs
def spsa(
    game: str | Game,
    out: PathLike,
    *,
    player: PlayerLike = "default",
    parameters: str | Sequence[str] | None = None,
    minutes: float | None = None,
    pairs: int | None = None,
    limit: Limit | None = None,
    openings: OpeningSource | None = None,
    time_margin: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> SpsaResult:
    """Tune the search's margins, or a UCI engine's options, by games of a player against itself.

    The folder `out` gets the tuned player, and a page with each parameter's path.

    Args:
        player: A model or a UCI engine. Its own values are where the tuning starts.
        parameters: Each as "NAME" or "NAME=LOW:HIGH[:STEP]". For a model, the default is every
            margin that its search uses.
        minutes: The time for the whole run, resumed parts included; by default 10. The last fifth
            goes to the match of tuned against untuned.
        pairs: Tune for so many pairs of games instead, and play a quarter as many in that match.
        limit: By default 1,000 nodes a move.
        time_margin: As in `match`; so are `openings` and `scheduler`.

    Returns:
        The tuned values and player, and the verdict.

    Raises:
        InputError: An argument cannot be used, or `out` exists without `force` or `resume`.
    """
    game, folder, length = get_game(game), Path(out), TuningLength.of(minutes, pairs)
    untuned = as_player(game, player)
    limit = untuned.limit or limit or DEFAULT_LIMIT
    chosen = choose_parameters(game, untuned, parameters, has_clock=limit.clock is not None)
    conditions = Conditions(adjudicate=True, quick=True, time_margin=time_margin)
    listed = MatchOpenings.of(game, openings, OPENINGS_READ, seed)
    job = SpsaJob(game, (untuned, untuned), limit, conditions, seed, listed, parameters=chosen)
    settings = {
        "game": game.name, "player": untuned.describe(), "limit": limit.to_json(), "seed": seed,
        "parameters": {each.name: asdict(each) for each in chosen}, "time_margin": time_margin,
        "openings": describe_openings(game, openings),
    }  # fmt: skip
    execution = Execution(seed, jobs, scheduler, force, resume, progress)
    with output_folder(folder, "spsa", settings, execution) as claimed:
        ascent = _restored(folder, claimed.manifest, chosen)
        with open_workers(job, execution) as workers:
            climb = Climb(job, workers, length, job_count(jobs, job.cores))
            climb.run(ascent, lambda so_far: claimed.record(ascent=vars(so_far)), progress)
        values = ascent.estimate(chosen)
        tuned = replace(with_values(untuned, values), name="the tuned player")
        write_player_file(claimed.path, game, tunable(tuned))
        verdict = match(
            game, tuned, replace(untuned, name="the untuned one"), limit=limit, openings=openings,
            adjudicate=True, quick=not limit.is_timed, time_margin=time_margin, seed=~seed,
            jobs=jobs, scheduler=scheduler, progress=progress, **length.for_verdict(),
        )  # fmt: skip
        claimed.record(ascent=vars(ascent), parameters=values, verdict=verdict.to_json())
        write_spsa_page(claimed.path / SPSA_PAGE, job, ascent, verdict)
    text = f"uci:{folder}" if isinstance(tunable(tuned), UciPlayer) else str(folder)
    start = {each.name: each.start for each in chosen}
    return SpsaResult(
        values, start, tuned, text, ascent.pairs, ascent.forfeits, verdict, folder / SPSA_PAGE
    )


def _restored(folder: Path, manifest: dict[str, Any], chosen: Sequence[Parameter]) -> Ascent:
    if "ascent" not in manifest:
        return Ascent.begin(chosen)
    try:
        return Ascent.from_json(manifest["ascent"], chosen)
    except (TypeError, ValueError) as error:
        raise InputError(f"{folder / 'spsa.json'} is damaged: {error}") from None
