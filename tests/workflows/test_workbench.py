import math

import numpy as np
import pytest

from evallearn import Limit, Model, Sprt, ablate, match_stats, self_play, train, try_features
from evallearn.workflows.workbench.evidence import Supply, scaled
from evallearn.workflows.workbench.trial import detectable_elo
from tests.plugin_support import EXAMPLES, declare, forgetful  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")

QUICK = Limit(movetime=0.1)
NOISE = """
    from evallearn.games.checkers import relative_squares
    from evallearn.native.random import combine
    @feature("checkers")
    def noise(board, side):
        own = relative_squares(side, board.all_pieces(side))
        return combine(own, relative_squares(side, board.all_pieces(1 - side))) & 1
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    return self_play("checkers", 600, folder, limit=Limit(nodes=100), jobs=1).path


@pytest.fixture(scope="module")
def trained(data):
    return train(data, features="material,back_rank,tempo", jobs=1).model


def test_material_is_kept_over_nothing(data):
    result = try_features(
        "checkers", "material", base="zero", data=data, sprt=Sprt(0, 100), limit=QUICK, jobs=1
    )
    assert result.decision == "keep" and result.sentence.startswith("Keep men, kings")
    assert result.holdout_gain > 0.5 and result.model.weights.min() > 20
    assert result.detectable_elo <= 100
    assert "holdout gain" in result._repr_html_()


def test_noise_gains_nothing_and_the_base_stays_frozen(data, trained, tmp_path):
    noise = declare(tmp_path, NOISE).noise
    result = try_features(
        "checkers", noise, base=trained, data=data, sprt=Sprt(50, 100), limit=QUICK, jobs=1
    )
    assert abs(result.holdout_gain) < 0.002
    assert result.decision == "drop" and result.sentence.startswith("Drop noise")
    assert np.array_equal(result.model.weights[:-1], trained.weights)
    assert result.control is trained


def test_with_refit_the_control_gains_from_the_data_too(data, trained, tmp_path):
    noise = declare(tmp_path, NOISE).noise
    poor = Model.material("checkers").with_features(trained.features)
    result = try_features(
        "checkers", noise, base=poor, data=data, refit=True, pairs=1, limit=QUICK, jobs=1
    )
    assert result.control.features == poor.features
    assert np.abs(result.control.weights_of("back_rank")).max() > 5
    assert abs(result.holdout_gain) < 0.002


def test_an_overconfident_base_is_rescaled_before_features_get_credit(data, trained):
    evidence = Supply(data, None, 0, "td", 0, 1, None, False).gather(trained, trained)
    assert evidence.best_scale(scaled(trained, 2)) == pytest.approx(
        evidence.best_scale(trained) / 2, abs=0.01
    )


def test_the_gains_error_matches_a_bootstrap_over_games(data, trained):
    evidence = Supply(data, None, 0, "td", 0, 1, None, False).gather(trained, trained)
    control = scaled(trained, 0.8)
    before, after = map(evidence._errors_by_game, (control, trained))
    draws = np.random.default_rng(0).integers(len(before), size=(2000, len(before)))
    spread = np.std(1 - after[draws].sum(axis=1) / before[draws].sum(axis=1))
    assert evidence.gain(trained, control).error == pytest.approx(spread, rel=0.15)


def test_the_detectable_gain_shrinks_as_the_root_of_the_games():
    few, many = (match_stats([n, 2 * n, 4 * n, 2 * n, n], Sprt(0, 1)) for n in (10, 40))
    error = math.sqrt(0.075 / 100) * 1600 / math.log(10)  # of the score, times Elo's slope
    assert detectable_elo(few) == pytest.approx(2 * 1.645 * error, rel=0.02)
    assert detectable_elo(many) == pytest.approx(detectable_elo(few) / 2, rel=0.02)


def test_ablation_ranks_material_first(data, trained):
    result = ablate(trained, data=data, pairs=1, limit=QUICK, jobs=1)
    worths = {each.name: each for each in result.features}
    assert set(list(worths)[:2]) == {"men", "kings"} and len(worths) == len(trained.features)
    assert worths["men"].holdout_loss > 3 * worths["men"].holdout_loss_error
    assert worths["men"].holdout_loss > 10 * abs(worths["tempo"].holdout_loss)
    assert ">back_rank<" in result._repr_html_()


def test_the_command_plays_its_own_games_and_saves_the_model(cli, tmp_path):
    plugin, out = EXAMPLES / "rook_on_seventh.py", tmp_path / "new.json"
    command = ("try", "chess", "rook_on_seventh", "--plugin", plugin, "--base", "material")
    found = cli(*command, "--games", 30, "--pairs", 2, "--movetime", 0.1, "--out", out, "--json")
    assert {"holdout_gain", "slowdown", "verdict", "decision"} <= set(found.json)
    assert (found.json["games"], found.json["verdict"]["pairs"]) == (30, 2)
    assert [each.name for each in Model.load(out).features] == ["material", "rook_on_seventh"]
    assert "--force" in cli(*command, "--out", out).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("try checkers men", "already has men"),
        ("try checkers centr", "Did you mean 'centre'"),
        ("try checkers centre --minutes 0", "minutes"),
        ("try checkers centre --pairs 0", "pairs"),
        ("try checkers centre --sprt 5", "--sprt"),
        ("try checkers centre --label x", "unknown label"),
        ("try checkers centre --games 1", "too few rows"),
        ("try checkers centre --games 5 --data DATA", "not both"),
        ("try chess tempo --data DATA", "holds checkers"),
        ("ablate zero", "no features"),
        ("ablate material --features tempo", "feature of this model"),
    ],
)
def test_bad_input(cli, data, arguments, said):
    words = [data if word == "DATA" else word for word in arguments.split()]
    done = cli(*words, *(["--base", "material"] if words[0] == "try" else []))
    assert done.status == 2 and said in done.err
