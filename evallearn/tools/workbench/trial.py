"""`try_features`: does adding these features win games at equal time?"""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError, argument, require_range
from evallearn.execution import Execution
from evallearn.features import Feature
from evallearn.features.registry import FeatureChoice, select_features
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.matches.match import MAX_PAIRS, QUICK_LIMIT
from evallearn.matches.sprt import Sprt
from evallearn.models import Model
from evallearn.models.opening import open_base_model
from evallearn.outputs.contents import TRIAL_CONTENTS
from evallearn.outputs.folder import Claimed, output_folder
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.selfplay.openings import OpeningSource, describe_openings, draw_openings
from evallearn.storage import PathLike
from evallearn.tools.workbench.evidence import (
    DEFAULT_MINUTES,
    LEAST_MATCH_SHARE,
    SELF_PLAY_SHARE,
    TIMING_SHARE,
    RowSource,
    rehearse,
)
from evallearn.tools.workbench.net_gain import GainTest
from evallearn.tools.workbench.time_cost import TimeCost
from evallearn.tools.workbench.trial_fit import FitFigures, fit_new_features
from evallearn.tools.workbench.trial_result import TryResult, try_result
from evallearn.training.fit import DEFAULT_RIDGE

DEFAULT_ELO = 5.0
_CLOSING_SHARE = 0.01  # of the time given
_MODEL, _CONTROL, _GAMES, _PAGE = TRIAL_CONTENTS


@dataclass(frozen=True)
class _Candidate:
    """All that a trial has before its match begins."""

    model: Model
    control: Model
    fit: FitFigures
    cost: TimeCost

    def save(self, claimed: Claimed) -> dict[str, Any]:
        self.model.save(claimed.path / _MODEL)
        self.control.save(claimed.path / _CONTROL)
        figures = {"fit": vars(self.fit), "price": vars(self.cost)}
        claimed.record(**figures)
        return figures

    @staticmethod
    def load(folder: Path, manifest: dict[str, Any]) -> "_Candidate":
        try:
            fit, cost = FitFigures(**manifest["fit"]), TimeCost(**manifest["price"])
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / 'trial.json'} is damaged: {error}") from None
        models = Model.load(folder / _MODEL), Model.load(folder / _CONTROL)
        return _Candidate(*models, fit, cost)


@protects_inputs
def try_features(
    game: str | Game,
    features: FeatureChoice,
    *,
    base: Model | PathLike | None = None,
    data: Dataset | PathLike | None = None,
    games: int | None = None,
    minutes: float = DEFAULT_MINUTES,
    refit: bool = False,
    label: str = "td",
    ridge: float = DEFAULT_RIDGE,
    elo: float | None = None,
    sprt: Sprt | None = None,
    limit: Limit | None = None,
    pairs: int | None = None,
    openings: OpeningSource | None = None,
    keep: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> TryResult:
    """Fit new features on top of a frozen base, and find out what they gain at equal time.

    The new model plays the base in quick games at equal nodes, and its slowdown is then charged
    at the Elo that a doubling of time is worth. It ends as soon as the test has decided.

    Args:
        base: By default the shipped model, or `material` in a game that has none.
        data: Games to fit on. By default the base plays some, or so many `games`.
        minutes: The time for everything but compiling.
        refit: Free the base's weights too. The control is then the base, refitted alike.
        elo: The least net gain that matters, by default 5. "Drop" means that it is ruled out.
        sprt: The test's two gains, in place of 0 and `elo`.
        limit: Nodes a move for the quick games; or a time, for whole games alone.
        pairs: The most pairs of games to play.
        keep: A folder for the models, the games and a page. With `resume`, the match goes on.

    Returns:
        The decision, the net gain with its interval, and the new model.

    Raises:
        InputError: A feature fails vetting, an argument cannot be used, or `keep` exists without
            `force` or `resume`.
    """
    game, seconds = get_game(game), 60 * minutes
    execution = Execution(seed, jobs, scheduler, force, resume, progress)
    require_range("minutes", minutes, 0.01)
    require_range("ridge", ridge, 0)
    if resume and keep is None:
        raise InputError(f"{argument('resume')} needs {argument('keep')}, the trial's folder")
    most_pairs = MAX_PAIRS if pairs is None else pairs
    test = GainTest(limit or QUICK_LIMIT, _bounds(elo, sprt), most_pairs, openings, execution)
    source = RowSource(data, games, SELF_PLAY_SHARE * seconds, label, execution)
    chosen = select_features(game, features)
    start = open_base_model(base, game)
    new = _new_features(start, chosen)
    widened = start.with_features([*start.features, *new])
    rehearse(widened)
    if openings is not None:
        draw_openings(game, openings, 1, seed)  # a bad file is refused before the work
    origin = {
        "base": start.fingerprint,
        "new_features": [each.name for each in new],
        **{"refit": refit, "label": label, "ridge": ridge, "seed": seed},
    }
    settings = {"game": game.name, **origin, "limit": test.limit.to_json()}
    settings["openings"] = describe_openings(game, openings)

    def prepare() -> _Candidate:
        evidence = source.gather(start, widened)
        model, control, fit = fit_new_features(evidence, start, widened, refit, ridge)
        model = replace(model, provenance={"made_by": "try", **origin, "rows": fit.rows})
        return _Candidate(
            model, control, fit, *test.time_costs([(model, control)], TIMING_SHARE * seconds)
        )

    deadline = time.monotonic() + (1 - _CLOSING_SHARE) * seconds

    def judge(found: _Candidate, folder: Path | None) -> TryResult:
        players = (
            SearchPlayer(found.model, name="the new model"),
            SearchPlayer(found.control, name="the base"),
        )
        remaining = max(deadline - time.monotonic(), LEAST_MATCH_SHARE * seconds)
        gain = test.run(players, found.cost, remaining, folder and folder / _GAMES)
        return try_result(new, (found.model, found.control), found.fit, gain, folder is not None)

    if keep is None:
        return judge(prepare(), None)
    with output_folder(Path(keep), "trial", settings, execution) as claimed:
        folder = claimed.path
        figures = claimed.manifest if "fit" in claimed.manifest else prepare().save(claimed)
        result = judge(_Candidate.load(folder, figures), folder)
        result.write_page(folder / _PAGE)
    return result


def _bounds(elo: float | None, sprt: Sprt | None) -> Sprt:
    if sprt is not None and elo is not None:
        raise InputError(f"give either {argument('elo')} or {argument('sprt')}, not both")
    elo = DEFAULT_ELO if elo is None else elo
    require_range("elo", elo, 0.01, 1000)
    return sprt or Sprt(0, elo)


def _new_features(base: Model, chosen: tuple[Feature, ...]) -> tuple[Feature, ...]:
    known = {each.name: each for each in base.features}
    for each in chosen:
        if known.get(each.name, each) is not each:
            raise InputError(f"the base has another feature named {each.name}; rename the new one")
    new = tuple(each for each in chosen if each.name not in known)
    if not new:
        names = ", ".join(each.name for each in chosen)
        raise InputError(f"the base already has {names}; `ablate` measures what that is worth")
    return new
