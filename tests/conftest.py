import compileall
import functools
import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import evallearn
from evallearn.cli import main

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# Processes that tests start must import this checkout, whatever else is installed.
os.environ["PYTHONPATH"] = str(ROOT)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_configure(config):
    # Where Python is told to write no bytecode, each process that a test starts would make its own.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "evallearn", quiet=2)
    gc.set_threshold(20_000)  # Numba makes millions of small objects


def pytest_collection_modifyitems(items):
    """While the first worker compiles the search, the second compiles what needs no search."""
    early = ("tests/matches/test_matches.py", "tests/features/", "tests/formats/")
    items.sort(key=lambda item: not item.nodeid.startswith(early))


@pytest.fixture(scope="module", autouse=True)
def cheap_collections():
    """What Numba has compiled lives on, and would make each full collection take half a second."""
    gc.collect()
    gc.freeze()


def missing(reason):
    """Skip for want of something from outside. CI must have everything, so there it fails."""
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


@pytest.fixture(scope="session")
def reference():
    """The folder of outside test data: EVALLEARN_REFERENCE, or ../shared/reference."""
    folder = Path(os.environ.get("EVALLEARN_REFERENCE", ROOT.parent / "shared" / "reference"))
    if not folder.is_dir():
        missing(f"the outside reference data is not at {folder}")
    return folder


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("perft", "chess", 2, "--json").json["nodes"]`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return Finished(ended.value.code or 0, captured.out, captured.err)

    return run


@pytest.fixture(scope="session")
def positions():
    """Text of the positions of some random games."""
    from tests.support import random_game  # which imports this module

    @functools.cache
    def of(game):
        return [str(each) for seed in range(30) for each in random_game(game, seed, 120)]

    return of


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """A small dataset of self-play."""

    @functools.cache
    def of(game):
        folder = tmp_path_factory.mktemp(game) / "games"
        limit = evallearn.Limit(depth=1)
        evallearn.self_play(game, 200, folder, player="material", limit=limit, jobs=1)
        return evallearn.Dataset(folder)

    return of


@pytest.fixture(scope="module")
def quick_verdicts():
    """`learn` closes with a match at few nodes: its timed one takes seconds on any machine."""
    with pytest.MonkeyPatch.context() as patch:
        limit = evallearn.Limit(nodes=300)
        patch.setattr("evallearn.tools.learn.VERDICT_LIMIT", limit)
        yield
