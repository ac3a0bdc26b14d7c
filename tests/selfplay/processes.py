"""Real processes for tests and benchmarks: commands, and a Dask cluster on 127.0.0.1."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

# Dask serves status pages even without a dashboard, and by default on every interface.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start(*arguments, prelude="pass", **options):
    """Start a command. `prelude` is Python to run first in its process."""
    code = f"{prelude}\nfrom evallearn.cli import main\nmain()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes, **options)


def finish(process):
    """The JSON that a command prints."""
    out, err = process.communicate()
    assert process.returncode == 0, err
    return json.loads(out)


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Cluster(ExitStack):
    """A scheduler process and its worker processes, which share no folder with the caller."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self.workers = Path(folder), []

    def __enter__(self):
        file = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", ["--port", "0", "--scheduler-file", file])
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(file.read_text())["address"]
        return self

    def add_worker(self, **environment):
        options = [self.address, "--no-nanny", "--nthreads", "1", "--local-directory", self._folder]
        self.workers.append(self._start("worker", options, **environment))
        return self.workers[-1]

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def wait_for_workers(self):
        """Until the scheduler knows of just those that are alive."""
        alive = sum(worker.poll() is None for worker in self.workers)
        with self.client() as client:
            wait_until(lambda: len(client.nthreads()) == alive)

    def _start(self, role, options, **environment):
        log = self.enter_context((self._folder / f"{role}-{len(self.workers)}.log").open("w"))
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *map(str, options)],
            cwd=self._folder, env=os.environ | environment, stdout=log, stderr=log,
        )  # fmt: skip
        self.callback(process.wait)
        self.callback(process.kill)
        return process
