"""A model as tables for somebody else's engine, with all that is needed to use them."""

from collections.abc import Iterable

from evallearn.features.form import DOUBLING, MAX_SCALING, SCALE
from evallearn.formats.weights import WeightTable, write_weights
from evallearn.games.hooks import find_notation
from evallearn.models import Model
from evallearn.storage import PathLike

_MEANINGS = {
    "logistic": "A score of 400 means odds of ten to one.",
    "linear": f"The expected result is 0.5 + score / {4 * SCALE:.0f}, between 0 and 1.",
}


def _scaling_notes(model: Model) -> list[str]:
    names = ", ".join(each.name for each in model.features if each.scales)
    if not names:
        return []
    first, second = model.game.side_names
    return [
        f"Leave these features out of that score, because they scale it: {names}.",
        f"Count them for one side only, and add: for {second} if the score is below 0, or else for "
        f"{first}.",
        "The same formula turns their sums into `scaling`, and then:",
        f"score *= pow(2, min(scaling, {MAX_SCALING}) / {DOUBLING}.0).",
    ]


def _notes(model: Model) -> list[str]:
    game, notation = model.game, find_notation(model.game)
    first, second = game.side_names
    if model.form.tapered:
        total = [
            "Sum the opening weights and the endgame weights apart, and then blend them:",
            "score = (opening * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE / UNIT.",
        ]
    else:
        total = ["score = sum / UNIT."]
    return [
        f"Evaluation weights for {game.name}, from the evallearn model {model.fingerprint}.",
        *(notation.board_notes if notation else ()),
        f"Each feature is counted for each side: add weight * count for {first}, and subtract it "
        f"for {second}.",
        "For the code that counts them, export the model in the format `evaluator`.",
        "Every table adds to the score: a table of squares does not include its piece's value.",
        *total,
        *_scaling_notes(model),
        f"The score is for {first}; negate it when {second} is to move, if your search is negamax.",
        _MEANINGS[model.link],
    ]


def model_tables(model: Model) -> list[WeightTable]:
    form = model.form
    return [
        WeightTable(each.name, form.used(model.weights_of(each.name)), each.axes, each.description)
        for each in model.features
    ]


def write_model_weights(
    model: Model, path: PathLike, format: str, unit: int, notes: Iterable[str]
) -> None:
    """As "c", "rust" or "csv". With a `unit` of 256 the weights are exactly the search's."""
    constants = {"FULL_PHASE": model.game.full_phase} if model.form.tapered else {}
    notes = [*_notes(model), *notes]
    write_weights(model_tables(model), path, format, notes=notes, unit=unit, constants=constants)
