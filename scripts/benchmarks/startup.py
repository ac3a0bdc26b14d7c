"""Seconds for a first run with an empty cache, for later commands, and for --help."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def seconds(command, folder):
    environment = os.environ | {"EVALLEARN_CACHE": str(Path(folder) / "cache")}
    arguments = [sys.executable, "-m", "evallearn", *command.split()]
    began = time.perf_counter()
    subprocess.run(arguments, env=environment, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


with tempfile.TemporaryDirectory() as folder:
    first = "learn chess --generations 1 --out run --force"
    cold, warm = seconds(first, folder), seconds(first, folder)
    print(f"{first}: {cold:.1f} s cold and {warm:.1f} s warm, so {cold - warm:.1f} s of compiling")
    for command in (
        "--help",
        "analyse chess --depth 1",
        "analyse checkers --depth 1",
        "match chess default material --pairs 1 --depth 1",
        "selfplay chess --games 1 --depth 1 --out games --force",
        "train games --holdout 0 --out model.json --force",
    ):
        times = [seconds(command, folder) for _ in range(4)][1:]
        print(f"{command}: {statistics.median(times):.2f} s")
