import html
import math
from dataclasses import replace

import numpy as np

from evallearn import Model
from evallearn.tools.reports.trial_page import write_trial_page
from evallearn.tools.reports.weights import feature_views


def test_a_trials_page_takes_unbounded_intervals_and_names_stay_text(tmp_path):
    model = Model.zeros("chess", "material,tempo")
    model, hostile = replace(model, weights=np.full((6, 2), 0.03)), "<script>$x^$</script>"
    unbounded, narrow = (2, 800.0, -math.inf, math.inf), (900, 6.25, 1.0, 11.5)
    for history, said in (
        ([], "Figures"),
        ([unbounded], "unbounded to unbounded"),
        ([unbounded, narrow], "+1.0 to +11.5"),
    ):
        write_trial_page(
            tmp_path / "trial.html", title=hostile, sentence=hostile, figures=[(hostile, hostile)],
            history=history, bounds=(0, 5), model=model, features=model.features[1:],
        )  # fmt: skip
        page = (tmp_path / "trial.html").read_text(encoding="utf-8")
        assert said in page and ("<img" in page) == bool(history)
        assert "<script" not in page and html.escape(hostile) in page
        assert "+0.030" in page and "material" not in page


def test_only_an_ordered_axis_is_drawn_as_a_curve():
    model = Model.zeros("chess", "passed_pawns,king_safety,threats")
    weights = np.zeros(model.weights.shape)
    for rank, weight in ((2, 10), (3, 20), (7, 100)):
        weights[model.weight_names().index(f"passed_pawns: connected rank {rank}")] = weight, -5
    weights[-1] = 7
    passed, safety, threats = feature_views(replace(model, weights=weights), model.features)
    (curve,) = passed.curves
    opening, endgame = curve.lines
    assert curve.title == "connected, rank n"
    assert [x.text for x in opening] == ["rank 2: +10.0", "rank 3: +20.0", "rank 7: +100.0"]
    assert {x.text: x.place for x in curve.x_ticks}["7"] == opening[-1].x
    heights = {x.text: x.place for x in curve.y_ticks}
    assert opening[-1].y == heights["100"] < heights["0"] < endgame[0].y
    assert not safety.curves and len(safety.listed) == 5
    assert threats.listed[0] == ("to move king on guarded queen", ["+7.0", "+7.0"])
