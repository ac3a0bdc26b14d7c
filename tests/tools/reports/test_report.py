import html
import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from evallearn import Dataset, InputError, Model, Run, Uncertainty, learn, write_report
from evallearn.tools.reports.heat_maps import table_maps
from evallearn.tools.reports.sample import Sample
from evallearn.tools.reports.survey import piece_value_errors, some_positions, survey
from evallearn.training.fit import model_parameters
from evallearn.training.solver.fit import FitSettings
from tests.conftest import ROOT
from tests.support import program

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")

OF_A_MODEL = ["Calibration", "Piece values", "Features", "What a piece is worth", "Predicted worst"]
SECTIONS = ["Elo by generation", "Loss", *OF_A_MODEL, "Data health"]


@pytest.fixture(scope="module")
def run(tmp_path_factory, quick_verdicts):
    folder = tmp_path_factory.mktemp("run")
    learn("checkers", folder, generations=2, features="material,piece_square", jobs=1)
    return folder


@pytest.fixture(scope="module")
def page(run):
    return write_report(run, run / "page.html", seconds=0.1, jobs=1).read_text(encoding="utf-8")


def sections(text):
    return [name for name in SECTIONS if f"<h2>{name}" in text]


def test_a_runs_page_has_the_verdict_and_every_section(run, page):
    verdict = json.loads((run / "run.json").read_text())["verdict"]
    assert f"{verdict['wins']} won, {verdict['draws']} drawn and {verdict['losses']} lost" in page
    assert sections(page) == SECTIONS
    assert "than the shipped model" in page


def test_stored_ratings_are_drawn_and_a_run_of_release_1_plays_for_them(run, page, tmp_path):
    assert f"{2 * Run(run).elo_by_generation[0]['pairs']} quick games" in page
    released = ROOT / "tests" / "stable" / "version_1" / "run"
    assert not Run(released).elo_by_generation
    text = write_report(released, tmp_path / "page.html", seconds=0.02).read_text(encoding="utf-8")
    assert "Elo by generation" in sections(text) and "shipped" not in text


def test_a_page_never_replaces_its_own_input(run, tmp_path, cli):
    copy = shutil.copytree(run, tmp_path / "run")
    model, games = (
        shutil.copy(run / "model.json", tmp_path / "m.json"),
        copy / "generations" / "0000",
    )
    shard = next(games.glob("*.parquet"))
    (tmp_path / "link.html").symlink_to(shard)
    for subject, out in (
        ([model], model),
        ([copy], copy / "run.json"),
        ([copy], games / ".." / ".." / "model.json"),
        ([model, "--data", games], shard),
        ([games], tmp_path / "link.html"),
    ):
        before = out.read_bytes()
        done = cli("report", *subject, "--out", out, "--force")
        assert (done.status, "is an input" in done.err, out.read_bytes()) == (2, True, before)


def test_tuned_weights_get_their_own_page(tmp_path):
    tuned = ROOT / "tests" / "stable" / "version_1" / "weights.json"
    assert "passer" in write_report(tuned, tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("emptied", [{}, [], None])
def test_an_empty_generation_gets_a_message_from_every_command(run, tmp_path, cli, emptied):
    copy = shutil.copytree(run, tmp_path / "run")
    manifest = json.loads((copy / "run.json").read_text())
    manifest["generations"][1] = emptied
    (copy / "run.json").write_text(json.dumps(manifest))
    resume = ["--features", "material,piece_square", "--generations", 3, "--resume"]
    for command in (
        ["info", copy],
        ["report", copy, "--out", tmp_path / "page.html"],
        ["learn", "checkers", "--out", copy, *resume],
    ):
        done = cli(*command)
        assert (done.status, "run.json is damaged: generation 1" in done.err) == (2, True)


@pytest.mark.parametrize("game", ["nim", "backgammon"])
def test_a_game_with_no_grid_or_with_dice_needs_no_data(game, tmp_path):
    text = write_report("default", tmp_path / "page.html", game=game).read_text(encoding="utf-8")
    assert {"Features", "Predicted worst"} <= set(sections(text))
    assert ("<h2>Curves" in text) and "What a piece is worth" not in text


def test_models_and_datasets_get_what_applies_and_names_stay_text(run, tmp_path, cli):
    hostile = "<script>$x^$</script>"
    replace(Model.load(run), provenance={hostile: hostile}).save(tmp_path / "a&b.json")
    out = tmp_path / "page.html"
    assert cli("report", tmp_path / "a&b.json", "--out", out, "--json").json == {"path": str(out)}
    text = out.read_text(encoding="utf-8")
    assert sections(text) == OF_A_MODEL
    assert "<script" not in text and html.escape(hostile) in text and "a&amp;b.json" in text

    dataset = run / "generations" / "0000"
    assert "--force" in cli("report", dataset, "--out", out).err
    shutil.copytree(dataset, tmp_path / "games", ignore=shutil.ignore_patterns("model.json"))
    assert cli("report", tmp_path / "games", "--out", out, "--force").status == 0
    assert sections(out.read_text(encoding="utf-8")) == ["Data health"]
    assert cli("report", tmp_path / "absent", "--out", out, "--force").status == 2


def test_an_unfinished_run_is_reported_and_a_damaged_one_refused(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    manifest = json.loads((copy / "run.json").read_text())
    (copy / "run.json").write_text(json.dumps(manifest | {"verdict": None}))
    text = write_report(copy, tmp_path / "page.html", seconds=0).read_text(encoding="utf-8")
    assert "has not finished" in text
    (copy / "run.json").write_text(json.dumps(manifest | {"generations": [1]}))
    with pytest.raises(InputError, match=r"run\.json is damaged"):
        write_report(copy, tmp_path / "page.html")


def test_a_heat_map_puts_each_weight_on_its_square():
    model = Model.zeros("chess", "piece_square")
    weights = np.ones(model.weights.shape)
    weights[model.weight_names().index("piece_square: knight f3"), 1] = 65
    maps = {x.title: x.rows for x in table_maps(replace(model, weights=weights), *model.features)}
    assert maps["knight, endgame"][5][5].text == "63" and maps["knight, endgame"][0][0].text == "-1"
    assert maps["knight, opening"][5][5].text == "0"


def test_piece_errors_agree_with_the_trainers_own(run):
    model = Model.load(run)
    sample = Sample.of(model, survey(Dataset(run), 1).games)
    block = sample.block.take(np.flatnonzero(np.isfinite(sample.block.labels)))
    positions = some_positions(model.game, sample.games)
    found = piece_value_errors(model, block, positions)
    opening_only = replace(block, rows=replace(block.rows, phases=np.ones_like(block.rows.phases)))
    flat = replace(model, weights=np.repeat(model.weights.mean(axis=1)[:, None], 2, axis=1))
    ours = piece_value_errors(flat, opening_only, positions)
    theirs = Uncertainty.measure(
        model_parameters(flat, "piece_square"), [opening_only], FitSettings()
    )
    assert set(found) == {"man", "king"}
    assert [ours["man"], ours["king"]] == pytest.approx(theirs.errors[:2, 0], rel=0.1)


MEASURE = """<script>onload = () => document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, images = [...page.images];
    return [page.documentElement.scrollWidth - page.documentElement.clientWidth,
            images.filter(image => image.naturalWidth > 0).length];
  }))</script>"""


def test_chromium_loads_nothing_and_nothing_overflows(page, tmp_path):
    """The page's own policy makes Chromium log each load that it tries. The last frame is a
    control, with a local image and a box that is too wide."""
    control = page.replace("<main>", '<main><img src="control.png"><hr style="width: 900px">')
    frames = [
        f'<iframe width="{width}" srcdoc="{html.escape(text)}"></iframe>'
        for width, text in ((1280, page), (360, page), (360, control))
    ]
    (tmp_path / "frames.html").write_text("".join(frames) + MEASURE, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--enable-logging=stderr", "--dump-dom", (tmp_path / "frames.html").as_uri()]
    done = subprocess.run(
        [program("chromium"), *options], capture_output=True, text=True, timeout=120, check=True
    )
    desktop, phone, broken = json.loads(re.search(r"<body>(.*)</body>", done.stdout)[1])
    assert desktop == phone == [0, 4] and broken[0] > 0
    refusals = [line for line in done.stderr.splitlines() if "Content Security Policy" in line]
    assert refusals and all("control.png" in line for line in refusals)
