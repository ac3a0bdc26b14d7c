"""What a page says about a run: its verdicts, and how its strength and its loss went."""

import math
from typing import Any

from evallearn.learning.progression import elo_by_generation
from evallearn.learning.run import Run
from evallearn.search.limit import Limit
from evallearn.tools.reports import plots
from evallearn.tools.reports.plots import Plot
from evallearn.tools.reports.rendering import interval_text

_PAIRS_A_SECOND = 500  # more than can be played


def run_totals(run: Run) -> dict[str, str]:
    totals = {key: f"{sum(x[key] for x in run.history):,}" for key in ("games", "positions")}
    return {"generations": str(len(run.history)), **totals}


def verdicts(run: Run) -> list[dict[str, str]]:
    """Each closing match that has been played, in words."""
    played = [run.verdict, run.against_default] if run.verdict else []
    return [_verdict(found) for found in played if found]


def _verdict(found: dict[str, Any]) -> dict[str, str]:
    low, high = found["elo_low"], found["elo_high"]
    elo = f"{found['elo']:+z.0f} Elo"
    if found["draws"] == found["losses"] == 0 and low is not None:
        elo = f"at least {low:+z.0f} Elo"
    games = f"{found['wins']:,} won, {found['draws']:,} drawn and {found['losses']:,} lost"
    manner = " in quick games" if found.get("quick") else ""
    limits = " against ".join(dict.fromkeys(str(Limit(**each)) for each in found["limits"]))
    return {
        "sentence": found["sentence"][:1].upper() + found["sentence"][1:],
        "elo": elo,
        "detail": f"{interval_text(low, high)}. {games}{manner}, at {limits}.",
    }


def run_plots(run: Run, seconds: float, seed: int, jobs: int) -> list[Plot]:
    """A run that has kept no Elo by generation plays for it now, for so many `seconds`."""
    if not run.history:
        return []
    drawn, ratings = [], run.elo_by_generation
    if not ratings and seconds > 0:
        ratings = elo_by_generation(run, math.ceil(_PAIRS_A_SECOND * seconds), seconds, seed, jobs)
    if ratings:
        games = 2 * sum(each["pairs"] for each in ratings)
        caption = f"{games:,} quick games in all, at equal nodes, with 95% intervals."
        if any(map(plots.is_upper_bound, ratings)):
            caption += " A triangle is the upper bound of a generation that lost nearly every game."
        image = plots.elo_plot(ratings, len(run.history) - 1)
        drawn.append(Plot("Elo by generation", image, caption))
    caption = (
        "On each generation's new games. The labels change as play improves, so the gap "
        "between the lines says more than their height."
    )
    holdout, fitted = (
        [math.nan if x.get(key) is None else x[key] for x in run.history]
        for key in ("holdout_mse", "train_mse")
    )
    return [*drawn, Plot("Loss", plots.loss_plot(holdout, fitted), caption)]
