import gzip
import shutil
import subprocess

import numpy as np
import pytest
from scipy import sparse

from evallearn import DataWarning, InputError, TunedWeights, info, tune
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
@pytest.mark.slow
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
        ('label,a\n1,"-1,250"\n', "line 2: '-1,250' may have a decimal mark or a thousands"),
        ("label;a\n1;1.250\n", "line 2: '1.250' may have a decimal mark or a thousands"),
        ("label,result,a\n1,1,2\n", "has label and result"),
        ("label,phase,a\n1,2,2\n0,3,1\n", "2 of 2 phases are above the full one"),
        ("label,phase,endgame_scale,a\n1,1,128,2\n", "line 2: an endgame_scale is a factor"),
        ("label,endgame_scale,a\n1,1,2\n", "needs a phase"),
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


COEFFICIENTS = """\
game,label,phase,offset,pawn,knight,mobility
game 0,1,3,0,-1,1,2.08
game 0,0.5,15,-1250,1,0,0.91
game 1,0,8,12,1,0,0.64
game 1,0.5,20,-30,2,-1,2.41
"""


@pytest.mark.filterwarnings("ignore:.*rows are few")
@pytest.mark.parametrize(
    "text",
    [
        COEFFICIENTS.replace("-1250", '"-1,250"'),
        COEFFICIENTS.replace("-1250", "-1\u202f250"),
        COEFFICIENTS.replace(",", ";").replace(".", ",").replace("-1250", "-1.250"),
        COEFFICIENTS.replace("offset", "Offset"),
    ],
)
def test_thousands_and_capitals_change_no_weight(tmp_path, text):
    (tmp_path / "clean.csv").write_text(COEFFICIENTS)
    (tmp_path / "saved.csv").write_text(text, encoding="utf-8")
    clean, saved = (
        tune(tmp_path / x, full_phase=24, holdout=0) for x in ("clean.csv", "saved.csv")
    )
    assert (saved.model.names, saved.train_mse) == (clean.model.names, clean.train_mse)
    np.testing.assert_array_equal(saved.model.weights, clean.model.weights)


SCALES = np.random.default_rng(5).integers(0, 9, len(LABELS)) / 8
OFFSETS = np.random.default_rng(6).integers(-50, 50, len(LABELS))


def engine_scores(weights):
    opening, endgame = (MATRIX @ weights).T
    return (opening * PHASES + endgame * SCALES * (24 - PHASES)) / 24 + OFFSETS


def write_trace(path, names=NAMES, matrix=MATRIX, rows=slice(None), **columns):
    columns = {"phase": PHASES, "endgame_scale": SCALES, "offset": OFFSETS} | columns
    table = np.column_stack([*columns.values(), matrix.toarray()])[rows]
    np.savetxt(path, table, "%.9g", ",", header=",".join([*columns, *names]), comments="")
    return path


def test_a_planted_scale_and_weights_are_recovered_with_endgame_scales(tmp_path, cli):
    labels = predicted(engine_scores(WEIGHTS) * 400 / 353)
    TunedWeights(NAMES, WEIGHTS).save(tmp_path / "old.json")
    path = write_trace(tmp_path / "c.csv", label=labels, eval=np.trunc(engine_scores(WEIGHTS)))
    options = ["--from", tmp_path / "old.json", "--scale", "auto", "--full-phase", 24]
    found = cli("train", path, *options, "--out", tmp_path / "new.json", "--json").json
    [warning] = found["warnings"]
    assert found["scale"] == 353 and "do not improve on the starting weights" in warning
    np.testing.assert_allclose(TunedWeights.load(tmp_path / "new.json").start, WEIGHTS, atol=1e-3)
    from_zero = tune(write_trace(path, label=labels), scale=found["scale"], **EXACT)
    np.testing.assert_allclose(from_zero.model.weights, WEIGHTS, atol=0.3)
    assert from_zero.train_mse < 1e-6 < from_zero.start_mse
    write_trace(path, label=labels, endgame_scale=np.ones(len(labels)))
    assert np.abs(tune(path, scale=353, **EXACT).model.weights - WEIGHTS).max() > 10


def test_results_and_scores_are_blended(tmp_path):
    scores = engine_scores(WEIGHTS)
    path = write_trace(tmp_path / "c.csv", result=np.full(len(scores), 0.5), score=scores)
    by_score = tune(path, label="score", scale=250, **EXACT).model
    np.testing.assert_allclose(by_score.weights, WEIGHTS, atol=0.3)
    blend = write_trace(tmp_path / "blend.csv", label=0.15 + 0.7 * predicted(scores))
    np.testing.assert_allclose(
        tune(path, label="outcome:0.3,score:0.7", **EXACT).model.weights,
        tune(blend, **EXACT).model.weights,
        atol=0.01,
    )
    only_scores = tune(write_trace(tmp_path / "s.csv", score=scores), **EXACT).model
    np.testing.assert_allclose(only_scores.weights, WEIGHTS, atol=0.3)
    with pytest.raises(InputError, match="the label score needs a score"):
        tune(blend, label="score", **EXACT)


def test_several_files_are_joined_by_their_names(tmp_path):
    first = write_trace(tmp_path / "a.csv", rows=slice(1000), label=LABELS)
    second = tmp_path / "b.csv"
    write_trace(second, NAMES[::-1], MATRIX[:, ::-1], slice(1000, None), label=LABELS)
    whole = tune(write_trace(tmp_path / "c.csv", label=LABELS), **EXACT)
    joined = tune([first, second], **EXACT)
    assert joined.holdout_rows == whole.holdout_rows
    np.testing.assert_allclose(joined.model.weights, whole.model.weights, atol=0.01)
    write_trace(second, NAMES[1:], MATRIX[:, 1:], label=LABELS)
    with pytest.raises(InputError, match=r"only one of a\.csv and b\.csv has the column 'pawn'"):
        tune([first, second], **EXACT)


def test_a_wrong_trace_is_caught_before_the_fit(tmp_path):
    start, evals = TunedWeights(NAMES, WEIGHTS), np.trunc(engine_scores(WEIGHTS))
    wrong = sparse.csr_array(MATRIX.toarray() * [1, 1, 1, -1, 1])
    path = write_trace(tmp_path / "c.csv", matrix=wrong, label=LABELS, eval=evals)
    with pytest.raises(InputError, match=r"line \d: the eval is .* look at 'psqt\[0\]\[1\]'"):
        tune(path, start=start, **EXACT)
    with pytest.warns(DataWarning, match="evals were not checked"):
        tune(path, **EXACT)
    with pytest.raises(InputError, match="other side's view"):
        tune(write_trace(path, label=LABELS, eval=-evals), start=start, **EXACT)


def test_a_phase_above_the_full_one_is_clamped_and_counted():
    found = tune(MATRIX, LABELS, phases=np.where(PHASES == 24, 28, PHASES), **EXACT)
    assert found.clamped_phases == (PHASES == 24).sum() > 0
    np.testing.assert_allclose(found.model.weights, WEIGHTS, atol=0.3)


def test_collinear_weights_stay_near_their_start():
    squares = np.random.default_rng(8).integers(-1, 2, (20_000, 8))
    table, names = np.linspace(-20, 20, 8), ["pawn", *(f"square[{x}]" for x in range(8))]
    matrix, labels = (
        np.column_stack([squares.sum(axis=1), squares]),
        predicted(squares @ (89 + table)),
    )
    start = TunedWeights(names, np.array([[89.0]] + [[0.0]] * 8))
    found = tune(matrix, labels, names=names, start=start).model
    np.testing.assert_allclose(found.weights[:, 0], [89, *table], atol=1)


def test_info_and_the_report_show_old_beside_new(tmp_path, cli):
    path, names = tmp_path / "w.json", ["<b>pawn", "passer[0]"]
    new, old = np.array([[91.5, 140], [4, 20]]), np.array([[89.0, 147], [0, 0]])
    TunedWeights(names, new, 353, {"start_mse": 0.0812}, old).save(path)
    assert info(path)["values"]["<b>pawn"] == {"old": [89, 147], "new": [91.5, 140]}
    assert "<b>pawn    89, 147  91.5, 140" in cli("info", path).out.splitlines()
    assert cli("report", path, "--out", tmp_path / "w.html").status == 0
    page = (tmp_path / "w.html").read_text(encoding="utf-8")
    for text in ("&lt;b&gt;pawn", "89 → </span>91.5", "0.08120", "<summary>passer"):
        assert text in page


@pytest.mark.parametrize("told_by", ["games", "results", "phases"])
def test_the_holdout_does_not_reward_learning_games_by_heart(told_by, monkeypatch):
    """Each game has a column of its own, and a result that is pure luck."""
    monkeypatch.setattr("evallearn.tools.coefficients.matrix.BLOCK_ROWS", 1000)  # it cuts games
    games = np.repeat(np.arange(200), 30)
    matrix = sparse.eye_array(200, format="csr")[games]
    results = np.random.default_rng(0).integers(0, 2, 200)[games]
    facts = {"games": games} if told_by == "games" else {}
    if told_by == "phases":  # each row takes the mover's view, so the results alternate
        views = np.resize([1, -1], len(games))
        matrix, results = matrix * views[:, None], 0.5 + views * (results - 0.5)
        facts = {"phases": np.tile(np.linspace(1, 0, 30), 200)}
    found = tune(matrix, labels=results, jobs=1, **facts)
    assert found.warnings == [] and found.holdout_mse == pytest.approx(0.25)


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_table_is_read_from_an_archive_unless_it_has_company(tmp_path, cli, kind):
    table = tmp_path / "in" / "rows.csv"
    table.parent.mkdir()
    table.write_text("result,pawn\n" + "1,1\n0,-1\n0.5,1\n" * 20)

    def trained(source):
        return cli("train", source, "--out", tmp_path / "w.json", "--force", "--json")

    def packed():
        return shutil.make_archive(tmp_path / "packed", kind, table.parent)

    assert trained(packed()).json["train_mse"] == trained(table).json["train_mse"]
    shutil.copy(table, table.with_name("more.csv"))
    assert "holds several files" in trained(packed()).err
