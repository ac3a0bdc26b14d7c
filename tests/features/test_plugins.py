import pickle
import subprocess
import sys

import pytest

from evallearn import InputError, Model, list_features, load_plugin, try_features
from evallearn.features.plugins import install_user_code, user_code
from tests.plugin_support import EXAMPLES, declare, forget_user_code, forgetful, write_plugin  # noqa: F401

ROOKS = """
    @feature("chess")
    def rooks(board, side):
        return count(board.pieces(side, ROOK))
"""


def test_a_plugin_runs_again_only_once_it_has_changed(tmp_path):
    first = declare(tmp_path, ROOKS).rooks
    assert declare(tmp_path, ROOKS).rooks is first
    second = declare(tmp_path, ROOKS.replace("ROOK", "PAWN")).rooks
    assert second is not first
    assert [x for x in list_features("chess") if x.name == "rooks"] == [second]


def test_a_users_feature_may_have_the_name_of_a_later_built_in_one(tmp_path):
    pinned = "4k3/4n3/8/8/8/8/8/4R1K1 w - - 0 1"
    Model.from_weights("chess", {"tempo": 0, "pins": [7] * 96}).save(tmp_path / "theirs.json")
    mine = declare(tmp_path, ROOKS.replace("rooks", "pins")).pins
    Model.from_weights("chess", {"pins": 30}).save(tmp_path / "mine.json")
    built_in, own = (Model.load(tmp_path / f"{name}.json") for name in ("theirs", "mine"))
    assert (built_in.score(pinned), own.score(pinned), own.features) == (7, 30, (mine,))
    assert built_in.features[1] in Model.zeros("chess", "rich").features
    assert pickle.loads(pickle.dumps(built_in)).features == built_in.features
    with pytest.raises(InputError, match="another feature named pins; rename"):
        try_features("chess", "pins", base=built_in, games=20, pairs=8, minutes=0.02, jobs=1)
    forget_user_code()
    with pytest.raises(InputError, match="needs the feature 'pins'"):
        Model.load(tmp_path / "mine.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_plugin_reads_as_editors_save_it(tmp_path, encoding):
    text = write_plugin(tmp_path, ROOKS).read_text() + "# caf\u00e9\n"
    (tmp_path / "saved.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_plugin(tmp_path / "saved.py").rooks.name == "rooks"


def test_a_missing_plugin_is_bad_input(cli, tmp_path):
    done = cli("features", "chess", "--plugin", tmp_path / "absent.py")
    assert done.status == 2 and "absent.py" in done.err
    with pytest.raises(InputError):
        load_plugin(tmp_path)


def test_installing_in_the_same_process_changes_nothing(tmp_path):
    first = declare(tmp_path, ROOKS).rooks
    install_user_code(user_code())
    assert list_features("chess")[-1] is first


SENDER = """
import pickle, sys, numpy as np, evallearn
from evallearn.features.plugins import user_code
evallearn.load_plugin(sys.argv[1])
models = [evallearn.Model.zeros("chess", "rooks"), evallearn.Model.zeros("connect_four", "cells")]
models = [evallearn.Model(x.game, x.features, np.arange(x.weights.size).reshape(-1, 2) + 9) for x in models]
sys.stdout.buffer.write(pickle.dumps((user_code(), pickle.dumps(models))))
"""  # noqa: E501


@pytest.mark.slow
def test_another_process_can_use_a_scripts_game_and_a_deleted_plugin(tmp_path):
    plugin, script = write_plugin(tmp_path, ROOKS), tmp_path / "script.py"
    script.write_text((EXAMPLES / "connect_four.py").read_text() + SENDER)
    sent = subprocess.run([sys.executable, script, plugin], capture_output=True, check=True)
    plugin.unlink()
    script.unlink()
    code, models = pickle.loads(sent.stdout)
    install_user_code(code)
    rooks, cells = pickle.loads(models)
    assert rooks.score("4k3/8/8/8/8/8/8/R3K3 w - - 0 1") == 9
    assert cells.score(cells.game.position().play("d")) == 9 + 2 * 18
