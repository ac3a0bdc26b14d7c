"""What a page says about a model, from its weights and a sample of positions."""

from typing import Any

from evallearn.models.piece_values import piece_values
from evallearn.tools.reports import plots
from evallearn.tools.reports.misses import worst_misses
from evallearn.tools.reports.plots import Plot
from evallearn.tools.reports.sample import OWN_GAMES_LIMIT, Sample
from evallearn.tools.reports.shares import feature_shares
from evallearn.tools.reports.square_worth import worth_maps
from evallearn.tools.reports.survey import calibration, piece_value_errors, some_positions
from evallearn.tools.reports.weights import feature_views

_FEW, _ENOUGH = 8, 40  # positions: to find each kind of piece, and to measure its value
_LEAST_SPREAD = 0.5  # points: a feature that moves the score less is folded away


def model_sections(sample: Sample, is_own_play: bool) -> dict[str, Any]:
    """The values that model.html takes. `is_own_play` says that the games were played just now."""
    model = sample.model
    shares = feature_shares(sample) if len(sample) else []
    idle = [each.feature for each in shares[1:] if each.deviation < _LEAST_SPREAD]
    shares = [each for each in shares if each.feature not in idle]
    ranked = [each.feature for each in shares] or model.features
    origin = f", which it played against itself at {OWN_GAMES_LIMIT}" if is_own_play else ""
    return {
        "model": model,
        "sampled": f"{len(sample):,} quiet positions of {len(sample.games):,} games{origin}",
        "shares": shares,
        "idle": idle,
        "worth": worth_maps(sample) if len(sample) else [],
        "misses": worst_misses(sample),
        "views": feature_views(
            model, ranked, *((sample.common_entries(), sample.block) if len(sample) else ())
        ),
    }


def model_plots(sample: Sample, is_own_play: bool, known_values: dict[str, float]) -> list[Plot]:
    """Calibration and piece values. Those are measured here, unless a run has `known_values`."""
    model, drawn = sample.model, []
    if curves := calibration(sample):
        which = "of its own play" if is_own_play else "that it may have been fitted to"
        caption = (
            f"On {len(sample.games):,} games {which}. "
            "A line steeper than the diagonal means that the model is too cautious."
        )
        drawn.append(Plot("Calibration", plots.calibration_plot(curves), caption))
    positions = some_positions(model.game, sample.games, _FEW if known_values else _ENOUGH)
    if values := known_values or piece_values(model, positions):
        # Games that the model has just played say nothing of how well it was fitted.
        errors = {} if is_own_play else piece_value_errors(model, sample.block, positions)
        caption = "The mean score lost when a piece is lifted off, with every feature counted."
        if errors:
            caption += " Bars are 95% intervals, clustered by game, with the other weights fixed."
        drawn.append(Plot("Piece values", plots.piece_value_plot(values, errors), caption))
    return drawn
