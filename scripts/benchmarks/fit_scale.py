"""Time and peak memory of `train` on 2 and 100 million chess positions, and bytes a position."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from evallearn import Dataset, Limit, self_play

SIZES = (2_000_000, 100_000_000)
GAMES = 26_000  # at depth 1, a little over 2 million positions


def train_in_a_process(folders, out):
    command = [sys.executable, "-m", "evallearn", "train", *folders, "--out", out, "--force"]
    began = time.perf_counter()
    child = subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE)
    result = json.load(child.stdout)
    usage = os.wait4(child.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return result, time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak


def main(scratch):
    """Give a dataset's folder, or one is played. It is read again and again to reach each size."""
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else scratch / "games"
    if len(sys.argv) == 1:
        self_play("chess", GAMES, folder, player="default", limit=Limit(depth=1), progress=True)
    dataset = Dataset(folder)
    positions = dataset.summary().positions
    size = sum(shard.stat().st_size for shard in dataset.shards)
    print(f"{positions:,} positions take {size / positions:.2f} bytes each")
    self_play("chess", 20, scratch / "few", limit=Limit(depth=1))
    train_in_a_process([scratch / "few"], scratch / "model.json")  # compiles
    for wanted in SIZES:
        copies = math.ceil(wanted / positions)
        result, wall, cpu, peak = train_in_a_process([folder] * copies, scratch / "model.json")
        print(
            f"{copies * positions:,} positions, {result['rows']:,} rows, {result['weights']:,} "
            f"weights: {wall:.1f} s (fit {result['fit_seconds']:.1f} s), {cpu:.1f} CPU s, "
            f"{result['rows'] / wall:,.0f} rows a second, peak {peak / 1e9:.2f} GB",
            flush=True,
        )


with tempfile.TemporaryDirectory() as name:
    main(Path(name))
