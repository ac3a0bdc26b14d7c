"""Real processes that are killed, interrupted, or run out of disk."""

import os
import random
import signal
import time
import warnings

import pytest

from evallearn import Dataset, DataWarning, Limit, Model, learn
from evallearn.run_folder import RunFolder
from evallearn.selfplay.series import ShardWriter
from tests.selfplay.processes import start, wait_until
from tests.selfplay.shards import shard_games

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

SAVE_ALWAYS = "import evallearn.selfplay.series as s; s._SAVE_SECONDS = 0; s._SMALLEST_SHARD = 3000"
SELFPLAY = ["selfplay", "chess", "--games", 400, "--nodes", 50, "--json"]
MATCH = ["match", "chess", "material,nodes=80", "material", "--pairs", 120, "--nodes", 40, "--json"]
SAME = {"selfplay": ("digest", "positions"), "match": ("wins", "draws", "losses", "pentanomial")}


def stored_games(folder):
    """It fails on any damage or gap."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", DataWarning)
        warnings.filterwarnings("ignore", ".* is unfinished")
        return Dataset(folder).summary().games if (folder / "dataset.json").exists() else 0


def has_more_games(folder, count):
    return sum(len(shard_games(shard)) for shard in folder.glob("*.parquet")) > count


def assert_resumes(cli, command, folder):
    resumed = cli(*command, "--out", folder, "--resume", "--jobs", 2).json
    unbroken = cli(*command, "--out", folder.with_name("unbroken")).json
    assert [resumed[key] for key in SAME[command[0]]] == [unbroken[key] for key in SAME[command[0]]]
    assert Dataset(folder).summary() == Dataset(folder.with_name("unbroken")).summary()
    assert not list(folder.glob(".*partial"))


@pytest.mark.parametrize("command", [SELFPLAY, MATCH], ids=["selfplay", "match"])
@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_games(cli, command, tmp_path):
    folder, generator, kept = tmp_path / "games", random.Random(0), 0
    for _ in range(2):
        with start(*command, "--out", folder, "--resume", "--jobs", 1, prelude=SAVE_ALWAYS) as run:
            wait_until(lambda kept=kept: has_more_games(folder, kept), run)
            time.sleep(generator.uniform(0, 0.02))
            run.kill()
        kept = stored_games(folder)
    assert 0 < kept < {"selfplay": 400, "match": 240}[command[0]]
    assert_resumes(cli, command, folder)


def test_a_second_process_is_refused_and_ctrl_c_stops_an_endless_search(cli, tmp_path):
    command = ["selfplay", "chess", "--games", 4, "--depth", 100, "--out", tmp_path]
    hears_it = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with start(*command, prelude=hears_it) as run:
        try:
            wait_until((tmp_path / "dataset.json").exists, run)
            for flag in ("--resume", "--force"):
                second = cli(*command, flag)
                assert (second.status, "another process" in second.err) == (2, True)
            time.sleep(0.5)
            run.send_signal(signal.SIGINT)
            _, err = run.communicate(timeout=60)
        finally:
            run.kill()
    assert (run.returncode, "Traceback" in err) == (130, False)
    assert stored_games(tmp_path) == 0


@pytest.mark.slow
def test_a_full_disk_keeps_what_was_stored_and_says_what_to_do(cli, tmp_path):
    cli(*SELFPLAY[:2], "--games", 1, "--out", tmp_path / "fills the cache of compiled code")
    full = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))\n"
        "import evallearn.selfplay.series as s; s._SAVE_SECONDS = 0"
    )
    with start(*SELFPLAY, "--out", tmp_path / "games", prelude=full) as run:
        _, err = run.communicate()
    assert (run.returncode, "Traceback" in err) == (1, False)
    assert "--resume" in err
    assert "games-0000000000.parquet" in err
    assert 0 < stored_games(tmp_path / "games") < 400
    assert_resumes(cli, SELFPLAY, tmp_path / "games")


@pytest.mark.slow
def test_learn_resumes_to_the_same_model(tmp_path, monkeypatch):
    """It is interrupted in its third generation: while saving games, and then after the fit."""
    monkeypatch.setattr("evallearn.tools.learn.VERDICT_LIMIT", Limit(depth=1))
    options = {"generations": 3, "features": "material,tempo", "jobs": 1}
    unbroken = learn("chess", tmp_path / "unbroken", **options)
    third = RunFolder(tmp_path / "run").generation(2)

    def interrupting(original):
        def call(*arguments):
            original(*arguments)
            if third.exists():
                raise KeyboardInterrupt

        return call

    for owner, method in ((ShardWriter, "add"), (Model, "save")):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, method, interrupting(getattr(owner, method)))
            learn("chess", tmp_path / "run", **options, resume=True)
    resumed = learn("chess", tmp_path / "run", **options | {"jobs": 2}, resume=True)
    assert resumed.model.fingerprint == unbroken.model.fingerprint
    assert Dataset(tmp_path / "run").summary() == Dataset(tmp_path / "unbroken").summary()
