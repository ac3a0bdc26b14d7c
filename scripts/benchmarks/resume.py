"""SIGKILL at 20 random moments and --resume, against unbroken runs; and the time to obey Ctrl-C."""

import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from evallearn.datasets.shards import shard_games

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.runs.processes import finish, start, wait_until

KILLS = 20
LONGEST_PLAY = 4.0  # seconds. A kill falls anywhere in the start-up or in these
COMMON = "--nodes 1000 --jobs 1 --json"
RUNS = {
    f"selfplay chess --games 600 {COMMON}": ("games", "positions", "digest"),
    f"match chess material,nodes=1500 material --pairs 180 {COMMON}": (
        "wins", "draws", "losses", "pentanomial",
    ),
}  # fmt: skip
INTERRUPTED = [
    "selfplay chess --games 1000000 --nodes 50",
    "selfplay chess --games 4 --depth 60",
    "match checkers material rollout --movetime 60000",
    "learn chess --minutes 10",
]


def stored(folder: Path) -> int:
    return sum(len(shard_games(shard)) for shard in folder.glob("*.parquet"))


def kill_and_resume(command: list[str], keys: tuple[str, ...], folder: Path) -> None:
    finish(
        start(
            *command,
            "--games" if "--games" in command else "--pairs",
            1,
            "--out",
            folder / "compiles",
        )
    )
    began, process = time.monotonic(), start(*command, "--out", folder / "unbroken")
    wait_until((folder / "unbroken").exists, process)
    longest_life = time.monotonic() - began + LONGEST_PLAY
    unbroken = finish(process)
    generator, kept = random.Random(0), []
    for _ in range(KILLS):
        with start(*command, "--out", folder / "games", "--resume") as process:
            time.sleep(generator.uniform(0, longest_life))
            process.kill()
        if process.returncode == -signal.SIGKILL:
            kept.append(stored(folder / "games"))
    resumed = finish(start(*command, "--out", folder / "games", "--resume"))
    print(f"{command[0]}: {len(kept)} kills, with these games stored after each: {kept}")
    for key in keys:
        verdict = "the same" if resumed[key] == unbroken[key] else f"DIFFERENT: {resumed[key]}"
        print(f"  {key} {unbroken[key]}: {verdict}", flush=True)


def time_ctrl_c(command: str, folder: Path) -> None:
    with start(*command.split(), "--out", folder) as process:
        wait_until(lambda: any(folder.glob("*.json")), process)
        time.sleep(2.5)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.communicate()
    print(f"Ctrl-C, {command}: exit {process.returncode} in {time.perf_counter() - began:.2f} s")


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # children inherit an ignored one
    parts = sys.argv[1:] or ["selfplay", "match", "ctrl-c"]
    with tempfile.TemporaryDirectory() as name:
        for number, (command, keys) in enumerate(RUNS.items()):
            if command.split()[0] in parts:
                kill_and_resume(command.split(), keys, Path(name, f"killed-{number}"))
        for number, command in enumerate(INTERRUPTED if "ctrl-c" in parts else ()):
            time_ctrl_c(command, Path(name, f"interrupted-{number}"))


if __name__ == "__main__":
    main()
