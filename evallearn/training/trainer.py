"""`train`: from datasets to a model."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError
from evallearn.features.form import Floats
from evallearn.features.registry import (
    LARGE_ROWS,
    FeatureChoice,
    first_features,
    matrix_features,
    select_features,
)
from evallearn.formats.sources import Source
from evallearn.formats.tuned import DEFAULT_SCALE
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.models.opening import open_model
from evallearn.native.threads import job_count
from evallearn.run_folder import RunFolder
from evallearn.search.rollouts import RolloutPolicy
from evallearn.storage import PathLike
from evallearn.training.centring import centre_tables, find_ties
from evallearn.training.driver import FitTask, TrainResult, fit_figures, frozen_names, run_fit
from evallearn.training.fit import free_entries, model_parameters, with_weights
from evallearn.training.health import piece_value_problems
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import DEFAULT_LAMBDA, DEFAULT_ROLLOUTS, Labelling
from evallearn.training.loading import DatasetChoice, fit_score_scale, open_datasets, read_rows
from evallearn.training.memory import Memory
from evallearn.training.ratings import RatingRange
from evallearn.training.regressors import check_regressor, fit_regressor, supported_features
from evallearn.training.ridges import first_ridges
from evallearn.training.scale import stated_scale
from evallearn.training.solver.blocks import Split, row_count
from evallearn.training.solver.fit import FitSettings
from evallearn.training.uncertainty import Uncertainty


def _has_our_scores(source: Source) -> bool:
    """Whether our own search made them, on the scale of its model."""
    settings = (source.settings if isinstance(source, Dataset) else None) or {}
    is_self_play = settings.get("made_by") == "selfplay" and "model" in settings.get("player", ())
    return is_self_play or RunFolder(source.path).exists()


def _describe(rows: Split, maker: RowMaker, model: Model, memory: Memory) -> None:
    """Have the rows take the model's features whenever they are read."""
    describe = replace(maker, features=model.features).describe
    rows.fitted.describe_with(describe, memory.rows)
    rows.held_out.describe_with(describe, 0)


def train(
    datasets: DatasetChoice,
    *,
    game: str | Game | None = None,
    features: FeatureChoice | None = None,
    method: str = "logistic",
    estimator: Any = None,
    label: str = "td",
    ridge: float | None = None,
    holdout: float = 0.1,
    quiet_only: bool = True,
    min_rating: float | None = None,
    max_rating: float | None = None,
    scale: float | str = DEFAULT_SCALE,
    columns: str | Mapping[str, str] | None = None,
    start: Model | PathLike | None = None,
    freeze: str | Iterable[str] = (),
    prior: Model | PathLike | None = None,
    centre: bool = True,
    errors: bool = False,
    td_lambda: float = DEFAULT_LAMBDA,
    rollouts: int = DEFAULT_ROLLOUTS,
    rollout_model: Model | PathLike | None = None,
    rollout_cutoff: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    memory: str | float | None = None,
    progress: bool = False,
) -> TrainResult[Any]:
    """Fit a model to datasets, or to PGN, PDN or labelled files. Save it with `result.model.save`.

    Doubts about the data are raised as `DataWarning`s, and listed in the result.

    Args:
        datasets: One or more dataset folders, run folders or files, all of one game.
        game: The game of a file in which it cannot be detected.
        features: By default those of `start` or `prior`, or else the game's default ones,
            whose large tables are left out unless there are a million rows.
        method: "logistic", "texel" or "linear".
        estimator: A scikit-learn regressor, of which a copy is fitted in place of `method`. A
            linear one becomes a `Model`. With any other, `result.model` is a function of a
            position, which can play.
        label: "td", "outcome", "score", "rollout", or a blend such as "outcome:0.3,score:0.7".
        ridge: The L2 penalty. By default each table gets the one that predicts unseen games best;
            and if no fit beats `start` or `prior`, that is returned, with a warning.
        holdout: The share of the games that is kept out of the fit.
        quiet_only: Leave out positions with a check, a winning capture or a long shuffle, and
            merge the copies of a labelled position.
        min_rating: Use only games in which both players are rated at least this.
        max_rating: Likewise, at most this.
        scale: The score in the data that means odds of ten to one; "auto" fits it to the results.
            The model's own scale is always 400.
        columns: A table's columns by role, such as `{"score": "stockfish_eval"}`.
        start: Where the fit begins; by default `prior`, or else zero.
        freeze: Features, or weights such as "material: pawn", that stay as they begin.
        prior: What the ridge pulls toward; by default `start` if no `ridge` is given, or else zero.
        centre: Move each table's mean into the material. No score changes.
        errors: Fill `result.uncertainty`.
        td_lambda: The λ of the "td" label.
        rollouts: The games behind each "rollout" label.
        rollout_model: Guides those games; by default the material does. "zero" plays at random.
        rollout_cutoff: The plies after which `rollout_model` scores such a game.
        seed: Chooses the holdout and the rollouts.
        jobs: Threads; by default one for each core. The weights do not depend on it.
        memory: For the whole process, such as "4GB"; by default 2GB, or less in a container.
        progress: Show progress bars.

    Returns:
        The model, and how well it predicts the fitted rows and those held out.

    Raises:
        InputError: A setting or a file cannot be used, no row is left to fit, or the labels or
            the fitted piece values are plainly wrong.
    """
    if estimator is not None:
        check_regressor(estimator)
        if method != "logistic" or freeze or errors or (ridge, start, prior) != (None,) * 3:
            raise InputError("an estimator takes no method, ridge, start, prior, freeze or errors")
    limits, sources = Memory.of(memory, job_count(jobs)), open_datasets(datasets, game, columns)
    rules = sources[0].game
    settings = FitSettings(method, ridge or 0, job_count(jobs), limits.solver, progress=progress)
    target, begun, guide = (
        None if each is None else open_model(each, rules) for each in (prior, start, rollout_model)
    )
    known = begun or target
    frozen = frozen_names(freeze, known is not None)
    target = target or (begun if ridge is None else None)
    model = known or Model.zeros(rules, first_features(rules, features))
    if features is None and known and known.features:
        features = known.features
    chosen = (
        select_features(rules, features) if estimator is None else matrix_features(rules, features)
    )
    free_entries(chosen, frozen)  # a misspelt name is refused before the reading
    labelling = Labelling(
        label, td_lambda, rollouts, RolloutPolicy(guide, cutoff=rollout_cutoff), seed
    )
    ratings = RatingRange(min_rating, max_rating)
    maker = RowMaker(rules, chosen, labelling, quiet_only, holdout, seed, ratings)
    scale = stated_scale(scale) or fit_score_scale(sources, maker, progress)
    labelling = replace(labelling, scale=scale)

    with closing(Split(limits.games, holdout)) as rows:
        health, digest, scores = read_rows(
            sources, replace(maker, labelling=labelling), rows, limits.threads, progress
        )
        count = row_count(rows.fitted)
        health.require_sound_labels()
        if count < LARGE_ROWS:
            affordable = {*first_features(rules, features), *model.features}
            chosen = tuple(each for each in chosen if each in affordable)
        if estimator is not None and features is None:
            chosen = supported_features(chosen, count)
        model = model.with_features(chosen)
        _describe(rows, maker, model, limits)
        parameters = model_parameters(model, frozen, target)
        ties = find_ties(model, health.boards(), parameters.free) if centre else []

        def polish(weights: Floats, _: FitSettings) -> Floats:
            return as_stored(centre_tables(as_stored(with_weights(model, weights)), ties)).weights

        def doubts(weights: Floats | None) -> list[str]:
            found = health.problems()
            if labelling.uses_scores and not all(map(_has_our_scores, sources)):
                found += scores.problems(labelling.scale, "the scores")
            if weights is not None:
                found += piece_value_problems(with_weights(model, weights), health)
            return found

        task = FitTask(
            replace(parameters, ties=ties), settings, ridge is None, known is not None,
            health.unknown_rows_per_game(labelling), polish, doubts,
        )  # fmt: skip
        if estimator is None:
            weights, result = run_fit(task, rows, errors)
            result = replace(result, model=Model(rules, model.features, weights))
            fit = {"method": method}
        else:
            result = fit_regressor(estimator, model, task, rows)
            fit = {"method": "linear", "estimator": repr(estimator)}
    guesses = [str(each) for each in health.layouts]
    result = replace(result, scale=scale, dropped=health.dropped, guesses=guesses)
    if not isinstance(result.model, Model):
        return result

    provenance = {
        "made_by": "train",
        "datasets": [source.path.resolve().name for source in sources],
        "digest": str(digest),
        **fit,
        "frozen": frozen,
        **labelling.describe(),
        "start": begun and begun.fingerprint,
        "prior": target and target.fingerprint,
        "holdout": holdout,
        "quiet_only": quiet_only,
        "ratings": [min_rating, max_rating],
        "seed": seed,
        **fit_figures(result),
        "health": health.summary(),
    }
    return replace(result, model=as_stored(replace(result.model, provenance=provenance)))


def weight_errors(
    model: Model,
    datasets: DatasetChoice,
    *,
    contrasts: Floats | None = None,
    jobs: int | None = None,
    memory: str | float | None = None,
    progress: bool = False,
) -> Uncertainty:
    """The model's weights with tables centred, and how well these games determine them.

    Args:
        model: The fit is the one in its provenance: the same rows, labels and ridges.
        datasets: The games, as for `train`.
        contrasts: Each is shaped like the weights; the error of its product with them is given too.
        jobs: Threads; by default one for each core.
        memory: For the whole process, such as "4GB".
        progress: Show a progress bar.

    Returns:
        Each weight and its standard error, and the groups of collinear features.

    Raises:
        InputError: The games are of another game or give no rows, or a contrast has another shape.
    """
    limits, made = Memory.of(memory, job_count(jobs)), model.provenance
    sources, holdout = open_datasets(datasets, model.game), made.get("holdout", 0)
    open_model(model, sources[0].game)
    labelling = Labelling.described(made, model.game)
    maker = RowMaker(
        model.game, model.features, labelling, made.get("quiet_only", True), holdout,
        labelling.seed, RatingRange(*made.get("ratings", ())),
    )  # fmt: skip
    prior = model if made.get("prior") else None  # only what is pulled matters, and not whither
    parameters = model_parameters(model, made.get("frozen", ()), prior)
    ridges = None if made.get("ridges") else made.get("ridge")
    ridges = first_ridges(parameters, made.get("ridges") or {}) if ridges is None else ridges
    settings = FitSettings(made.get("method", "logistic"), ridges, job_count(jobs), limits.solver)
    with closing(Split(limits.games, holdout)) as rows:
        health, _, _ = read_rows(sources, maker, rows, limits.threads, progress)
        _describe(rows, maker, model, limits)
        ties = find_ties(model, health.boards(), parameters.free)
        centred = replace(parameters, weights=centre_tables(model, ties).weights, ties=ties)
        shared = health.unknown_rows_per_game(labelling)
        return Uncertainty.measure(centred, rows.fitted, settings, contrasts, shared)
