"""Importing labelled positions: its rate against chess.Board(fen), and its memory."""

import argparse
import itertools
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chess

from evallearn import Limit, export, import_files, self_play

BOARDS = 20_000
FEN = re.compile(r"\S+ [wb] \S+ \S+(?: \d+ \d+)?")
# Run as a grandchild, since a child's peak memory starts from its parent's on Linux.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "evallearn", *sys.argv[1:]], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def own_positions(folder: Path) -> Path:
    self_play("chess", 1000, folder / "games", limit=Limit(depth=1))
    return export(folder / "games", folder / "positions.txt", "bullet").path


def board_rate(lines: list[str]) -> float:
    fens = [found[0] for line in lines if (found := FEN.match(line))]
    fens = random.Random(0).choices(fens, k=BOARDS)
    began = time.perf_counter()
    for fen in fens:
        chess.Board(fen)
    return BOARDS / (time.perf_counter() - began)


def peak_megabytes(file: Path, out: Path) -> float:
    command = [sys.executable, "-c", PEAK_MEMORY, "import", "chess", file, "--out", out, "--force"]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="default: positions from self-play")
    parser.add_argument("--lines", type=int, default=320_000, help="the file is repeated to this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = options.file or own_positions(folder)
        lines = [f"{line}\n" for line in source.read_text().splitlines()]
        import_files("chess", source, folder / "out")  # so that no compiling is timed
        baseline = board_rate(lines)
        print(f"chess.Board(fen): {baseline:,.0f} a second")
        for count in (options.lines, 10 * options.lines):
            with (folder / "input").open("w") as file:
                file.writelines(itertools.islice(itertools.cycle(lines), count))
            result = import_files("chess", folder / "input", folder / "out", force=True)
            rate = result.positions / result.seconds
            peak = peak_megabytes(folder / "input", folder / "out")
            print(
                f"import of {result.positions:,} positions: {rate:,.0f} a second, "
                f"{rate / baseline:.1f} times that; peak memory {peak:.0f} MB"
            )


if __name__ == "__main__":
    main()
