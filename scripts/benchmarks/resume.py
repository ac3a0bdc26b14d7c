"""SIGKILL at 20 random moments and --resume, against unbroken runs; and the time to obey Ctrl-C."""

import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from evallearn.datasets.shards import shard_games

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.selfplay.processes import finish, start, wait_until

KILLS = 20
# Saving far more often than usual keeps this short, and puts more of the kills inside a write.
SAVE_OFTEN = (
    "import evallearn.selfplay.series as s; s._SAVE_SECONDS = 0.02; s._SMALLEST_SHARD = 10_000"
)
GAMES = 600
COMMON = "--nodes 200 --jobs 1 --json"
RUNS = {
    f"selfplay chess --games {GAMES} {COMMON}": ("games", "positions", "digest"),
    f"match chess material,nodes=300 material --pairs {GAMES // 2} {COMMON}": (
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
    """The moments are drawn by progress, so they spread over the run on a machine of any speed."""
    unbroken = finish(start(*command, "--out", folder / "unbroken"))
    generator, kept = random.Random(0), []
    for target in sorted(generator.sample(range(GAMES * 9 // 10), KILLS)):
        with start(*command, "--out", folder / "games", "--resume", prelude=SAVE_OFTEN) as process:
            wait_until(lambda target=target: stored(folder / "games") >= target, process)
            time.sleep(generator.uniform(0, 0.1))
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
