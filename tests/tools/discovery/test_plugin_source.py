"""The plugin that is written: it says what was searched, reads well, and keeps text as text."""

import ast
import subprocess
import sys

import numpy as np
import pytest

from evallearn import InputError, get_game, list_features, load_plugin, square_set, vocabulary
from evallearn.features.matrix import extract_rows
from evallearn.features.samples import sample_boards
from evallearn.features.vocabulary import list_sets
from evallearn.native import compiler
from evallearn.native.kernels import KernelSum
from evallearn.tools.discovery.columns import SetColumns
from evallearn.tools.discovery.plugin_source import plugin_source
from evallearn.tools.discovery.set_search import TermValues
from evallearn.tools.discovery.terms import (
    Factor,
    PatternTerm,
    SetTerm,
    in_reading_order,
    name_for,
)
from tests.plugin_support import declare, forgetful  # noqa: F401

CHECKERS = get_game("checkers")
ROWS = tuple(Factor(f"row_{row}") for row in range(1, 9))
TERMS = [
    SetTerm((Factor("men"), Factor("ahead_of_men", True), Factor("has_king", True, True))),
    SetTerm((Factor("kings"), Factor("edges", is_negated=True), Factor("to_move")), ROWS),
    SetTerm((Factor("step_targets"), Factor("step_targets", True, True)), most=4),
    PatternTerm(("1", "5", "6")),
]


def sets_of(game):
    return {each.name: each for each in list_sets(get_game(game))}


def written(folder, game, terms):
    sets, named = sets_of(game), {}
    for term in terms:
        named[name_for(term, sets, named)] = term
    (folder / "features.py").write_text(plugin_source(get_game(game), named, sets))
    return folder / "features.py"


def test_each_feature_passes_vetting_and_has_the_values_that_were_searched(tmp_path):
    load_plugin(written(tmp_path, "checkers", TERMS))
    pattern, *features = (x for x in list_features("checkers") if not x.is_built_in)
    columns = SetColumns(CHECKERS)
    rows = extract_rows(CHECKERS, features, sample_boards(CHECKERS))
    values = np.delete(rows.entries().toarray().T, -5, axis=0)  # the count 0 is not searched
    assert np.array_equal(values, TermValues(TERMS[:3], columns)(columns.sample))
    assert pattern.size == 5**3


def test_a_shared_set_is_computed_once_for_each_side(tmp_path, monkeypatch):
    head = 'from evallearn import square_set\n@square_set("checkers")\ndef mixed(board, side):'
    declare(tmp_path, f"{head}\n    return board.men(side) * 305419889\n")
    terms = [SetTerm((Factor("mixed"), Factor(name, True))) for name in ("men", "kings")]
    load_plugin(written(tmp_path, "checkers", terms))
    kernels = [x._bare_kernel for x in list_features("checkers") if not x.is_built_in]
    modules, object_file = [], compiler._object_file
    monkeypatch.setattr(
        compiler, "_object_file", lambda x, like: (modules.append(x), object_file(x, like))[1]
    )
    KernelSum(kernels, [0, 2]).load()
    assert len(kernels) == 2 and str(modules[-1]).count("305419889") == 2


@pytest.mark.parametrize("terms", [TERMS, TERMS[:1], TERMS[3:], []], ids=len)
def test_it_passes_ruff(tmp_path, terms):
    pytest.importorskip("ruff")
    file, ruff = written(tmp_path, "checkers", terms), [sys.executable, "-m", "ruff"]
    subprocess.run([*ruff, "check", "--isolated", "--select", "E,W,F,I,N,B", file], check=True)
    subprocess.run([*ruff, "format", "--isolated", "--diff", file], check=True)


def test_sentences_and_names_put_our_pieces_first():
    sets = sets_of("chess")
    factors = Factor("has_queen"), Factor("attacked_by_pawns"), Factor("knights", is_enemy=True)
    term = in_reading_order(SetTerm((Factor("centre", True, True), *factors)), sets, {"centre"})
    assert term.sentence(sets) == (
        "Our knights attacked by their pawns and not in the centre, when they have a queen."
    )
    name = name_for(term, sets, ())
    assert name == "knights_attacked_by_their_pawns_not_in_centre"
    assert name_for(term, sets, [name]) == f"{name}_2"


def test_a_users_words_stay_text(tmp_path):
    words = 'Odd """); import os  # \\N \x00 <b>\u2028 "'
    declare(
        tmp_path,
        f"""
        from evallearn import square_set
        def odd(board, side):
            return board.men(side)
        odd.__doc__ = {words!r}
        square_set("checkers", table={words!r})(odd)
        """,
    )
    term = SetTerm((Factor("odd"),), (Factor("odd"), Factor("odd", True)))
    module = ast.parse(written(tmp_path, "checkers", [term]).read_text())
    assert [type(each).__name__ for each in module.body[-2:]] == ["Assign", "FunctionDef"]
    sentence = term.sentence(sets_of("checkers"))
    assert ast.get_docstring(module.body[-1]).split() == sentence.split()


def test_a_set_without_a_docstring_is_called_by_its_name(tmp_path):
    declare(
        tmp_path,
        """
        from evallearn import condition, square_set
        @square_set("checkers")
        def outposts(board, side): ...
        @condition("checkers")
        def is_cramped(board, side): ...
        """,
    )
    term = SetTerm((Factor("men"), Factor("outposts", True), Factor("is_cramped")))
    assert term.sentence(sets_of("checkers")) == (
        "Our men in their outposts, when is cramped holds for us."
    )


@pytest.mark.parametrize("name", ["_mine", "if"])
def test_a_name_that_a_plugin_could_not_call_is_refused(name):
    def mine(board, side): ...

    mine.__name__ = name
    with pytest.raises(InputError, match="no keyword, and does not begin with _"):
        square_set("checkers")(mine)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("return board.men(0)", "line 3: faulty differs in the colour mirror"),
        ("return board.men(side) > 0", "line 3: faulty must return its squares.*@condition"),
        ("return board.men(side) << 60 >> 60", "line 3: faulty differs between plain Python"),
        ("return board.men(side) // 0", "line 5: faulty failed: ZeroDivisionError"),
    ],
)
def test_a_faulty_set_is_named_with_its_line(tmp_path, body, problem):
    head = 'from evallearn import square_set\n@square_set("checkers")\ndef faulty(board, side):'
    declare(tmp_path, f"{head}\n    {body}\n")
    with pytest.raises(InputError, match=problem):
        SetColumns(CHECKERS)


def test_a_games_own_set_cannot_be_replaced_and_a_missing_one_is_explained(tmp_path):
    with pytest.raises(InputError, match="men: this name is checkers's own"):
        declare(tmp_path, 'import evallearn\n@evallearn.square_set("checkers")\ndef men(b, s): ...')
    with pytest.raises(AttributeError, match="once that plugin is loaded"):
        vocabulary("checkers").outposts  # noqa: B018
