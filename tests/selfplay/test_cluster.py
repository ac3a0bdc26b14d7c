import json
import os
import shutil
import socket
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

import evallearn
from evallearn import InputError, Limit, Sprt, feature, load_plugin, match, self_play
from evallearn.players import RandomPlayer
from evallearn.tools.discovery.proposal import NewTerm, Proposal, Proposer
from evallearn.tools.discovery.terms import Factor, SetTerm
from tests.conftest import missing
from tests.plugin_support import forget_user_code
from tests.selfplay.processes import Cluster, start, wait_until
from tests.support import random_model

if find_spec("distributed") is None:
    missing("Dask is not installed")

pytestmark = pytest.mark.slow

FEW_NODES = Limit(nodes=40)
PLUGIN = """
from evallearn import feature
from evallearn.native.bits import count

@feature("checkers")
def travelling_men(board, side):
    return count(board.men(side))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.add_worker()
        started.add_worker()
        started.wait_for_workers()
        yield started


def jobs_on(cluster):
    with cluster.client() as client:
        names = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    return [name for name in names if name.startswith("evallearn")]


def test_a_match_has_the_same_games_and_stops_at_the_same_pair(cluster, tmp_path):
    def play(**where):
        players = "material,nodes=200", "material"
        return match("checkers", *players, limit=FEW_NODES, sprt=Sprt(0, 20), **where)

    local, remote = play(), play(scheduler=cluster.address, out=tmp_path)
    assert remote.stats == local.stats
    assert remote.stats.decision == "H1"
    assert [game.moves for game in evallearn.Dataset(tmp_path)] == [x.moves for x in local.games]
    assert jobs_on(cluster) == []


def test_a_tuning_takes_the_same_path(cluster, tmp_path):
    def tune(name, **where):
        options = {"player": "material", "parameters": "delta", "pairs": 20, "limit": FEW_NODES}
        evallearn.spsa("checkers", tmp_path / name, **options, **where)
        return json.loads((tmp_path / name / "spsa.json").read_text())["ascent"] | {"seconds": 0}

    assert tune("remote", scheduler=cluster.address) == tune("local")
    assert jobs_on(cluster) == []


def test_models_plugins_and_a_scripts_features_travel(cluster, tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    load_plugin(tmp_path / "plugin.py")
    (tmp_path / "plugin.py").unlink()

    @feature("checkers")
    def travelling_turn(board, side):
        return board.side == side

    options = {
        "player": random_model("checkers", "travelling_men,travelling_turn,centre", 1),
        "limit": FEW_NODES,
    }
    remote = self_play("checkers", 12, tmp_path / "remote", scheduler=cluster.address, **options)
    assert remote.digest == self_play("checkers", 12, tmp_path / "local", **options).digest


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_a_discovery_takes_a_scripts_set_along(cluster, tmp_path, played, monkeypatch, request):
    request.addfinalizer(forget_user_code)
    sets = evallearn.vocabulary("checkers")

    @evallearn.square_set("checkers")
    def edge_men(board, side):
        """Our edge men."""
        return sets.men(board, side) & sets.edges(board, side)

    proposal = Proposal([NewTerm(SetTerm((Factor("edge_men"),)), 0.1, 0.01, 1)], [])
    monkeypatch.setattr(Proposer, "propose", lambda *_: proposal)
    options = {"base": "material", "data": played("checkers"), "minutes": 0.01, "jobs": 1}
    result = evallearn.discover("checkers", tmp_path, scheduler=cluster.address, **options)
    assert [each.name for each in result.features] == ["edge_men"]
    assert result.verdict.stats.pairs > 0 and jobs_on(cluster) == []


def test_a_player_that_a_worker_cannot_seat_leaves_no_folder(cluster, cli, tmp_path):
    done = cli(
        "selfplay", "checkers", "--games", 5, "--player", "material,hash=0",
        "--out", tmp_path / "games", "--scheduler", cluster.address,
    )  # fmt: skip
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert "on the worker tcp://127.0.0.1" in done.err
    assert "hash must be" in done.err


def test_a_player_that_cannot_be_sent_is_refused(cluster, tmp_path):
    @dataclass(frozen=True)
    class Tied(RandomPlayer):
        lock: object = None

    player = Tied(threading.Lock())
    with pytest.raises(InputError, match="cannot be sent"):
        self_play("checkers", 1, tmp_path, player=player, scheduler=cluster.address)


def test_the_job_of_a_killed_client_is_withdrawn_by_the_next(cluster, tmp_path):
    arguments = ["--games", 10**6, "--nodes", 40, "--scheduler", cluster.address]
    with start("selfplay", "checkers", "--out", tmp_path / "killed", *arguments) as process:
        try:
            wait_until((tmp_path / "killed" / "dataset.json").exists, process)
        finally:
            process.kill()
    assert len(jobs_on(cluster)) == 1
    self_play("checkers", 1, tmp_path / "next", limit=FEW_NODES, scheduler=cluster.address)
    assert jobs_on(cluster) == []


def test_a_worker_killed_midway_changes_nothing(cluster, tmp_path, monkeypatch):
    from evallearn.selfplay.series import ShardWriter

    local = self_play("checkers", 600, tmp_path / "local", limit=FEW_NODES)
    add, victim = ShardWriter.add, cluster.workers[0]

    def add_and_kill(writer, first, batch):
        if first >= 100:
            victim.kill()
        add(writer, first, batch)

    monkeypatch.setattr(ShardWriter, "add", add_and_kill)
    remote = self_play(
        "checkers", 600, tmp_path / "remote", limit=FEW_NODES, scheduler=cluster.address
    )
    assert victim.wait(10) != 0
    assert remote.digest == local.digest


def test_a_worker_with_other_source_is_named(cluster, tmp_path):
    copy = shutil.copytree(Path(evallearn.__file__).parent, tmp_path / "other" / "evallearn")
    with (copy / "progress.py").open("a") as source:
        source.write("# changed\n")
    stranger = cluster.add_worker(PYTHONPATH=os.fspath(copy.parent))
    cluster.wait_for_workers()
    with pytest.raises(InputError, match=r"version mismatch: the worker tcp://127\.0\.0\.1"):
        self_play("checkers", 1, tmp_path / "games", limit=FEW_NODES, scheduler=cluster.address)
    assert not (tmp_path / "games").exists()
    stranger.kill()
    stranger.wait()
    cluster.wait_for_workers()


def test_losing_the_scheduler_ends_the_run_and_it_resumes_locally(cluster, tmp_path, monkeypatch):
    """This goes last among those that use the cluster."""
    from evallearn.selfplay.series import ShardWriter

    add = ShardWriter.add
    monkeypatch.setattr(ShardWriter, "add", lambda *x: (add(*x), cluster.scheduler.kill()))
    with pytest.raises(ConnectionError, match="lost the connection"):
        self_play("checkers", 200, tmp_path / "a", limit=FEW_NODES, scheduler=cluster.address)
    assert list((tmp_path / "a").glob("*.parquet"))
    resumed = self_play("checkers", 200, tmp_path / "a", limit=FEW_NODES, resume=True)
    assert resumed.digest == self_play("checkers", 200, tmp_path / "b", limit=FEW_NODES).digest


@pytest.mark.parametrize(
    "address", ["", "8786", "127.0.0.1", "127.0.0.1:99999", "ftp://127.0.0.1:1"]
)
def test_a_malformed_address_is_refused(address, cli):
    done = cli("match", "checkers", "material", "random", "--scheduler", address)
    assert done.status == 2
    assert "tcp://HOST:PORT" in done.err


def test_a_port_without_a_scheduler_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("evallearn.selfplay.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = cli(
            "selfplay", "chess", "--games", 1, "--out", tmp_path / "x", "--scheduler", address
        )
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert f"cannot reach a Dask scheduler at {address}" in done.err
