"""Features that scale the score, from their declaration to the fit and the exports."""

import csv
import json
from contextlib import closing
from dataclasses import replace

import chess
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from evallearn import (
    InputError,
    Limit,
    Model,
    PositionFeatures,
    ablate,
    explain,
    export,
    learn,
    self_play,
    train,
    try_features,
    write_report,
)
from evallearn.datasets import GameBatch, GameRecord
from evallearn.features.form import SCALE, WEIGHT_UNIT, scaled_score
from evallearn.features.matrix import extract_rows
from evallearn.models.headroom import lay_out
from evallearn.tools.reports.sample import Sample
from evallearn.tools.workbench.evidence import scaled
from evallearn.training.fit import fit_model
from evallearn.training.solver.blocks import Block, BlockStore
from evallearn.training.solver.fit import FitSettings
from tests.plugin_support import declare, forgetful  # noqa: F401
from tests.support import random_game, random_model
from tests.training.planted import predicted

FENS = [str(x) for seed in range(40) for x in random_game("chess", seed, 300)[5::7]]
MATERIAL = [[80, 110], [300, 280], [320, 300], [450, 520], [950, 900]]
BY_PAWNS = [[-150, -200], [-120, -100], [-20, -60], [0, -30], [30, 0], [40, 20]]
PLANTED = replace(Model.zeros("chess", "material,scale_by_pawns"), weights=MATERIAL + BY_PAWNS)
ROOK_ENDING = "r7/5k2/8/8/5P2/8/8/1R4K1 w - - 0 1"
ROOKS = """
    @feature("chess", scales=True)
    def rooks_left(board, side):
        return count(board.by_kind[ROOK]) == 2
"""


def oracle(weights, fens=FENS):
    """The scores of a model with PLANTED's features, by python-chess and the manual's formula."""
    boards = [chess.Board(fen) for fen in fens]
    counts = np.array(
        [
            [[len(x.pieces(kind, side)) for kind in range(1, 6)] for side in chess.COLORS]
            for x in boards
        ]
    )
    share = np.minimum(counts.sum(axis=1) @ [0, 1, 1, 2, 4], 24)[:, None] / 24
    blended = share * weights[:, 0] + (1 - share) * weights[:, 1]
    total = ((counts[:, 0] - counts[:, 1]) * blended[:, :5]).sum(axis=1)
    pawns = np.where(total < 0, counts[:, 1, 0], counts[:, 0, 0])
    scaling = ((pawns[:, None] == np.arange(6)) * blended[:, 5:]).sum(axis=1)
    return total * 2 ** (np.minimum(scaling, 200) / 100)


def block_of(model, labels):
    rows = extract_rows(model.game, model.features, model.game.read_many(FENS))
    return Block(rows, labels.astype(np.float32), np.arange(len(rows), dtype=np.int32))


@pytest.mark.parametrize(
    ("material", "scalings", "is_packed"),
    [(1, 1, True), (1, -3, True), (1, 20, True), (60, 5, False)],
)
def test_the_search_and_the_fit_score_as_the_formula_says(material, scalings, is_packed):
    weights = PLANTED.weights * np.repeat([material, scalings], [5, 6])[:, None]
    model, expected = replace(PLANTED, weights=weights), oracle(weights)
    assert (lay_out(model.features, model._packed_weights) is not None) == is_packed
    rows = block_of(model, expected).rows
    np.testing.assert_allclose(rows.scores(weights), expected, rtol=1e-5, atol=0.05)
    np.testing.assert_allclose(model.scores(FENS), expected.clip(-20_000, 20_000), 1e-4, 1.05)


def test_weights_of_zero_change_no_score_and_whole_halvings_are_exact():
    plain = random_model("chess", "material,piece_square", seed=0)
    widened = plain.with_features("material,scales,piece_square")
    assert (widened.scores(FENS) == plain.scores(FENS)).all()
    for scaling, score in (-200, 250), (-100, 500), (100, 2000), (900, 4000), (-100_000, 0):
        for sign in 1, -1:
            assert scaled_score(sign * 1000 * WEIGHT_UNIT, scaling * WEIGHT_UNIT) == sign * score


@pytest.mark.parametrize("stretch", [1, -3])  # the second passes the largest factor
def test_the_gradient_is_that_of_the_formula(stretch):
    labels, fens = np.random.default_rng(0).integers(0, 3, len(FENS)) / 2, FENS[::8]
    weights = PLANTED.weights * np.repeat([0.2, stretch], [5, 6])[:, None] + 0.123
    block = block_of(PLANTED, labels).take(np.arange(0, len(FENS), 8))

    def loss(at):
        logits = oracle(at, fens) / SCALE
        return (np.logaddexp(0, logits) - block.labels * logits).sum()

    found = FitSettings().objective([block]).sums(weights / SCALE, gradient=True)
    steps = 1e-4 * np.eye(weights.size).reshape(-1, *weights.shape)
    slopes = [SCALE * (loss(weights + x) - loss(weights - x)) / 2e-4 for x in steps]
    assert found.loss == pytest.approx(loss(weights))
    np.testing.assert_allclose(found.gradient.ravel(), slopes, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("method", ["logistic", "texel", "linear"])
def test_a_planted_scale_is_recovered_from_zero_and_from_disk(method):
    weights = PLANTED.weights
    with closing(BlockStore(memory=0)) as blocks:
        block = block_of(PLANTED, predicted(oracle(weights)))
        for _ in range(20):  # enough rows to outweigh the faint ridge that every fit has
            blocks.append(block)
        zeros = replace(PLANTED, weights=0 * weights)
        fitted = fit_model(zeros, blocks, FitSettings(method))
    np.testing.assert_allclose(oracle(fitted.weights), oracle(weights), rtol=0.02, atol=1)
    np.testing.assert_allclose(fitted.weights[5:, 1], weights[5:, 1], atol=3)


def test_explain_credits_a_scaling_feature_with_the_points_that_it_takes():
    model = random_model("chess", "material,scales", seed=1, spread=80)
    for fen in FENS[::40]:
        found = explain(model, fen)
        assert sum(x.total for x in found.terms) == pytest.approx(found.score, abs=1.05)
        assert found.terms[0].total * found.factor == pytest.approx(found.score, abs=1.05)
        product = np.prod([x.factor for x in found.terms[1:]])
        assert min(product, 4) == pytest.approx(found.factor)


def test_a_users_feature_scales_and_is_stored_as_version_2(tmp_path, cli):
    plugin, textbook = declare(tmp_path, ROOKS), Model.material("chess")
    features = (*textbook.features, plugin.rooks_left)
    Model(textbook.game, features, [*textbook.weights, [-200, -200]]).save(tmp_path / "2.json")
    textbook.save(tmp_path / "1.json")
    for version in 1, 2:
        assert json.loads((tmp_path / f"{version}.json").read_text())["version"] == version
    mirrored = chess.Board(ROOK_ENDING).mirror().fen()
    assert Model.load(tmp_path / "2.json").scores([ROOK_ENDING, mirrored]).tolist() == [25, -25]
    said = cli("explain", tmp_path / "2.json", "--position", ROOK_ENDING).out
    assert "rooks_left × 0.25" in said and "-75.0" in said and "scaled by 0.25" in said
    declare(tmp_path, ROOKS.replace(", scales=True", ""))
    with pytest.raises(InputError, match="rooks_left scaled the score when the model was trained"):
        Model.load(tmp_path / "2.json")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("count(board.by_kind[ROOK]) == 2", "side", "colour mirror: 'rooks_left' counts for"),
        ("== 2", "== 20", "is zero in all"),
        ("scales=True", "scales=True, depends_on='pawns'", "takes no textbook or depends_on"),
    ],
)
def test_a_faulty_one_is_refused(tmp_path, old, new, said):
    with pytest.raises(InputError, match=said):
        declare(tmp_path, ROOKS.replace(old, new)).rooks_left.vet()


def test_exported_test_positions_follow_the_formula(tmp_path):
    export(PLANTED, tmp_path / "weights.h", unit=4, tests=tmp_path / "tests.csv")
    assert "pow(2, min(scaling, 200) / 100.0)" in (tmp_path / "weights.h").read_text()
    rows = list(csv.DictReader((tmp_path / "tests.csv").read_text().splitlines()))

    def column(name):
        return np.array([float(row[name]) for row in rows])

    share = column("phase") / 24
    total, scaling = (
        (share * column(f"{name} (opening)") + (1 - share) * column(f"{name} (endgame)")) / 4
        for name in ("material", "scale_by_pawns")
    )
    expected = oracle(PLANTED.weights, [row["position"] for row in rows])
    assert len(set(scaling)) > 10
    np.testing.assert_allclose(column("score"), expected, atol=0.02)
    np.testing.assert_allclose(total * 2 ** (scaling / 100), expected, atol=0.02)


def test_a_matrix_leaves_it_out_of_a_set_and_refuses_it_by_name():
    names = PositionFeatures("chess", "material,scales").get_feature_names_out()
    assert len(names) == 10
    for chosen, named in ("material,scale_by_pawns", "by_pawns"), ("scales", "exposure"):
        with pytest.raises(InputError, match=f"scale_{named} scales the score"):
            PositionFeatures("chess", chosen).fit([])


def test_the_reports_parts_sum_to_the_score_and_rescaling_spares_the_factor():
    sample = Sample.of(PLANTED, GameBatch.of([GameRecord(fen, [], 0.5) for fen in FENS]))
    assert np.abs(sample.parts[:, 1]).max() > 50
    np.testing.assert_allclose(sample.parts.sum(axis=1), sample.scores, atol=0.01)
    np.testing.assert_allclose(oracle(scaled(PLANTED, 2).weights), 2 * oracle(PLANTED.weights))


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
@pytest.mark.usefixtures("quick_verdicts")
@pytest.mark.slow
def test_every_job_takes_a_model_that_scales(tmp_path):
    data, quick, chosen = tmp_path / "games", Limit(nodes=30), "material,scales"
    self_play("checkers", 200, data, player="material", limit=quick, jobs=1)
    result = train(data, features=chosen, errors=True, jobs=1)
    plain = train(data, features="material", jobs=1)
    assert result.train_mse < plain.train_mse
    assert np.isfinite(result.uncertainty.errors[2:]).any()
    arguments = {"data": data, "pairs": 2, "limit": quick, "jobs": 1}
    trial = try_features("checkers", "scales", base=plain.model, **arguments)
    assert trial.model.weights_of("scale_endings").any()
    assert np.array_equal(trial.model.weights[:2], plain.model.weights)
    (worth,) = ablate(result.model, features="scales", **arguments).features
    assert worth.holdout_loss != 0
    result.model.save(tmp_path / "model.json")
    write_report(tmp_path / "model.json", tmp_path / "page.html", data=data)
    assert "-100 halves it" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="no column of a matrix"):
        export(data, tmp_path / "rows.npz", features="men,scale_endings")
    with pytest.raises(InputError, match="no column of a matrix"):
        train(data, features="men,scale_endings", estimator=Ridge())
    learn("checkers", tmp_path / "run", features=chosen, generations=2, jobs=1)
    assert Model.load(tmp_path / "run").weights_of("scale_endings").any()
