"""evallearn-uci under fastchess: its compliance check, and games with every warning counted."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from evallearn import read_match
from evallearn.storage import shipped_path

ENGINE = [sys.executable, "-c", "from evallearn.cli.engines import uci_main; uci_main()"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fastchess", help="the program")
    parser.add_argument("--pairs", type=int, default=10)
    parser.add_argument("--clock", default="1+0.01")
    options = parser.parse_args()
    program = Path(options.fastchess).absolute()
    with tempfile.TemporaryDirectory() as folder:
        engine, games = Path(folder) / "engine", Path(folder) / "games.pgn"
        engine.write_text(f'#!/bin/sh\nexec {shlex.join(ENGINE)} "$@"\n')
        engine.chmod(0o755)

        def run(*command: object) -> list[str]:
            words = list(map(str, command))
            text = subprocess.check_output(words, stderr=subprocess.STDOUT, text=True, cwd=folder)
            return text.splitlines()

        print("bench:", run(engine, "bench")[-1])  # which also compiles, off the clock
        print(run(program, "--compliance", engine)[-1], flush=True)
        lines = run(
            program, "-engine", f"cmd={engine}", "name=one", "-engine", f"cmd={engine}", "name=two",
            "option.MultiPV=2", "-each", f"tc={options.clock}", "-rounds", options.pairs,
            "-openings", f"file={shipped_path('data/openings/chess.txt')}", "format=epd",
            "-check-mate-pvs", "-pgnout", f"file={games}",
        )  # fmt: skip
        complaints = [x for x in lines if x.startswith(("Warning", "Info;")) or "on time" in x]
        finished = [x for x in lines if x.startswith("Finished game")]
        mates = sum("mates" in line for line in finished)
        print(f"{len(finished)} games, {mates} mates, {len(complaints)} warnings or time losses")
        print(*complaints[:20], [x for x in lines if x.startswith("Ptnml")][-1], sep="\n")
        print("read from its PGN:", list(read_match(games, ["one"]).stats.pentanomial))


if __name__ == "__main__":
    main()
