"""Importing text and binary files: the rate, against other readers, and the memory."""

import argparse
import itertools
import random
import re
import resource
import shlex
import shutil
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


def own_files(folder: Path) -> list[Path]:
    self_play("chess", 1000, folder / "games", limit=Limit(depth=1))
    formats = ("bullet", "bulletformat", "viriformat")
    return [export(folder / "games", folder / name, name).path for name in formats]


def board_rate(lines: list[str]) -> float:
    fens = [found[0] for line in lines if (found := FEN.match(line))]
    fens = random.Random(0).choices(fens, k=BOARDS)
    began = time.process_time()
    for fen in fens:
        chess.Board(fen)
    return BOARDS / (time.process_time() - began)


def peak_megabytes(file: Path, out: Path) -> float:
    command = [sys.executable, "-c", PEAK_MEMORY, "import", "chess", file, "--out", out, "--force"]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def reader_seconds(command: str, file: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*shlex.split(command), file], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(source: Path, positions: int, reader: str | None, folder: Path) -> None:
    """The file is repeated until it has about so many positions, and then ten times as many."""
    first = import_files("chess", source, folder / "out", force=True)  # so no compiling is timed
    print(f"{source.name}: {first.formats[str(source)]}")
    data, repeated = source.read_bytes(), folder / "input"
    baseline = None if b"\0" in data else board_rate(data.decode().splitlines())
    copies = max(round(positions / first.positions), 1)
    for count in (copies, 10 * copies):
        with repeated.open("wb") as file:
            file.writelines(itertools.repeat(data, count))
        shutil.rmtree(folder / "out")
        began = time.process_time()
        result = import_files("chess", repeated, folder / "out", force=True)
        total, rate = result.positions, result.positions / (time.process_time() - began)
        line = f"  {total:,} positions: {total / result.seconds:,.0f} a second by the clock"
        line += f"; in CPU time {rate:,.0f}"
        if baseline:
            line += f", {rate / baseline:.1f} times chess.Board(fen)"
        if reader:
            line += f", {rate * reader_seconds(reader, repeated) / total:.2f} times the reader"
        print(f"{line}; peak memory {peak_megabytes(repeated, folder / 'out'):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: self-play, in three formats")
    parser.add_argument("--positions", type=int, default=320_000, help="in the smaller run")
    parser.add_argument("--reader", help="another reader's command, to which the file is appended")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for source in options.files or own_files(Path(name)):
            measure(source, options.positions, options.reader, Path(name))


if __name__ == "__main__":
    main()
