"""`discover` from end to end."""

import html
import json
import shutil

import pytest

from evallearn import DataWarning, InputError, Model, discover, load_plugin
from evallearn.datasets.replay import replay
from evallearn.datasets.shards import write_shard
from evallearn.outputs.folder import folder_to_resume, write_manifest
from evallearn.tools.discovery import games
from evallearn.tools.discovery.proposal import NewTerm, Proposal, Proposer
from evallearn.tools.discovery.terms import Factor, SetTerm
from tests.plugin_support import declare, forget_user_code, forgetful, write_plugin  # noqa: F401
from tests.tools.discovery.planting import CHECKERS, scored, supported_edge_men

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")

SHORT = {"base": "material", "label": "score", "minutes": 0.01, "jobs": 1}
OWN_SET = '''
from evallearn import square_set
from evallearn.games.checkers import EDGES, forward

@square_set("checkers")
def propped_men(board, side):
    """Our <propped> men."""
    return board.men(side) & EDGES & forward(side, board.men(side))
'''
FOUR_IN_A_ROW = """
from evallearn import GridGame, register_game

@register_game
class Four(GridGame):
    name, size, symmetries = "four", (4, 5), ("left_right", "top_bottom")

    @staticmethod
    def generate(board, moves):
        for cell in range(20):
            if board.cells[cell // 5, cell % 5] == 0:
                moves.add(cell // 5, cell % 5)

    @staticmethod
    def play(board, row, column):
        board.cells[row, column] = board.mover

    @staticmethod
    def outcome(board):
        return -board.mover if board.has_line(-board.mover, 4) else None
"""


@pytest.fixture(scope="module", autouse=True)
def short_lists():
    """`test_search.py` has the searches at their full size."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evallearn.tools.discovery.pattern_search._SHAPES_GROWN", 2)
        patch.setattr("evallearn.tools.discovery.proposal._MOST_NEW", 2)
        patch.setattr("evallearn.tools.discovery.set_search._LISTED", (20, 20, 10))
        yield


def dataset(folder, batch):
    folder.mkdir()
    write_manifest(folder, "dataset", {"game": "checkers"})
    write_shard(folder, 0, batch)
    return folder


def interrupt(*arguments):
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    data = dataset(folder / "data", scored(25 * supported_edge_men()))
    load_plugin(write_plugin(folder, OWN_SET))
    result = discover("checkers", folder / "out", data=data, **SHORT)
    forget_user_code()
    return folder, result


def test_a_planted_term_comes_back_with_its_weight_in_the_users_own_words(planted):
    (found,) = planted[1].features
    assert (found.name, found.sentence) == ("propped_men", "Our <propped> men.")
    (weights,), (errors,) = found.weights.values(), found.weight_errors.values()
    assert all(abs(x - 25) < 4 * error < 40 for x, error in zip(weights, errors, strict=True))
    assert found.code in planted[1].plugin.read_text()


def test_the_page_has_the_words_the_code_and_two_marked_boards(planted):
    page, (found,) = planted[1].page.read_text(), planted[1].features
    assert "<propped>" not in page
    assert found.sentence in html.unescape(page) and found.code in html.unescape(page)
    assert page.count('class="marks"') == 2
    assert '<div class="first" title="' in page and '<div class="second" title="' in page


def test_the_model_needs_its_plugins_and_no_more(planted):
    folder, result = planted
    with pytest.raises(InputError, match=r"needs the feature 'propped_men', from features\.py"):
        Model.load(result.path)
    load_plugin(result.plugin)
    load_plugin(folder / "mine.py")
    assert Model.load(folder / "out").fingerprint == result.model.fingerprint


@pytest.mark.slow
def test_it_resumes_with_new_games_but_never_over_an_edit(planted, tmp_path, monkeypatch):
    out = shutil.copytree(planted[0] / "out", tmp_path / "out")
    options = SHORT | {"data": planted[0] / "data", "resume": True}
    with pytest.raises(InputError, match="uses the set 'propped_men'"):
        discover("checkers", out, **options)
    load_plugin(planted[0] / "mine.py")
    text = (out / "features.py").read_text()
    (out / "features.py").write_text(f"{text}# mine\n")
    with pytest.raises(InputError, match="has been edited"):
        discover("checkers", out, **options)
    assert (out / "features.py").read_text().endswith("# mine\n")

    (out / "features.py").unlink()
    manifest = json.loads((out / "discovery.json").read_text())
    manifest["rounds"][0]["seconds"] = 0  # so that there is time for more
    (out / "discovery.json").write_text(json.dumps(manifest))
    monkeypatch.setattr(games, "_FIRST_NODES", 10)
    monkeypatch.setattr("evallearn.tools.discovery.proposal._MOST_NEW", 1)  # each is compiled
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("evallearn.tools.discovery.rounds.read_parts", interrupt)
        discover("checkers", out, **options)
    played = {each: each.read_bytes() for each in out.glob("rounds/0001/*.parquet")}
    result = discover("checkers", out, **options)
    assert played and all(each.read_bytes() == stored for each, stored in played.items())
    first, second = json.loads((out / "discovery.json").read_text())["rounds"][:2]
    assert first == manifest["rounds"][0] and second["games"] >= first["games"] + 200
    assert result.features[0].name == "propped_men"


def test_a_folder_begun_again_has_the_same_names_and_no_old_page(planted, tmp_path, monkeypatch):
    out = shutil.copytree(planted[0] / "out", tmp_path / "out")
    options = SHORT | {"data": planted[0] / "data"}
    load_plugin(planted[0] / "mine.py")
    load_plugin(out / "features.py")

    def leave_a_page(*arguments):
        (out / "report.html").write_text("an earlier model's")
        return Proposal([NewTerm(SetTerm((Factor("propped_men"),)), 0.1, 0.01, 1)], [])

    monkeypatch.setattr(Proposer, "propose", leave_a_page)
    monkeypatch.setattr("evallearn.tools.discovery.discover._verdict", interrupt)
    with pytest.raises(KeyboardInterrupt):
        discover("checkers", out, force=True, **options)
    begun = folder_to_resume(out, "discovery")
    assert Model.load(begun).features[-1].name == "propped_men"
    assert not (begun / "report.html").exists()
    assert (out / "model.json").read_text() == planted[1].path.read_text()


def test_force_costs_no_input_and_no_folder_for_a_run_that_cannot_begin(planted, tmp_path):
    out = shutil.copytree(planted[0] / "out", tmp_path / "out")
    empty = tmp_path / "empty"
    load_plugin(planted[0] / "mine.py")
    write_manifest(empty, "dataset", {"game": "checkers"})
    with pytest.raises(InputError, match="holds no games"):
        discover("checkers", out, data=empty, force=True, **SHORT)
    with pytest.raises(InputError, match=r"tcp://HOST:PORT|needs Dask"):
        discover("checkers", out, scheduler="8786", force=True, **SHORT)
    declare(out, 'import evallearn; evallearn.pattern("checkers", "pair", "1 5")', "features.py")
    with pytest.raises(InputError, match=r"features\.py (is an input|has been edited)"):
        discover("checkers", out, base=Model.zeros("checkers", "pair"), force=True)
    assert (out / "model.json").read_text() == planted[1].path.read_text()


def test_a_table_of_too_few_positions_is_called_so(tmp_path, capsys):
    batch = scored()
    texts = CHECKERS.write_many(replay(CHECKERS, batch.section(0, 60)).boards[30::70][:50].copy())
    rows = (f'"{text}",{score}\n' for text, score in zip(texts, batch.scores[30::70], strict=False))
    (tmp_path / "few.csv").write_text("position,score\n" + "".join(rows))
    with pytest.warns(DataWarning, match="nothing can be found in so few games"):
        discover("checkers", tmp_path / "out", data=tmp_path / "few.csv", progress=True, **SHORT)
    shown = capsys.readouterr().err
    assert all(f"round 1, {x}" in shown for x in ("searching", "compiling", "fitting", "testing"))
    assert "discover 100%" in shown


@pytest.mark.slow
def test_finding_nothing_is_said_plainly(tmp_path, cli):
    data = dataset(tmp_path / "data", scored())
    arguments = ["discover", "checkers", "--base", "material", "--data", data, "--label", "score"]
    found = cli(*arguments, "--out", tmp_path / "out", "--minutes", 0.01, "--json").json
    assert (found["features"], found["rounds"]) == ([], 1)
    assert found["sentence"].startswith("Found nothing") and found["verdict"]["pairs"] > 0
    load_plugin(found["plugin"])
    assert [each.name for each in Model.load(found["model"]).features] == ["men", "kings"]
    again = cli(*arguments, "--out", tmp_path / "out")
    assert again.status == 2 and "--resume" in again.err


@pytest.mark.slow
def test_a_grid_game_needs_no_declarations(tmp_path, monkeypatch):
    declare(tmp_path, FOUR_IN_A_ROW)
    monkeypatch.setattr("evallearn.tools.discovery.discover._FEWEST_GAMES", 2000)
    monkeypatch.setattr(games, "_FIRST_NODES", 10)
    result = discover("four", tmp_path / "out", minutes=0.01, jobs=1)
    assert any(each.name.startswith("pattern_") for each in result.features)
    assert result.page.read_text().count('class="marks"') == 2 * len(result.features)


def test_a_game_without_sets_is_told_how_to_get_some(tmp_path, cli):
    refused = cli("discover", "nim", "--out", tmp_path / "out")
    assert refused.status == 2 and "@square_set('nim')" in refused.err
    assert not (tmp_path / "out").exists()
