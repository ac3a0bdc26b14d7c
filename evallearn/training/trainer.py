"""`train`: from datasets to a model."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from evallearn.datasets import Dataset
from evallearn.errors import InputError
from evallearn.features.form import Floats
from evallearn.features.registry import FeatureChoice, matrix_features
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
from evallearn.training.driver import TrainResult, fit_figures, frozen_names, run_fit, warn_of
from evallearn.training.fit import DEFAULT_RIDGE, model_parameters, with_weights
from evallearn.training.health import Health, piece_value_problems
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import DEFAULT_LAMBDA, DEFAULT_ROLLOUTS, Labelling
from evallearn.training.loading import DatasetChoice, fit_score_scale, open_datasets, read_rows
from evallearn.training.memory import DEFAULT_MEMORY, Budget
from evallearn.training.ratings import RatingRange
from evallearn.training.regressors import check_regressor, fit_regressor
from evallearn.training.scale import stated_scale
from evallearn.training.solver.blocks import Split
from evallearn.training.solver.fit import FitSettings
from evallearn.training.uncertainty import Uncertainty


def _default_ridge(labelling: Labelling, health: Health) -> float:
    """Rows that share their noise count for less, so the ridge is raised to match."""
    others_in_game = max(health.rows_per_game() - 1, 0)
    sharing = labelling.shared_noise(health.has_scores)
    return round(DEFAULT_RIDGE * (1 + sharing * others_in_game), 0)


def _has_our_scores(source: Source) -> bool:
    """Whether our own search made them, on the scale of its model."""
    settings = (source.settings if isinstance(source, Dataset) else None) or {}
    is_self_play = settings.get("made_by") == "selfplay" and "model" in settings.get("player", ())
    return is_self_play or RunFolder(source.path).exists()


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
    memory: str | float = DEFAULT_MEMORY,
    progress: bool = False,
) -> TrainResult[Any]:
    """Fit a model to datasets, or to PGN, PDN or labelled files. Save it with `result.model.save`.

    Doubts about the data are raised as `DataWarning`s, and listed in the result.

    Args:
        datasets: One or more dataset folders, run folders or files, all of one game.
        game: The game of a file in which it cannot be detected.
        features: By default those of `start` or `prior`, or else the game's default ones.
        method: "logistic", "texel" or "linear".
        estimator: A scikit-learn regressor, of which a copy is fitted in place of `method`. A
            linear one becomes a `Model`. With any other, `result.model` is a function of a
            position, which can play.
        label: "td", "outcome", "score", "rollout", or a blend such as "outcome:0.3,score:0.7".
        ridge: The pull on the weights. The default grows with the rows that share a game's luck.
            With `start` or `prior`, it is raised to whatever predicts unseen games best; and if no
            fit beats the starting weights, those are returned, with a warning.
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
        rollout_model: Guides those games; by default they are random.
        rollout_cutoff: The plies after which `rollout_model` scores such a game.
        seed: Chooses the holdout and the rollouts.
        jobs: Threads; by default one for each core. The weights do not depend on it.
        memory: For the whole process, such as "4GB". Rows beyond it wait in a temporary file.
        progress: Show progress bars.

    Returns:
        The model, and how well it predicts the fitted rows and those held out.

    Raises:
        InputError: A setting or a file cannot be used, or no row is left to fit.
    """
    if estimator is not None:
        check_regressor(estimator)
        if method != "logistic" or freeze or errors or (ridge, start, prior) != (None,) * 3:
            raise InputError("an estimator takes no method, ridge, start, prior, freeze or errors")
    threads = job_count(jobs)
    budget, sources = Budget.of(memory, threads), open_datasets(datasets, game, columns)
    rules = sources[0].game
    settings = FitSettings(method, ridge or 0, threads, budget.solver, progress=progress)
    target, begun, guide = (
        None if each is None else open_model(each, rules) for each in (prior, start, rollout_model)
    )
    if estimator is not None:
        features = matrix_features(rules, features)
    has_start = (begun or target) is not None
    frozen, choose_ridge = frozen_names(freeze, has_start), has_start and ridge is None
    if choose_ridge:
        target = target or begun
    model = begun or target or Model.zeros(rules, features)
    if features is not None or not model.features:
        model = model.with_features("default" if features is None else features)
    parameters = model_parameters(model, frozen, target)
    policy = RolloutPolicy(guide, cutoff=rollout_cutoff)
    labelling = Labelling(label, td_lambda, rollouts, policy, seed)
    ratings = RatingRange(min_rating, max_rating)
    maker = RowMaker(rules, model.features, labelling, quiet_only, holdout, seed, ratings)
    scale = stated_scale(scale) or fit_score_scale(sources, maker, progress)
    labelling = replace(labelling, scale=scale)
    maker = replace(maker, labelling=labelling)

    with closing(Split(budget.rows, holdout)) as rows:
        findings = read_rows(sources, maker, rows, budget.threads, progress)
        health = findings.health
        if ridge is None:
            settings = replace(settings, ridge=_default_ridge(labelling, health))
        ties = find_ties(model, health.boards(), parameters.free) if centre else []

        def tidy(weights: Floats, _: FitSettings) -> Floats:
            return as_stored(centre_tables(as_stored(with_weights(model, weights)), ties)).weights

        def doubts(weights: Floats) -> list[str]:
            found = health.problems()
            if labelling.uses_scores and not all(map(_has_our_scores, sources)):
                found += findings.scores.problems(labelling.scale, "the scores")
            return found + piece_value_problems(with_weights(model, weights), health.boards())

        if estimator is None:
            parameters = replace(parameters, ties=ties)
            weights, result = run_fit(
                parameters, rows, settings, errors, doubts, tidy,
                has_start=has_start, choose_ridge=choose_ridge,
            )  # fmt: skip
            found = Model(rules, model.features, weights, settings.link)
            fit = {"method": method, "ridge": result.ridge}
        else:
            result = fit_regressor(estimator, model, rows, budget.solver)
            found, fit = result.model, {"method": "linear", "estimator": repr(estimator)}
            problems = doubts(found.weights) if isinstance(found, Model) else health.problems()
            result = replace(result, warnings=warn_of(problems))
    result = replace(result, scale=scale, dropped=health.dropped)
    if not isinstance(found, Model):
        return result

    provenance = {
        "made_by": "train",
        "datasets": [source.path.resolve().name for source in sources],
        "digest": str(findings.digest),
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
    return replace(result, model=as_stored(replace(found, provenance=provenance)))


def weight_errors(
    model: Model,
    datasets: DatasetChoice,
    *,
    contrasts: Floats | None = None,
    jobs: int | None = None,
    memory: str | float = DEFAULT_MEMORY,
    progress: bool = False,
) -> Uncertainty:
    """The model's weights with tables centred, and how well these games determine them.

    Args:
        model: The method, the label and the ridge are those in its provenance.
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
    threads, made = job_count(jobs), model.provenance
    budget, sources = Budget.of(memory, threads), open_datasets(datasets, model.game)
    open_model(model, sources[0].game)
    labelling = Labelling(made.get("label", "td"), made.get("lambda", DEFAULT_LAMBDA))
    labelling = replace(labelling, scale=made.get("scale", DEFAULT_SCALE))
    maker = RowMaker(model.game, model.features, labelling, made.get("quiet_only", True))
    maker = replace(maker, ratings=RatingRange(*made.get("ratings", ())))
    method, ridge = made.get("method", model.link), made.get("ridge")
    settings = FitSettings(
        method, DEFAULT_RIDGE if ridge is None else ridge, threads, budget.solver
    )
    parameters = model_parameters(model, made.get("frozen", ()))
    with closing(Split(budget.rows, 0)) as rows:
        health = read_rows(sources, maker, rows, budget.threads, progress).health
        ties = find_ties(model, health.boards(), parameters.free)
        centred = replace(parameters, weights=centre_tables(model, ties).weights, ties=ties)
        return Uncertainty.measure(centred, rows.fitted, settings, contrasts)
