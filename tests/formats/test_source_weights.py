"""Weights in an engine's own source. Compilers say what the rewritten files mean."""

import csv
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from evallearn import DataWarning, InputError, Model, TunedWeights, explain, export, tune
from evallearn.formats.source_weights import SourceWeights
from tests.support import program, random_model
from tests.training.planted import engine_data, predicted

C = """\
#include <stdio.h>
#define S(mg, eg) ((eg) * 65536 + (mg))
#define TEMPO S(10, -2) // was S(9, 9)
/* const int passer[] = {S(1, 1)}; */
const char *name = "passer = {S(2, 2)};";
static const int passer[][2] = {
    {0,          S(  -5,  20)},  // rank 2, and a stray }
    {S(+3, 0x10), S( 30, -90),},
};
enum { PawnMg = 82, PawnEg = 94 };
int centre[2][2] = {1, 2, 3, 4};
const double mg_scale[] = {0.5f}, eg_scale[] = {-1.25};
int other = S(7, 8) * 2;
int main(void) {
    int tempo = 0;
    printf("%d %d %d %d %d %d %g", passer[0][0], passer[0][1], TEMPO, PawnEg, centre[1][0], other,
           eg_scale[0]);
    return tempo;
}
"""
RUST = """\
struct S(i32, i32);
macro_rules! s { ($a:expr, $b:expr) => { S($a, $b) }; }
#[rustfmt::skip]
pub const PASSER: [[S; 2]; 1] = [[s!(1_000, -2i32), S(3, 4)]];
static ROOK: &'static [(i32, i32)] = &[(5, 6)];
const EMPTY: [i32; 4] = [0; 4];
fn main() { print!("{} {} {} {}", PASSER[0][0].0, PASSER[0][1].1, ROOK[0].0, EMPTY[0]); }
"""
IN_C = {
    "passer[0][0]": (0, 0), "passer[0][1]": (-5, 20), "passer[1][0]": (3, 16), "tempo": (10, -2),
    "pawn": (82, 94), "centre[1]": (3, 4), "scale[0]": (0.5, -1.25),
}  # fmt: skip
IN_RUST = {"passer[0][0]": (1000, -2), "passer[0][1]": (3, 4), "rook[0]": (5, 6)}


def values_in(path, *names):
    places = SourceWeights(path).find(dict.fromkeys(names, True))
    return {name: place.values for name, place in places.items()}


def packed(opening, endgame):
    return endgame * 65536 + opening


@pytest.mark.parametrize(
    ("name", "text", "old", "compiler", "printed"),
    [
        ("a.c", C, IN_C, "cc",
         [packed(-100, -100), packed(-105, -80), packed(-90, -102), -6, -97, packed(14, 16),
          -101.25]),
        ("a.rs", RUST, IN_RUST, "rustc", [900, -96, -95, 0]),
    ],
    ids=["c", "rust"],
)  # fmt: skip
def test_weights_are_read_and_written_in_their_own_shapes(
    tmp_path, name, text, old, compiler, printed
):
    like, out = tmp_path / name, tmp_path / f"new_{name}"
    like.write_bytes(text.replace("\n", "\r\n").encode())
    assert values_in(like, *old) == old
    export(TunedWeights(list(old), np.array(list(old.values())) - 100), out, like=like)
    assert out.read_bytes().count(b"\r\n") == text.count("\n")
    subprocess.run([program(compiler), out, "-o", tmp_path / "main"], check=True)
    assert list(map(float, subprocess.check_output([tmp_path / "main"]).split())) == printed


@pytest.mark.parametrize(
    "text",
    [
        "constexpr std::array<std::array<Score, 1>, 2> kTable = {{ {{S(1, 2)}}, {{S(3, 4)}} }};",
        "inline constexpr Score k_table[2][1] {{make_score(1, 2)}, {make_score(3, 4)}};",
        "static const int EVAL_K_TABLE_OPENING[2][1] = {{1}, {3}},\nK_TABLE_EG[2][1] = {2, 4};",
        "namespace a { struct B { static constexpr S KTable[N][N] = {{{1, 2}}, {{3, 4}}}; }; }",
    ],
)
def test_other_spellings_of_a_table(tmp_path, text):
    (tmp_path / "a.hpp").write_text(text)
    found = values_in(tmp_path / "a.hpp", "k_table[1][0]", "k_table[2][0]")
    assert found == {"k_table[1][0]": (3, 4)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nint a[] = {1, PAWN + 2};", "line 2: a has 'PAWN \\+ 2'"),
        ("int a[] = {1, -S(1, 2)};", "not a number or a pair"),
        ("int a[] = {1, 010};", "not a number or a pair"),
        ("int a[] = {[1] = 5, [0] = 6};", "not a number or a pair"),
        ("int a[] = {1,\n#if X\n2,\n#endif\n3};", "not a number or a pair"),
        ("int a[] = {\n#if X\n2,\n#endif\n3, 4};\n", "not a number or a pair"),
        ("int a[] = {1, 2", "not a number or a pair"),
        ("int a[] = {S(1, 2), 7};", "a lone number among packed pairs"),
        ("int a[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};", "a row of a"),
        ("int a = 1;", "has 0 indices"),
        ("#if X\nint a[] = {1, 2};\n#else\nint a[] = {3, 4};\n#endif", "line 4: .* on line 2"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(tmp_path, text, cause):
    (tmp_path / "a.h").write_text(f"int b = 1; {text}")
    with pytest.raises(InputError, match=cause):
        values_in(tmp_path / "a.h", "a[1]")


@pytest.mark.filterwarnings("ignore:.*match the results poorly")
def test_one_number_for_both_phases_stays_one_number(tmp_path):
    matrix, phases, _, _ = engine_data(0, columns=3)
    opening, endgame = (matrix @ np.array([[50, 90], [25, 25], [0, 0]])).T
    labels = predicted((opening * phases + endgame * (24 - phases)) / 24)
    like, names = tmp_path / "a.h", ["pawn", "tempo", "new"]
    like.write_text("int pawn = S(40, 40);\nint tempo = 5;\n")
    with pytest.warns(DataWarning, match="lacks 1 columns, which start at 0: new"):
        found = tune(matrix, labels, phases=phases, full_phase=24, names=names, start=like, ridge=0)
    with pytest.warns(DataWarning, match="no place for 1 weights"):
        export(found.model, tmp_path / "b.cpp", like=like)
    assert (tmp_path / "b.cpp").read_text() == "int pawn = S(50, 90);\nint tempo = 25;\n"
    with pytest.raises(InputError, match="has one number for tempo"):
        export(TunedWeights(["tempo"], np.array([[1.0, 9]])), tmp_path / "c.h", like=like)


def test_a_model_comes_with_test_positions(tmp_path):
    model = random_model("chess", "material,mobility,king_safety", 0)
    model = replace(model, weights=np.rint(model.weights))
    export(model, tmp_path / "w.h", unit=4, tests=tmp_path / "tests.csv")
    rows = list(csv.DictReader((tmp_path / "tests.csv").read_text().splitlines()))
    assert len({row["position"] for row in rows}) == 200
    assert rows[0]["position"] in (tmp_path / "w.h").read_text()
    for row in rows[::10]:
        found, share = explain(model, row["position"]), int(row["phase"]) / 24
        assert float(row["score"]) == pytest.approx(found.score, abs=1)
        for term in found.terms:
            opening, endgame = (int(row[f"{term.feature} ({x})"]) for x in model.form.columns)
            assert (share * opening + (1 - share) * endgame) / 4 == pytest.approx(term.total)


def test_a_weight_that_rounds_to_nothing_is_warned_of(tmp_path, recwarn):
    model = replace(Model.zeros("checkers", "men,tempo"), weights=[[100, 100], [0.2, 0]])
    with pytest.warns(
        DataWarning, match="tempo, at most 0.2 in size, rounds to 0; unit=4 would keep it"
    ):
        export(model, tmp_path / "w.h")
    export(model, tmp_path / "w.rs", unit=4)
    assert "TEMPO_OPENING: i32 = 1;" in (tmp_path / "w.rs").read_text()
    assert not recwarn
