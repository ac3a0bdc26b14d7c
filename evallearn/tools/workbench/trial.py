"""`try_features`: does adding these features win games at equal time?"""

import functools
import time
from dataclasses import dataclass, replace
from pathlib import Path

from evallearn.datasets import Dataset
from evallearn.errors import InputError, argument, require_range
from evallearn.execution import Execution
from evallearn.features import Feature
from evallearn.features.registry import FeatureChoice, select_features
from evallearn.formats.sources import open_source, source_digest
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.matches.match import MAX_PAIRS, QUICK_LIMIT
from evallearn.matches.sprt import Sprt
from evallearn.models import Model
from evallearn.models.opening import open_base_model
from evallearn.outputs.contents import ALONE, TRIAL_FILES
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
    Evidence,
    RowSource,
    rehearse,
)
from evallearn.tools.workbench.judgement import judge
from evallearn.tools.workbench.net_gain import GainTest
from evallearn.tools.workbench.time_cost import TimeCost
from evallearn.tools.workbench.trial_fit import SMALL_RIDGE, FitFigures, TrialFitter
from evallearn.tools.workbench.trial_result import TryResult, try_result

DEFAULT_ELO = 5.0
_MOST_MINUTES = 20.0  # by default, for a batch of features
_CLOSING_SHARE = 0.01  # of the time given
_MODEL, _CONTROL, _PAGE = TRIAL_FILES


@dataclass(frozen=True)
class _Candidate:
    """A model that is ready to play the control: with all the new features, or with one alone."""

    model: Model
    fit: FitFigures
    cost: TimeCost


def _place(folder: Path, number: int) -> Path:
    return folder / ALONE / f"{number:04}" if number else folder


def _save(claimed: Claimed, control: Model, candidates: list[_Candidate]) -> None:
    control.save(claimed.path / _CONTROL)
    for number, each in enumerate(candidates):
        each.model.save(_place(claimed.path, number) / _MODEL)
    whole, *alone = ({"fit": vars(x.fit), "price": vars(x.cost)} for x in candidates)
    claimed.record(**whole, alone=alone)


def _load(claimed: Claimed) -> tuple[Model, list[_Candidate]]:
    folder = claimed.path
    try:
        stored = [claimed.manifest, *claimed.manifest.get("alone", ())]
        figures = [(FitFigures(**x["fit"]), TimeCost(**x["price"])) for x in stored]
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / 'trial.json'} is damaged: {error}") from None
    candidates = [
        _Candidate(Model.load(_place(folder, number) / _MODEL), *each)
        for number, each in enumerate(figures)
    ]
    return Model.load(folder / _CONTROL), candidates


@protects_inputs
def try_features(
    game: str | Game,
    features: FeatureChoice,
    *,
    base: Model | PathLike | None = None,
    data: Dataset | PathLike | None = None,
    games: int | None = None,
    minutes: float | None = None,
    refit: bool = False,
    label: str = "td",
    ridge: float | None = None,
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
    at the Elo that a doubling of time is worth. Whole games at 1 ms a move then confirm the
    decision. Of several features, each is also judged alone.

    Args:
        base: By default the shipped model, or `material` in a game that has none.
        data: Games to fit on. By default the base plays some, or so many `games`.
        minutes: The time for everything but compiling: by default 5 for each verdict, up to 20.
        refit: Free the base's weights too. The control is then the base, refitted alike.
        ridge: The L2 penalty. By default a table gets the one that predicts unseen games best.
        elo: The least net gain that matters, by default 5. "Drop" means that it is ruled out.
        sprt: The test's two gains, in place of 0 and `elo`.
        limit: Judge at this limit alone: in quick games at so many nodes, or whole ones on time.
        pairs: The most pairs of games to play.
        keep: A folder for the models, the games and a page. With `resume`, the match goes on.

    Returns:
        The decision, the net gain with its interval, and the new model.

    Raises:
        InputError: A feature fails vetting, an argument cannot be used, or `keep` exists without
            `force` or `resume`.
    """
    game, execution = get_game(game), Execution(seed, jobs, scheduler, force, resume, progress)
    start = open_base_model(base, game)
    new = _new_features(start, select_features(game, features))
    batches = [new, *((each,) for each in new)] if len(new) > 1 else [new]
    minutes = min(DEFAULT_MINUTES * len(batches), _MOST_MINUTES) if minutes is None else minutes
    require_range("minutes", minutes, 0.01)
    require_range("ridge", ridge or 0, 0)
    if resume and keep is None:
        raise InputError(f"{argument('resume')} needs {argument('keep')}, the trial's folder")
    most_pairs, seconds = MAX_PAIRS if pairs is None else pairs, 60 * minutes
    test = GainTest(limit or QUICK_LIMIT, _bounds(elo, sprt), most_pairs, openings, execution)
    source = RowSource(data, games, SELF_PLAY_SHARE * seconds, label, execution)
    widened = start.with_features([*start.features, *new])
    origin = {
        "base": start.fingerprint,
        "new_features": [each.name for each in new],
        **{"refit": refit, "label": label, "seed": seed},
        "ridge": SMALL_RIDGE if ridge is None else ridge,
    }
    settings = {"game": game.name, **origin, "limit": test.limit.to_json()}
    settings["openings"] = describe_openings(game, openings)
    settings["data_digest"] = None if data is None else source_digest(open_source(data, game))
    if openings is not None:
        draw_openings(game, openings, 1, seed)  # a bad file is refused before the work
    rehearse(widened)
    deadline = time.monotonic() + (1 - _CLOSING_SHARE) * seconds

    def prepare() -> tuple[Model, list[_Candidate]]:
        @functools.lru_cache(maxsize=1)
        def fitter_of(evidence: Evidence) -> TrialFitter:
            return TrialFitter(evidence, start, widened, refit, ridge)

        frozen = () if refit else start.features
        evidence = source.gather(
            start, widened, frozen, lambda x: not fitter_of(x).fit(new)[1].too_rare
        )
        fitter = fitter_of(evidence)
        fits = [fitter.fit(each) for each in batches]
        gains = {name: x for _, fit in fits for name, x in fit.feature_gains.items()}
        fits[0] = fits[0][0], replace(fits[0][1], feature_gains=gains)
        costs = test.time_costs(
            [(model, fitter.control) for model, _ in fits], TIMING_SHARE * seconds
        )
        made = {"made_by": "try", **origin, "rows": fits[0][1].rows}
        return fitter.control, [
            _Candidate(replace(model, provenance=made), fit, cost)
            for (model, fit), cost in zip(fits, costs, strict=True)
        ]

    def decide(control: Model, candidates: list[_Candidate], folder: Path | None) -> TryResult:
        results = []
        for number, (chosen, each) in enumerate(zip(batches, candidates, strict=False)):
            players = (
                SearchPlayer(each.model, name="the new model"),
                SearchPlayer(control, name="the base"),
            )
            share = (deadline - time.monotonic()) / (len(candidates) - number)
            share = max(share, LEAST_MATCH_SHARE * seconds / len(candidates))
            found = judge(
                test, players, each.cost, share, folder and _place(folder, number), limit is None
            )
            results.append(
                try_result(chosen, (each.model, control), each.fit, found, keep is not None)
            )
        return replace(results[0], alone={x.features[0].name: x for x in results[1:]})

    if keep is None:
        return decide(*prepare(), None)
    with output_folder(Path(keep), "trial", settings, execution) as claimed:
        if "fit" in claimed.manifest:
            prepared = _load(claimed)
        else:
            _save(claimed, *(prepared := prepare()))
        result = decide(*prepared, claimed.path)
        result.write_page(claimed.path / _PAGE)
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
