"""Every route of `train` gives a model that beats `material`; and what cannot, is refused."""

import csv
import functools
import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from evallearn import (
    DataWarning,
    Limit,
    Model,
    export,
    import_files,
    info,
    match,
    self_play,
    train,
    weight_errors,
    write_report,
)
from evallearn.features.matrix import extract_rows
from evallearn.models.piece_values import piece_values
from tests.training.planted import planted_model, store

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    @functools.cache
    def of(game, count):
        return self_play(game, count, tmp_path_factory.mktemp(game), limit=Limit(depth=2)).path

    return of


@pytest.mark.parametrize("game", ["chess", "checkers"])
@pytest.mark.parametrize(
    ("count", "route"),
    [
        (300, {"method": "linear"}),
        (1500, {"method": "linear", "label": "outcome"}),
        (300, {"estimator": LinearRegression()}),
    ],
    ids=["linear", "outcome", "estimator"],
)
@pytest.mark.slow
def test_the_route_beats_material(games, game, count, route):
    """The README's examples play the default route and the rollouts."""
    model = train(games(game, count), **route).model
    assert match(game, model, "material", limit=Limit(depth=3), pairs=60).stats.elo_low > 20
    worth = piece_values(model)
    order = ["pawn", "knight", "rook", "queen"] if game == "chess" else ["man", "king"]
    assert sorted(order, key=worth.get) == order


@pytest.mark.parametrize("arrangement", ["named", "named and shuffled", "in order", "shuffled"])
@pytest.mark.slow
def test_the_holdout_of_a_table_does_not_split_games(games, tmp_path, arrangement):
    """The labels are each game's own luck, so no honest measurement finds a gain."""
    export(games("checkers", 300), tmp_path / "all.csv", quiet_only=True)
    rows, generator = list(csv.DictReader((tmp_path / "all.csv").open())), random.Random(0)
    luck = [generator.randrange(2) for _ in range(300)]
    if "shuffled" in arrangement:
        generator.shuffle(rows)
    with (tmp_path / "some.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["fen", "result", "game" if "named" in arrangement else "note"])
        writer.writerows((x["fen"], luck[int(x["game"])], f"g{x['game']}") for x in rows)
    start = Model.zeros("checkers", "row_patterns,king_pairs")
    data = import_files("checkers", tmp_path / "some.csv", tmp_path / "data", view="first").path
    found = train(data, start=start, label="outcome", jobs=1)
    said = {"in order": "game by game", "shuffled": "unknown"}.get(arrangement, "names")
    assert said in found.guesses[0]
    assert np.abs(found.model.weights).max() < 3


def test_inverted_labels_are_refused_and_replace_no_model(played, cli, tmp_path):
    records = [replace(x, result=1 - x.result, scores=()) for x in played("chess")]
    backward = store(tmp_path / "backward", "chess", records)
    Model.material("chess").save(tmp_path / "good.json")
    for features in ("material", "piece_square"):
        command = ["train", backward.path, "--features", features, "--force"]
        done = cli(*command, "--out", tmp_path / "good.json")
        assert (done.status, "run against material" in done.err) == (2, True)
    assert Model.load(tmp_path / "good.json").weights[4, 0] == 900


def test_a_models_warnings_stay_with_it(played, cli, tmp_path):
    few = store(tmp_path / "few", "checkers", list(played("checkers"))[:5])
    with pytest.warns(DataWarning, match="rows are few"):
        train(few, holdout=0, jobs=1).model.save(tmp_path / "m.json")
    assert any("rows are few" in x for x in info(tmp_path / "m.json")["warnings"])
    said = cli("info", tmp_path / "m.json").out
    assert "rows are few" in said and "piece values" in said and "{" not in said
    write_report(tmp_path / "m.json", tmp_path / "m.html", data=few.path, jobs=1)
    assert "rows are few" in (tmp_path / "m.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options",
    [
        {"holdout": 0.5, "seed": 3},
        {"label": "rollout", "rollouts": 2, "rollout_model": "material", "rollout_cutoff": 3},
        {"prior": "material", "ridge": 5000, "method": "texel"},
    ],
)
def test_weight_errors_measures_the_models_own_fit(played, options):
    data = played("checkers")
    found = train(data, features="men,kings,piece_square", errors=True, jobs=1, **options)
    again = weight_errors(found.model, data, jobs=1)
    np.testing.assert_allclose(again.errors, found.uncertainty.errors, rtol=1e-3)


def test_large_tables_wait_for_rows_unless_they_are_named(played, monkeypatch, tmp_path):
    few = store(tmp_path, "backgammon", list(played("backgammon"))[:20])

    def names(**options):
        found = train(few, ridge=1000, jobs=1, **options)
        return {each.name for each in found.model.features}

    assert "pairs" not in names() and "pair_offsets" in names(features="pips,pair_offsets")
    monkeypatch.setattr("evallearn.training.trainer.LARGE_ROWS", 100)
    assert "pairs" in names()


@pytest.mark.parametrize("flag", ["--all-positions", "--no-centre"])
def test_an_option_for_games_is_refused_for_coefficients(cli, tmp_path, flag):
    (tmp_path / "a.csv").write_text("label,a\n1,1\n0,-1\n")
    done = cli("train", tmp_path / "a.csv", flag, "--out", tmp_path / "t.json")
    assert (done.status, f"{flag} does not apply to coefficients" in done.err) == (2, True)


def test_a_dataset_gives_its_positions(played):
    data = played("checkers")
    texts, results, numbers = data.positions(quiet_only=False)
    first = data[0]
    assert texts[len(first.moves)] == str(data.game.position(first.start).play_all(first.moves))
    assert (results[numbers == 0] == first.result).all() and len(texts) == data.summary().positions
    assert 0 < len(data.positions().texts) < len(texts)


def test_folded_rows_score_as_before_while_the_frozen_weights_only_scale(positions):
    model = planted_model("chess", "material,piece_square,drawish,tempo", 0, 30)
    rows = extract_rows(model.game, model.features, model.game.read_many(positions("chess")[:200]))
    frozen = np.arange(len(model.weights)) < 389
    folded, weights = rows.folded(model.weights, frozen), model.weights.copy()
    weights[frozen] *= 0.7
    weights[-1] = 99
    assert len(folded.indices) <= 2 * len(rows) < len(rows.indices) / 4
    np.testing.assert_allclose(folded.scores(weights), rows.scores(weights), rtol=1e-4, atol=1e-3)
