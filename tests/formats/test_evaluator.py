"""Exported evaluators, built by gcc and g++, give the scores of the models that they came from."""

import subprocess

import numpy as np
import pytest

from evallearn import InputError, Model, TunedWeights, export
from evallearn.models.opening import open_model
from tests.evaluator_support import (
    BAD,
    CHECKED,
    CPP,
    REAL_GAMES,
    C,
    build,
    real_positions,
    scores_of,
)
from tests.plugin_support import declare, forgetful  # noqa: F401
from tests.support import random_model


@pytest.mark.parametrize("game", REAL_GAMES)
@pytest.mark.slow
def test_a_shipped_model_scores_real_positions_exactly(tmp_path, reference, game):
    model, texts = open_model("default", game), real_positions(reference, game, 10_000)
    export(model, tmp_path / "e.c", "evaluator")
    expected = model.scores(texts).tolist()
    for compiler in (C, CPP):
        build(tmp_path, compiler)
        assert scores_of(tmp_path, texts) == expected
    source = " ".join((tmp_path / "e.c").read_text().replace("//", " ").split())
    for each in model.features:
        assert f" {each.name}(" in source
        assert each.description in source


USERS = r'''
import math
from evallearn import pair_feature, pattern, vocabulary

sets = vocabulary("chess")

def cover(board, side, cell):
    square = relative_square(side, cell)
    return contains(sets.attacked_by_knights(board, side), square) + (board.en_passant != 64)

pattern("chess", "cover", "e4 d4", "c3 f3", read=cover, states=3)

@pair_feature("chess", ["*/ #error", "ends in \\"], 8, to_move=True)
def switch(kind, place, other_kind, other_place, terms):
    """A name that C has, and a docstring that ends in ??/"""
    if kind <= KNIGHT and other_kind == 6 + KING:
        terms.add((kind, abs(file_of(place) - file_of(other_place))), math.sqrt(1 + place))
'''


@pytest.mark.slow
def test_users_features_and_pair_tables_are_exported(tmp_path, positions):
    declare(tmp_path, USERS)
    features = "in_check,pair_offsets,scale_by_pawns,cover,switch"
    model, texts = random_model("chess", features, 0, spread=5), positions("chess")[:1000]
    export(model, tmp_path / "e.c", "evaluator")
    build(tmp_path, [*CPP, "-fsyntax-only"])
    build(tmp_path, CHECKED)
    assert scores_of(tmp_path, texts) == model.scores(texts).tolist()


# A caller with its own board and attacks: a white rook on a1 and the kings on e1 and e8.
OWN_ATTACKS = r"""
#include <stdio.h>
#include "e.h"
uint64_t evallearn_bishop_attacks(int square, uint64_t occupied) { return occupied & 0 << square; }
uint64_t evallearn_rook_attacks(int square, uint64_t occupied) {
    return square == 0 && occupied == 0x1000000000000011 ? 0x10100 : 0;
}
int main(void) {
    EvallearnPosition position = {{0x11, 1ull << 60}, {0, 0, 0, 1, 0, 0x10 | 1ull << 60}, 1, 0, 0};
    return printf("%d %d", evallearn_evaluate(&position, 0), evallearn_self_test() > 0) < 0;
}
"""


def test_the_caller_may_bring_its_own_attacks_and_the_self_test_checks_them(tmp_path):
    weights = {"mobility": {"rook": 10}, "castling_rights": 3}
    export(Model.from_weights("chess", weights), tmp_path / "e.c", "evaluator")
    build(tmp_path, [*C, "-DEVALLEARN_OWN_ATTACKS"], OWN_ATTACKS)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == "23 1"


def test_checkers_text_is_read_as_the_game_reads_it(tmp_path):
    texts = [
        "B:W21-32:B1-12", "w:b1,K2,:wk30-K31.", " W : W K1 , 9 : B 5 :H0:F12", "B:W5:B", "W:W5:B",
        "", "B", "B:W21", "B:W21:B21", "B:W1:B5", "B:W33:B5", "B:W22-21:B5", "B:W21:W22",
        "X:W21:B5", "B:W21:B5x", "B:W21:B0", "B:W21:B5:", "B:W21K:B5",
        "B:W21:B123456789012345678901",
    ]  # fmt: skip
    model = random_model("checkers", "men,kings,piece_square,tempo,pairs", 1)
    export(model, tmp_path / "e.c", "evaluator")
    build(tmp_path, CHECKED)
    problems = model.game.position_problems(texts)
    expected = [BAD if at in problems else model.score(text) for at, text in enumerate(texts)]
    assert scores_of(tmp_path, texts) == expected
    assert expected.count(BAD) == len(texts) - 4


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ("board, side", "line 4: .* the board's halfmove_clock"),
        ("board", "line 2: .* plain Python"),
    ],
)
def test_a_feature_that_cannot_be_translated_is_refused_with_its_line(tmp_path, parameters, cause):
    body = f"""
        @feature("chess")
        def impatience({parameters}):
            return board.halfmove_clock
    """
    declare(tmp_path, body)
    with pytest.raises(InputError, match=rf"mine\.py, {cause}"):
        export(Model.zeros("chess", "impatience"), tmp_path / "e.c", "evaluator")
    assert not list(tmp_path.glob("e.*"))


@pytest.mark.parametrize(
    ("source", "name", "options", "cause"),
    [
        (Model.material("nim"), "e.c", {}, "for chess and checkers, and not for nim"),
        (TunedWeights(["a"], np.ones((1, 1))), "e.c", {}, "no features"),
        (Model.from_weights("checkers", {"men": 99_999}), "e.c", {}, "could overflow"),
        ("material", "e.h", {}, "ends in .c"),
        ("material", 'a"b.c', {}, "a plainer name"),
        ("material", "e.c", {"unit": 4}, "unit does not apply"),
        ("material", "mine.c", {}, r"mine\.h already exists"),
    ],
)
def test_what_cannot_be_an_evaluator_is_refused(tmp_path, source, name, options, cause):
    (tmp_path / "mine.h").write_text("mine")
    with pytest.raises(InputError, match=cause):
        export(source, tmp_path / name, "evaluator", **options)
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [("mine.h", "mine")]
