"""When a run that was given no features changes from the default set to the rich one.

Small tables learn best from few games, and large ones from many.
"""

from evallearn.features import Feature
from evallearn.features.registry import rich_features
from evallearn.models import Model

GROWTH_FIT_STEPS = 16  # the first fit has far to go

_FEWEST_ROWS = 1_000_000  # in the window


def grown_features(model: Model, rows: int) -> list[Feature] | None:
    """The rich set and the model's own plugins; None if it has those, or the rows are too few."""
    rich = rich_features(model.game)
    if set(rich) <= set(model.features) or rows < max(_FEWEST_ROWS, sum(x.size for x in rich)):
        return None
    return [*rich, *(each for each in model.features if not each.is_built_in)]
