"""The whole trip with the example engine, by the tutorial's commands alone."""

import re
import shlex
import shutil
import subprocess

import chess
import pytest

from tests.conftest import ROOT
from tests.support import program


@pytest.mark.slow
def test_both_routes_beat_the_engine_as_it_was(tmp_path, monkeypatch, cli):
    program("cc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page, said = (ROOT / "docs" / "tutorial-engine.md").read_text(), {}
    for command in re.findall(r"^\$ (.*)", page.replace("\\\n", ""), re.MULTILINE):
        name, *arguments = shlex.split(command)
        if name == "evallearn":
            said.setdefault(arguments[0], []).append(cli(*arguments, "--json").json)
        else:
            subprocess.run(command, shell=True, check=True)
    assert (tmp_path / "coefficients.csv").read_text().startswith("game,")
    [fit], (glued, tuned) = said["train"], said["match"]
    assert fit["warnings"] == []
    assert fit["ridge"] is not None  # the fit clearly beat the start in cross-validation
    for match in (glued, tuned):
        assert match["forfeits"] == []
        assert match["elo_low"] > 0
    own, changed = (
        (tmp_path / "engine" / x).read_text().splitlines() for x in ("main.c", "glued.c")
    )
    glue = (tmp_path / "engine" / "glue.h").read_text().splitlines()
    assert len(glue) + len(set(changed) - set(own)) <= 15


def test_the_example_engine_knows_the_rules(tmp_path):
    def perft(board, depth):
        total = 0
        for move in board.legal_moves if depth else ():
            board.push(move)
            total += perft(board, depth - 1) if depth > 2 else board.legal_moves.count()
            board.pop()
        return total

    fens = [
        "r3k2r/1P4p1/8/2pP3q/8/5b2/1p4P1/R3K2R w KQkq c6 0 1",
        "r3k2r/8/8/8/1pP5/8/8/R3K2R b KQkq c3 0 1",
    ]
    build = [program("cc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "-o", tmp_path / "engine"]
    subprocess.run([*build, ROOT / "examples" / "engine" / "main.c"], check=True)
    commands = "".join(f"position fen {fen}\ngo perft 3\n" for fen in fens)
    counts = subprocess.check_output([tmp_path / "engine"], input=commands, text=True).split()
    assert list(map(int, counts)) == [perft(chess.Board(fen), 3) for fen in fens]
