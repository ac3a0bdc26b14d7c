"""Two Dask workers against two threads, one of them killed midway, and what a task costs."""

import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import psutil

from evallearn import Limit, SelfPlayResult, self_play

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.selfplay.processes import Cluster

GAMES, TINY_TASKS = 1200, 400


def play(folder: Path, games: int = GAMES, nodes: int = 1000, **options: object) -> SelfPlayResult:
    limit = Limit(nodes=nodes)
    return self_play("chess", games, folder / "games", limit=limit, force=True, jobs=2, **options)


def print_costs(folder: Path, cluster: Cluster, local: SelfPlayResult) -> None:
    """The work that one process does for the whole cluster, and that therefore limits its size."""
    scheduler = psutil.Process(cluster.scheduler.pid)
    before = sum(scheduler.cpu_times()[:2]), time.process_time()
    with mock.patch("evallearn.selfplay.cluster._TASK_SECONDS", 0):  # a task is then a single game
        play(folder, TINY_TASKS, player="random", max_plies=1, scheduler=cluster.address)
    theirs, ours = sum(scheduler.cpu_times()[:2]) - before[0], time.process_time() - before[1]
    print(f"a task: {1000 * theirs / TINY_TASKS:.2f} ms in the scheduler")
    print(f"a task: {1000 * ours / TINY_TASKS:.2f} ms in the client")
    began = time.thread_time()
    quick = play(folder, 4000, nodes=30)
    cost = (time.thread_time() - began) / quick.positions
    print(f"a position: {1e6 * cost:.2f} us in the client, to count and store it")
    print(f"a position: {2e6 * local.seconds / local.positions:.0f} us to play, at 1,000 nodes")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Cluster(name) as cluster:
        folder, victim = Path(name), cluster.add_worker()
        cluster.add_worker()
        cluster.wait_for_workers()
        play(folder, 4)  # compiles
        play(folder, 20, scheduler=cluster.address)
        local, remote = play(folder), play(folder, scheduler=cluster.address)
        print(f"two threads: {local.seconds:.1f} s, digest {local.digest}")
        print(f"two workers: {remote.seconds:.1f} s, digest {remote.digest}")
        print(f"throughput on Dask: {local.seconds / remote.seconds:.0%} of local", flush=True)
        print_costs(folder, cluster, local)
        threading.Timer(remote.seconds / 2, victim.kill).start()
        broken = play(folder, scheduler=cluster.address)
        print(f"one killed (exit {victim.poll()}): {broken.seconds:.1f} s, digest {broken.digest}")


if __name__ == "__main__":
    main()
