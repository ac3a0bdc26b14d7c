from dataclasses import replace

import numpy as np
import pytest

from evallearn import Model
from evallearn.features.matrix import record_terms
from evallearn.features.terms import Record
from evallearn.games.backgammon import BAR, WHITE, opposite_points
from evallearn.games.backgammon.notation import move_steps
from tests.backgammon_support import START_ID, set_up
from tests.support import random_game, random_model


def whites_terms(name, position):
    model, record = Model.zeros("backgammon", name), Record()
    record_terms(model.bind(), position.board, record)
    labels = model.features[0].labels()
    whites = [index for index in range(record.count) if record.sides[index] == WHITE]
    return {labels[record.indices[index]]: record.values[index] for index in whites}


@pytest.fixture(scope="module")
def positions():
    return [each for seed in range(3) for each in random_game("backgammon", seed, 600)]


def test_material_is_the_pip_count():
    model = Model.material("backgammon")
    assert [each.name for each in model.features] == ["pips"]
    assert model.score(START_ID) == 0
    assert model.score(set_up({6: 2}, {BAR: 1})) == 2 * (25 - 12)


def test_every_feature_is_symmetric_and_stays_in_its_table(positions):
    model, record = random_model("backgammon", "all", 0), Record()
    assert (model.scores(positions) == -model.scores([x.mirror() for x in positions])).all()
    evaluator, used = model.bind(), np.zeros(len(model.weights))
    extremes = [set_up({BAR: 15}, {BAR: 15}), set_up({}, {BAR: 15}), set_up({1: 15}, {24: 0, 1: 1})]
    for position in positions + extremes:
        record_terms(evaluator, position.board, record)  # recording checks each index
        assert np.isfinite(record.values.to_numpy()[: record.count]).all()
        used[record.indices.to_numpy()[: record.count]] = 1
    seen = replace(model, weights=np.column_stack([used, used]))
    assert [each.name for each in seen.features if not seen.weights_of(each.name).any()] == []


@pytest.mark.parametrize(
    ("distance", "rolls"),
    [(1, 11), (2, 12), (3, 14), (4, 15), (5, 15), (6, 17), (7, 6), (8, 6), (9, 5), (10, 3),
     (11, 2), (12, 3), (13, 0), (15, 1), (16, 1), (18, 1), (20, 1)],
)  # fmt: skip
def test_shots_are_those_of_the_standard_table(distance, rolls):
    terms = whites_terms("shots", set_up({24: 1}, {1 + distance: 1}))
    assert 36 * terms.get("on roll hit 0 home points", 0) == pytest.approx(rolls)


def test_shots_agree_with_the_move_generator(positions):
    compared, excesses = 0, 0
    for position in [x for x in positions if x.is_chance and x.ply][::5]:
        position = position if position.board.turn == WHITE else position.mirror()
        if position.is_over() or not position.board.has_contact():
            continue
        blots, hitting = opposite_points(position.board.blots(1)) & ~1, 0
        for roll, chance in position.chances():
            steps = (x for move in position.play(roll).legal_moves() for x in move_steps(move))
            hitting += chance * any(blots >> target & 1 for _, target in steps)
        terms = whites_terms("shots", position)
        found = sum(value for label, value in terms.items() if label.startswith("on roll hit"))
        assert found >= hitting - 1e-6, position
        compared, excesses = compared + (hitting > 0), excesses + (found > hitting + 1e-6)
    # The feature also counts the rare hit that is illegal for leaving the other die unplayable.
    assert compared > 20 and excesses <= 0.05 * compared


def test_only_points_and_blots_in_the_enemys_way_count():
    position = set_up({1: 1, 2: 2, 4: 2, 5: 2, 6: 2, 7: 2, 10: 1}, {22: 2})
    assert whites_terms("primes", position) == {"two back 4 long": 1}
    assert whites_terms("blots", position) == {"on roll outside 0 home points": 1}


def test_a_full_prime_contains_every_roll():
    terms = whites_terms("containment", set_up(dict.fromkeys(range(2, 8), 2), {24: 1}))
    assert terms["on roll rearmost 5 home points"] == 1


def test_products_multiply_each_two_measures():
    position = set_up({21: 2, 13: 3, 6: 4, 5: 3, 2: 1}, {BAR: 1, 18: 1, 8: 5, 6: 5, 5: 3})
    terms = whites_terms("products", position)
    measures = {
        "shots": (17 + 1) // 2,  # from 13 to 7; and a 14 cannot be rolled
        "home points": 2 * 2,
        "back checkers": 2 * 2,
        "blots": 2 * 1,
        "rearmost": 2 * (21 - 2) // 3,
        "dead checkers": 1 + 2,
        "spare pips": (4 + 3 * 8) // 5,
        "builders": 2 * (7 - 6),
        "anchor": 2 * (25 - 21),
        "borne off": 2,
        "lead": (128 - 122 + 3) // 6,
    }
    for name, level in measures.items():
        assert terms[f"{name} enemy on the bar"] == level * 4 / 32, name
    assert "on the bar enemy on the bar" not in terms


def test_patterns_of_points_and_of_the_last_two():
    position = set_up({8: 3, 6: 7, 5: 2, 4: 1, 1: 2}, {22: 2})
    assert whites_terms("clearing", position) == {"on roll 8 3 two from 6 or more others": 1}
    patterns = whites_terms("point_patterns", position)
    assert len(patterns) == 21 and "3 enemy point blot point stack" in patterns


def test_the_bar_anchors_and_checkers_off():
    position = set_up({BAR: 2, 24: 2, 21: 2}, {6: 2, 5: 2, 3: 2})
    assert whites_terms("bar", position) == {"on roll two 3 home points": 1}
    assert whites_terms("anchors", position) == {"21 3 home points": 1}
    assert whites_terms("borne_off", position) == {"contact 9": 1}


def test_the_race_begins_when_the_last_checkers_have_passed():
    assert whites_terms("race", set_up({13: 1}, {13: 1})) == {}
    edges = [
        whites_terms("race", set_up({6: 14, x: 1}, {6: 14, 9: 1}))["winning"] for x in (1, 9, 15)
    ]
    assert 1 > edges[0] > edges[1] > 0 > edges[2] > -1
    assert whites_terms("race", set_up({1: 2}, {12: 15}))["gammon"] > 0.99
    assert "gammon" not in whites_terms("race", set_up({1: 2}, {12: 14}))
