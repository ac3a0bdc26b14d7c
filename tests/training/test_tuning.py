import gzip
import subprocess

import numpy as np
import pytest
from scipy import sparse

from evallearn import InputError, TunedWeights, tune
from tests.support import program
from tests.training.planted import engine_data, predicted

NAMES = ["pawn", "tempo", "psqt[0][0]", "psqt[0][1]", "psqt[1][1]"]
MATRIX, PHASES, WEIGHTS, LABELS = engine_data(0)
EXACT = {"ridge": 0, "full_phase": 24, "jobs": 1}


def table(rows=None):
    lines = [",".join(["game", "label", "phase", *NAMES])]
    for row, cells in enumerate(MATRIX.toarray()[:rows]):
        lines.append(",".join(map(str, [f"g{row // 10}", LABELS[row], PHASES[row], *cells])))
    return "\n".join(lines) + "\n"


def test_a_table_is_tuned_and_exported_as_c(tmp_path, cli):
    (tmp_path / "c.csv").write_text(table())
    out = tmp_path / "w.json"
    arguments = ["--ridge", 0, "--full-phase", 24, "--out", out, "--json"]
    found = cli("train", tmp_path / "c.csv", *arguments).json
    assert found["weights"] == 10
    assert found["holdout_rows"] % 10 == 0 < found["holdout_rows"]
    np.testing.assert_allclose(TunedWeights.load(out).weights, WEIGHTS, atol=0.3)
    finished = cli("export", out, "--format", "c", "--out", tmp_path / "w.h")
    assert finished.status == 0, finished.err
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "w.h"\nint main(void) '
        '{ printf("%d %d", EVAL_PAWN_OPENING, EVAL_PSQT_ENDGAME[1][1]); }'
    )
    subprocess.run([program("cc"), "main.c", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "main"]).split()
    assert list(map(int, printed)) == pytest.approx([WEIGHTS[0, 0], WEIGHTS[4, 1]], abs=0.8)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace(".", ",").encode(),
        lambda text: f"My engine\n\n{text.replace(',', chr(9))}\n\t\t\n".encode("utf-16"),
        lambda text: gzip.compress(text.replace("pawn,", '"pawn", ').encode()),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, save):
    (tmp_path / "clean.csv").write_text(table(200))
    (tmp_path / "saved.csv").write_bytes(save(table(200)))
    clean, saved = (tune(tmp_path / name, **EXACT).model for name in ("clean.csv", "saved.csv"))
    assert saved.names == NAMES
    np.testing.assert_array_equal(saved.weights, clean.weights)


def test_a_sparse_matrix_brings_its_labels_inside_or_beside_it(tmp_path):
    sparse.save_npz(tmp_path / "x.npz", MATRIX.tocsc())
    (tmp_path / "y.csv").write_text(table())
    with np.load(tmp_path / "x.npz") as parts:
        np.savez(tmp_path / "all.npz", label=LABELS, phase=PHASES, names=NAMES, **parts)
    inside = tune(tmp_path / "all.npz", **EXACT).model
    beside = tune(tmp_path / "x.npz", tmp_path / "y.csv", **EXACT).model
    assert (inside.names, beside.names[4]) == (NAMES, "weights[4]")
    np.testing.assert_allclose(inside.weights, WEIGHTS, atol=0.3)
    np.testing.assert_allclose(beside.weights, WEIGHTS, atol=0.3)
    with pytest.raises(InputError, match="a CSV file as labels"):
        tune(tmp_path / "x.npz")


def test_a_matrix_that_points_outside_itself_is_refused(tmp_path):
    parts = {"format": "csr", "shape": (1, 2), "data": [1.0], "indptr": [0, 1], "label": [1.0]}
    np.savez(tmp_path / "x.npz", indices=[9], **parts)
    with pytest.raises(InputError, match="indices"):
        tune(tmp_path / "x.npz")
    (tmp_path / "x.npz").write_text("text")
    with pytest.raises(InputError, match="not a SciPy sparse matrix"):
        tune(tmp_path / "x.npz")


def test_offset_scale_and_frozen_weights_are_in_the_engines_units(tmp_path):
    offsets = np.random.default_rng(1).normal(0, 80, len(LABELS))
    labels = predicted(2 * (MATRIX @ WEIGHTS[:, 0] + offsets))
    matrix, names = np.column_stack([MATRIX.toarray(), offsets]), [*NAMES, "offset"]
    options = {"names": names, "scale": 200, "ridge": 0, "jobs": 1}
    found = tune(matrix, labels, **options).model
    assert found.names == NAMES
    np.testing.assert_allclose(found.weights, WEIGHTS[:, :1], atol=0.3)
    TunedWeights(["psqt[0][1]"], np.array([[7.0]])).save(tmp_path / "old.json")
    held = tune(matrix, labels, start=tmp_path / "old.json", freeze="psqt", **options).model
    assert held.weights[2:, 0] == pytest.approx([0, 7, 0])


@pytest.mark.filterwarnings("ignore:.*rows are few")
def test_a_million_weights_are_fitted():
    generator, rows, width = np.random.default_rng(2), 4000, 500_000
    columns = generator.choice(width, 400, replace=False)
    terms = generator.choice([-1.0, 1.0], 4 * rows), generator.choice(columns, 4 * rows)
    matrix = sparse.csr_array((*terms, np.arange(rows + 1) * 4), (rows, width))
    weights, phases = generator.normal(0, 40, (width, 2)), generator.random(rows)
    opening, endgame = (matrix @ weights).T
    labels = predicted(phases * opening + (1 - phases) * endgame)
    found = tune(matrix, labels, phases=phases, ridge=0).model
    assert found.weight_count == 1_000_000
    np.testing.assert_allclose(found.weights[columns], weights[columns], atol=1.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,a\n1,2\n0,x\n", "line 3: a is 'x'"),
        ("label,a\n1,nan\n", "line 2: a is 'nan'"),
        ("label,a\n-1,2\n", "line 2: a label must be from 0 to 1"),
        ("label,phase,a\n1,24,2\n", "--full-phase"),
        ("label,a,b\n1,2\n", "line 2: it has 2 cells"),
        ("label,a,a\n1,2,3\n", "2 columns named 'a'"),
        ("label,game\n1,2\n", "no columns of coefficients"),
        ("label,a\n", "no rows"),
    ],
)
def test_a_bad_table_is_named_with_its_line(tmp_path, cli, text, cause):
    (tmp_path / "c.csv").write_text(text)
    finished = cli("train", tmp_path / "c.csv", "--out", tmp_path / "w.json")
    assert (finished.status, cause in finished.err) == (2, True), finished.err


@pytest.mark.parametrize("weights", ["{}", '{"a": "x"}', '{"a": [1, 2], "b": 1}', '{"a": NaN}'])
def test_a_damaged_file_of_weights_is_refused(tmp_path, weights):
    path = tmp_path / "w.json"
    path.write_text(f'{{"format": "evallearn-weights", "version": 1, "weights": {weights}}}')
    with pytest.raises(InputError, match="damaged"):
        TunedWeights.load(path)
