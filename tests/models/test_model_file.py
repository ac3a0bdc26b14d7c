import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evallearn import InputError, Model, feature, load_plugin
from evallearn.games.chess import relative_square
from tests.plugin_support import declare, forget_user_code, forgetful  # noqa: F401
from tests.support import random_game, random_model


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    random_model("chess", "material,tempo", seed=0).save(path)
    return path.read_text()


def load_edited(saved, path, keys, value):
    document = place = json.loads(saved)
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = value
    path.write_text(json.dumps(document))
    return Model.load(path)


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_a_model_survives_its_file(tmp_path, game):
    model = replace(random_model(game, "material,piece_square", seed=2), provenance={"a": "é"})
    model.save(tmp_path / "one.json")
    loaded = Model.load(tmp_path / "one.json")
    loaded.save(tmp_path / "two.json")
    assert np.abs(loaded.weights - model.weights).max() <= 0.0005
    assert loaded.provenance == {"a": "é"}
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()


def test_a_large_table_is_packed_and_checked(tmp_path):
    @feature("chess", 64, 65)
    def kings(board, side, terms):
        own, enemy = board.king(side), board.king(1 - side)
        terms.add(65 * relative_square(side, own) + relative_square(side, enemy))

    model, path = random_model("chess", kings, seed=3), tmp_path / "model.json"
    model.save(path)
    assert np.abs(Model.load(path).weights - model.weights).max() <= 0.25
    text = path.read_text()
    packed = json.loads(text)["features"][0]["packed"]
    for damaged in (packed[:400], "!" + packed[1:], packed[:90] + "AAAA" + packed[94:]):
        with pytest.raises(InputError, match=r"model\.json"):
            load_edited(text, path, ["features", 0, "packed"], damaged)


PAWN = ["features", 0, "weights", "pawn"]


@pytest.mark.parametrize(
    ("keys", "value", "said"),
    [
        (["version"], 3, "upgrade evallearn"),
        (["version"], None, "no format version"),
        (["format"], "other", "not an evallearn model"),
        (["game"], "go", "unknown game 'go'"),
        (["link"], "probit", "unknown link"),
        (["features", 1, "name"], "tempi", "Did you mean 'tempo'"),
        (["features", 1, "name"], "material", "listed twice"),
        (["features", 0, "weights", "duck"], [1, 1], "has no entry 'duck'"),
        (["features", 0, "weights"], {}, "lacks the weights"),
        (PAWN, [float("nan"), 0], "'material: pawn' is nan"),
        (PAWN, [0, float("inf")], "'material: pawn' is inf"),
        (PAWN, [1e9, 0], "within"),
        (PAWN, ["1", 0], "pair of numbers"),
        (PAWN, [500, 500], "a weight or a feature has changed"),
        (["probes"], {"nonsense": 0}, "bad FEN"),
    ],
)
def test_a_damaged_model_is_refused_with_its_cause(saved, tmp_path, keys, value, said):
    with pytest.raises(InputError, match=rf"bad\.json.*{said}"):
        load_edited(saved, tmp_path / "bad.json", keys, value)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@settings(max_examples=12)
@given(value=JSON)
def test_any_value_anywhere_loads_or_is_bad_input(saved, tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any.json"
    original = json.loads(saved)
    inner = [["features", 0, key] for key in ("name", "weights", "plugin", "values")]
    for keys in (*([key] for key in original), ["features", 0], *inner, PAWN):
        try:
            assert np.isfinite(load_edited(saved, path, keys, value).weights).all()
        except InputError as error:
            assert str(path) in str(error)


def test_a_cut_or_absent_file_is_refused(saved, tmp_path):
    for length in (0, 1, len(saved) // 2, len(saved) - 3):
        (tmp_path / "cut.json").write_text(saved[:length])
        with pytest.raises(InputError, match="damaged"):
            Model.load(tmp_path / "cut.json")
    with pytest.raises(InputError, match="cannot read"):
        Model.load(tmp_path / "absent.json")


def test_the_other_games_model_is_refused(saved, tmp_path, cli):
    (tmp_path / "m.json").write_text(saved)
    done = cli("analyse", "checkers", "--player", tmp_path / "m.json", "--depth", 1)
    assert done.status == 2 and "a model of chess, not of checkers" in done.err


def test_a_model_names_its_plugin_never_runs_it_and_sees_it_change(tmp_path):
    source = f"""
        open({str(tmp_path / "ran")!r}, "w").close()
        @feature("chess")
        def queens(board, side):
            return min(count(board.pieces(side, QUEEN)), 9)
    """
    path = tmp_path / "model.json"
    model = random_model("chess", declare(tmp_path, source).queens, seed=4)
    model.save(path)
    assert str(tmp_path) not in path.read_text()
    forget_user_code()
    (tmp_path / "ran").unlink()
    with pytest.raises(InputError, match=r"needs the feature 'queens', from mine\.py.*load_plugin"):
        Model.load(path)
    assert not (tmp_path / "ran").exists()

    declare(tmp_path, source + "    # a comment changes no value\n")
    positions = random_game("chess", 0)
    assert np.abs(Model.load(path).scores(positions) - model.scores(positions)).max() <= 1
    (tmp_path / "mine.py").write_text((tmp_path / "mine.py").read_text().replace(", 9)", ", 1)"))
    load_plugin(tmp_path / "mine.py")  # differs only where a side has two queens
    with pytest.raises(InputError, match=r"values of queens \(.*mine\.py, line 3\) have changed"):
        Model.load(path)
