"""Real engines' ways with their weights: several files, implied rows, ties and square tables."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from evallearn import DataWarning, InputError, Model, TunedWeights, export, tune
from tests.support import program, random_model

ENGINES = Path(__file__).parent / "engines"
KINDS = "pawn", "knight", "bishop", "rook", "queen", "king"


def printed(folder, files, expressions):
    """The values of some C expressions, according to the compiler."""
    lines = ["#include <stdio.h>", *(f'#include "{each}"' for each in files), "int main(void) {"]
    lines += [f'printf("%d ", {each});' for each in expressions]
    (folder / "show.c").write_text("\n".join([*lines, "}"]))
    subprocess.run([program("gcc"), "show.c"], cwd=folder, check=True)
    return list(map(int, subprocess.check_output([folder / "a.out"]).split()))


def trained(cli, out, table, *sources, options=("--label", "score")):
    starts = [word for each in sources for word in ("--from", ENGINES / each)]
    ran = cli(
        "train", ENGINES / table, *starts, "--full-phase", 24, *options, "--jobs", 1, "--out", out
    )
    assert ran.status == 0, ran.err
    return json.loads(out.read_text())


@pytest.mark.parametrize(
    ("table", "sources", "start"),
    [
        ("split.csv", ["split-values.h", "split-terms.c"], [[95, 130], [25, 60]]),
        ("repeat-rows.csv", ["repeat-rows.rs"], [[12, 30], [9, 21]]),
        ("phase-first.csv", ["phase-first.c"], [[90, 115], [310, 290], [330, 305]]),
    ],
)
def test_the_fit_starts_from_the_sources_values(tmp_path, cli, table, sources, start):
    assert list(trained(cli, tmp_path / "t.json", table, *sources)["start"].values()) == start


def test_several_files_are_copied_into_a_folder(tmp_path, cli):
    TunedWeights(["FOOT", "Pair"], np.array([[1.0, 2], [3, 4]])).save(tmp_path / "t.json")
    names = "split-values.h", "split-terms.c"
    likes = [word for name in names for word in ("--like", ENGINES / name)]
    assert (
        cli("export", tmp_path / "t.json", *likes, "--out", tmp_path / "new", "--json").json[
            "count"
        ]
        == 4
    )
    assert printed(tmp_path / "new", names, ["FOOT_MG", "FOOT_EG", "Pair"]) == [1, 2, 4 * 65536 + 3]
    own = [tmp_path / "new" / name for name in names]
    with pytest.raises(InputError, match="is an input of this command"):
        export(tmp_path / "t.json", tmp_path / "new", like=own, force=True)


def test_implied_elements_are_written_out(tmp_path):
    export(
        TunedWeights(["reach[2]"], np.array([[7.0, 9]])),
        tmp_path / "a.c",
        like=ENGINES / "short-row.c",
    )
    assert printed(tmp_path, ["a.c"], ["reach[1]", "reach[2]", "reach[3]"]) == [
        8 * 65536 + 5,
        9 * 65536 + 7,
        0,
    ]
    rust = TunedWeights(["BONUS[0][1]"], np.array([[7.0, 9]]))
    export(rust, tmp_path / "a.rs", like=ENGINES / "repeat-rows.rs")
    expected = (ENGINES / "repeat-rows.rs").read_text().replace("0); 2]", "0), S(7, 9)]")
    assert (tmp_path / "a.rs").read_text() == expected


def test_a_weight_that_does_not_fit_its_type_is_refused(tmp_path, cli):
    options = "--ridge", 0.01, "--holdout", 0
    trained(cli, tmp_path / "t.json", "narrow.csv", "narrow.h", options=options)
    with pytest.raises(InputError, match=r"line 2: .* does not fit pawn, whose type int8_t"):
        export(tmp_path / "t.json", tmp_path / "a.h", like=ENGINES / "narrow.h")


def test_a_failed_check_first_names_the_columns_that_the_source_lacks(tmp_path):
    (tmp_path / "a.h").write_text("int pawn = 100;")
    counts = np.random.default_rng(0).integers(-2, 3, (50, 2))
    with pytest.raises(InputError, match=r"^\S+a\.h lacks 1 columns, which start at 0: pair\. "):
        tune(
            counts,
            counts[:, 0] > 0,
            evals=counts @ [100, 30],
            names=["pawn", "pair"],
            start=tmp_path / "a.h",
        )


@pytest.mark.parametrize(
    "encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1251"]
)
def test_an_export_keeps_the_files_encoding(tmp_path, encoding):
    text = "int pawn = {};\r\n// " + ("пешка" if encoding == "cp1251" else "é ½")
    (tmp_path / "a.h").write_bytes(text.format(100).encode(encoding))
    export(TunedWeights(["pawn"], np.array([[93.0]])), tmp_path / "b.h", like=tmp_path / "a.h")
    assert (tmp_path / "b.h").read_bytes() == text.format(93).encode(encoding)


@pytest.mark.parametrize(
    ("old", "column", "mirror", "new"),
    [
        ("0, 100, 325, 550, 100, 325, 550", "v[1]", True, "0, 107, 325, 550, 107, 325, 550"),
        ("0, 100, 325, 550, 100, 325, 550", "v[1]", False, "0, 107, 325, 550, 100, 325, 550"),
        ("100, -100, 325, -325, 550, -550", "v[0]", True, "107, -107, 325, -325, 550, -550"),
        ("1, 100, 3, 4, 4, 3, 100, 1", "v[1]", True, "1, 107, 3, 4, 4, 3, 107, 1"),
        ("0, 100, 325, 550, 100, 325, 551", "v[1]", True, "0, 107, 325, 550, 100, 325, 551"),
        ("0, 0, 0, 0", "v[1]", True, "0, 107, 0, 0"),
        ("0, 0, 0, 0", "v[1]=-v[2]", True, "0, 107, -107, 0"),
    ],
)
def test_tied_weights_change_together(tmp_path, old, column, mirror, new):
    (tmp_path / "a.h").write_text(f"int v[] = {{{old}}};")
    tuned = TunedWeights([column], np.array([[107.0]]))
    result = export(tuned, tmp_path / "b.h", like=tmp_path / "a.h", mirror=mirror)
    assert (tmp_path / "b.h").read_text() == f"int v[] = {{{new}}};"
    assert bool(result.notes) == (new.count("107") > 1 and "=" not in column)


def test_a_tied_column_is_fitted_from_places_that_agree(tmp_path):
    (tmp_path / "a.h").write_text("int white = 90, black = -90, other = 5;")
    counts = np.random.default_rng(0).integers(-2, 3, (200, 1))
    labels, options = 1 / (1 + 10 ** (-counts[:, 0] * 120 / 400)), {"ridge": 0, "jobs": 1}
    found = tune(counts, labels, names=["white=-black"], start=tmp_path / "a.h", **options)
    export(found.model, tmp_path / "b.h", like=tmp_path / "a.h")
    assert (tmp_path / "b.h").read_text() == "int white = 120, black = -120, other = 5;"
    with pytest.raises(InputError, match="ties white to other, but their values differ"):
        tune(counts, labels, names=["white=other"], start=tmp_path / "a.h", **options)


def array(name, values):
    return f"int {name} = {{{', '.join(map(str, np.ravel(values)))}}};\n"


@pytest.fixture(scope="module")
def model():
    tables = np.rint(random_model("chess", "piece_square", 0).weights / 2) * 2
    values = [(80, 120), (310, 290), (330, 310), (470, 530), (980, 960)]
    return Model.from_weights("chess", {"material": values, "piece_square": tables})


@pytest.mark.parametrize("flip", [0, 56], ids=["a1 first", "a8 first"])
def test_a_model_goes_into_pestos_tables_either_way_up(tmp_path, reference, model, flip):
    rows = [x.split("\t") for x in (reference / "chess" / "pesto.tsv").read_text().splitlines()[1:]]
    known, text = {(kind, square): pair for kind, square, *pair in rows}, ""
    squares = ["abcdefgh"[x % 8] + str(x // 8 + 1) for x in np.arange(64) ^ flip]
    for half, phase in enumerate(("mg", "eg")):
        text += array(f"{phase}_value[6]", [known[kind, "value"][half] for kind in KINDS[:5]])
        for kind in KINDS:
            text += array(f"{phase}_{kind}_table[64]", [known[kind, x][half] for x in squares])
    text += "#define PAWN 0\nint *mg_pesto_table[] = {mg_pawn_table}, mg_table[12][64];\n"
    (tmp_path / "a.h").write_text(text)
    result = export(model, tmp_path / "b.h", like=tmp_path / "a.h")
    assert f"begin at {squares[0]}" in result.notes[0]
    asked = [
        f"{phase}_value[{kind}] + {phase}_{KINDS[kind]}_table[{square ^ flip}]"
        for kind in range(6) for square in range(8, 56) for phase in ("mg", "eg")
    ]  # fmt: skip
    values = np.vstack([model.weights_of("material"), [0, 0]])[:, None]
    expected = values + model.weights_of("piece_square").reshape(6, 64, 2)[:, 8:56]
    assert printed(tmp_path, ["b.h"], asked) == expected.ravel().tolist()


def test_a_model_goes_into_untapered_tables(tmp_path, model):
    text = array("PieceVal[13]", [0, *[100, 325, 325, 550, 1000, 50000] * 2])
    text += "".join(array(f"{name}[64]", [0] * 64) for name in ("KnightTable", "KingO", "KingE"))
    like, out = tmp_path / "a.h", tmp_path / "b.h"
    like.write_text(text + array("Mirror64[64]", np.arange(64) ^ 56))
    with pytest.raises(InputError, match="do not show which rank comes first; pass first_square"):
        export(model, out, like=like)
    with pytest.warns(DataWarning, match="left out: the pawn's table, the bishop's table"):
        export(model, out, like=like, first_square="a8")
    asked = [
        "PieceVal[1]",
        "PieceVal[7]",
        "PieceVal[12]",
        "KnightTable[1]",
        "KingO[62]",
        "KingE[62]",
    ]
    tables = model.weights_of("piece_square").reshape(6, 64, 2)
    expected = [100, 100, 50000, tables[1, 57].mean(), *tables[5, 6], 56]
    assert printed(tmp_path, ["b.h"], [*asked, "Mirror64[0]"]) == expected


RISING = np.tile(5 * (np.arange(64) // 8), (6, 1))  # by kind and square, from a1
RISING[5] *= -1
WORTH = np.array([100, 300, 320, 500, 900, 0])[:, None]
PACKED = "#define S(mg, eg) ((eg) * 65536 + (mg))\n"


@pytest.mark.parametrize(
    ("text", "asked", "meant"),
    [
        (array("psqt[2][6][64]", [RISING] * 2), "psqt[1][1][21]", lambda value, f3: f3[1]),
        (array("pst[6][8][8]", RISING[:, ::-1]), "pst[1][5][5]", lambda value, f3: f3.mean()),
        (array("pst[6][64]", RISING + WORTH), "pst[1][21]", lambda value, f3: (value + f3).mean()),
        (PACKED + array("PSQT[6][64]", [f"S({x}, {x})" for x in RISING.flat]), "PSQT[1][21]",
         lambda value, f3: f3 @ [1, 65536]),
        (array("white_pawn_table[64]", RISING[0]) + array("white_knight_table[64]", RISING[1])
         + array("black_knight_table[64]", -RISING[1, ::-1]), "black_knight_table[45]",
         lambda value, f3: -f3.mean()),
        ("#define KNIGHT_VALUE 300\n", "KNIGHT_VALUE", lambda value, f3: value.mean()),
    ],
    ids=["phase first", "by rank", "with values", "packed", "by colour", "constants"],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:.*has no place")
def test_a_knight_on_f3_finds_its_place(tmp_path, model, text, asked, meant):
    (tmp_path / "a.h").write_text(text)
    export(model, tmp_path / "b.h", like=tmp_path / "a.h")
    value, f3 = model.weights_of("material")[1], model.weights_of("piece_square")[64 + 21]
    assert printed(tmp_path, ["b.h"], [asked]) == [meant(value, f3)]


def test_another_feature_goes_by_its_name(tmp_path):
    (tmp_path / "a.h").write_text("int BishopPair = 30, Tempo = S(1, 1);")
    model = Model.from_weights("chess", {"bishop_pair": (20, 60), "tempo": (9, 5)})
    result = export(model, tmp_path / "b.h", like=tmp_path / "a.h")
    assert (tmp_path / "b.h").read_text() == "int BishopPair = 40, Tempo = S(9, 5);"
    assert result.notes == ("bishop_pair is untapered, so it has the mean of both phases",)


def test_an_exported_header_takes_another_models_weights_by_name(tmp_path, model):
    other = random_model("chess", "material,piece_square", 1)
    export(model, tmp_path / "a.h")
    export(other, tmp_path / "b.h", like=tmp_path / "a.h")
    asked = ["EVAL_MATERIAL_ENDGAME[4]", "EVAL_PIECE_SQUARE_OPENING[1][2]"]
    assert (
        printed(tmp_path, ["b.h"], asked)
        == np.rint([other.weights[4, 1], other.weights[71, 0]]).tolist()
    )
