"""Every command that writes, taken through the ways in which work can be lost."""

import gzip
import shutil

import pytest

from evallearn import Model, export
from evallearn.cli.app import app
from tests.conftest import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")

STORED = ROOT / "tests/stable/version_2"

# Each command writes OUT, and reads IN. With them come the stored output that stands for an earlier
# one, and an input that lies inside it.
COMMANDS = {
    "selfplay": ("selfplay checkers --games 2 --player IN --out OUT", "run", "model.json"),
    "match": ("match checkers IN random --pairs 1 --depth 1 --out OUT", "run", "model.json"),
    "tournament": (
        "tournament checkers IN random zero --pairs 1 --depth 1 --out OUT", "run", "model.json",
    ),
    "label": ("label GAMES --teacher IN --depth 1 --out OUT", "run", "model.json"),
    "learn": ("learn checkers --generations 1 --from IN --out OUT", "run", "model.json"),
    "try": ("try checkers tempo --base material --pairs 1 --data IN --keep OUT", "run", "."),
    "discover": ("discover checkers --minutes 0.1 --base IN --out OUT", "run", "model.json"),
    "spsa": ("spsa checkers --player IN --pairs 1 --out OUT", "spsa", "."),
    "experiment": ("experiment checkers --recipe default --opponent IN --out OUT", None, None),
    "import": ("import checkers IN --out OUT", "imported", None),
    "train": ("train IN --features men --out OUT/dataset.json", "games", "."),
    "export": ("export IN --format csv --out OUT/games-0000000000.parquet", "games", "."),
    "report": ("report IN --out OUT/model.json", "run", "."),
    "play": ("play checkers --player IN --save-games OUT/model.json", "run", "model.json"),
    "review": ("review IN --out OUT/report.html", "run", None),
    "solve": ("solve checkers --depth 1 --model IN --svg OUT/model.json", "run", "model.json"),
}  # fmt: skip


def contents(folder):
    files = (x for x in folder.rglob("*") if x.is_file() and x.name != ".lock")
    return {x.relative_to(folder): x.read_bytes() for x in files}


def test_every_command_that_can_be_forced_is_listed():
    import typer

    commands = typer.main.get_command(app).commands
    forced = {name for name, x in commands.items() if any(y.name == "force" for y in x.params)}
    assert forced == COMMANDS.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_costs_an_input_or_a_sound_output(cli, tmp_path, name):
    line, stored, inner = COMMANDS[name]
    out = shutil.copytree(STORED / (stored or "run"), tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    before = contents(out)

    def refused(source, *more):
        paths = {"IN": source, "GAMES": STORED / "games"}
        words = [paths.get(word) or word.replace("OUT", str(out)) for word in line.split()]
        done = cli(*words, *more)
        assert done.status == 2 and contents(out) == before, done.err
        return done.err

    (tmp_path / "bad.json").write_text("{")
    for source in (tmp_path / "absent", tmp_path / "bad.json"):
        refused(source, "--force")
    if inner is not None:
        refused(out / inner)
        assert "input" in refused(out / inner, "--force") or name == "export"
        (tmp_path / "link").symlink_to(out / inner)
        refused(tmp_path / "link", "--force")
    if "--scheduler" in cli(name, "--help").out and name != "label":
        Model.material("checkers").save(tmp_path / "sound.json")
        sound = STORED / "games" if name == "try" else tmp_path / "sound.json"
        refused(sound, "--force", "--scheduler", "nowhere")


def test_a_cut_file_leaves_the_old_dataset_and_no_remains(cli, played, tmp_path):
    out = shutil.copytree(STORED / "imported", tmp_path / "out")
    export(played("checkers"), tmp_path / "all.pdn")
    packed, before = gzip.compress((tmp_path / "all.pdn").read_bytes() * 4), contents(out)
    (tmp_path / "cut.pdn.gz").write_bytes(packed[:-1000])
    for target in (out, tmp_path / "new"):
        done = cli("import", "checkers", tmp_path / "cut.pdn.gz", "--out", target, "--force")
        assert (done.status, "cut short" in done.err) == (2, True)
    assert contents(out) == before and not (tmp_path / "new").exists()


def test_an_edited_plugin_outlives_any_output_in_its_folder(cli, tmp_path):
    out = shutil.copytree(STORED / "discovery", tmp_path / "out")
    edited = (out / "features.py").read_text() + "# mine\n"
    (out / "features.py").write_text(edited)
    assert cli("discover", "checkers", "--base", "material", "--out", out, "--force").status == 2
    assert cli("selfplay", "nim", "--games", 1, "--out", out, "--force").status == 0
    assert (out / "features.py").read_text() == edited


@pytest.mark.parametrize("left", ["", '[Event "?"]\n[Si'], ids=["killed early", "disk full"])
def test_a_match_that_saved_little_resumes_with_its_games_file(cli, tmp_path, left):
    command = ["match", "checkers", "material", "random", "--pairs", 2, "--depth", 1]
    command += ["--out", tmp_path / "out", "--save-games", tmp_path / "a.pdn"]
    assert cli(*command).status == 0
    whole = (tmp_path / "a.pdn").read_text()
    next((tmp_path / "out").glob("games-*")).unlink()
    (tmp_path / "a.pdn").write_text(left)
    assert cli(*command, "--resume").status == 0
    assert (tmp_path / "a.pdn").read_text().count("[Event") == whole.count("[Event") == 4
