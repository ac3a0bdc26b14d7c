"""Playing a job on a Dask cluster: the side of the workers and the scheduler."""

import functools
import hashlib
import importlib
import pickle
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin, get_worker

from evallearn.datasets import GameBatch
from evallearn.errors import InputError
from evallearn.features.plugins import install_user_code
from evallearn.selfplay.runner import StoppedError
from evallearn.selfplay.workers import Played, RunnerPool

PLUGIN_PREFIX = "evallearn-job-"  # then the id of the client whose job it is

_unpacking = threading.Lock()  # features are found by name, which two jobs' plugins may share


@functools.cache
def release() -> str:
    """The version and a digest of the source: two checkouts of one version may play differently."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    version = importlib.import_module("evallearn").__version__
    return f"evallearn {version} (source {digest.hexdigest()[:8]})"


def mismatch(who: str, theirs: str, ours: str) -> InputError:
    return InputError(
        f"version mismatch: {who} has {theirs}, and this process has {ours}; "
        "install the same everywhere, and restart the cluster"
    )


class JobPlugin(WorkerPlugin):  # type: ignore[misc]
    """Carries a job to each worker once, and owns its runners there."""

    def __init__(self, wanted_release: str, code: bytes, job: bytes) -> None:
        self._wanted_release, self._code, self._job = wanted_release, code, job
        self._pool: RunnerPool | None = None
        self._is_withdrawn = False

    def setup(self, worker: Any) -> None:
        self._address = worker.address

    def pool(self) -> RunnerPool:
        """Opened by the first task: compiling in `setup` would stall the worker's heartbeat."""
        with _unpacking:
            if self._is_withdrawn:
                raise StoppedError
            if release() != self._wanted_release:  # it joined after the client had looked
                raise mismatch(f"the worker {self._address}", release(), self._wanted_release)
            if self._pool is None:
                try:
                    install_user_code(pickle.loads(self._code))
                    self._pool = RunnerPool(pickle.loads(self._job))
                except (InputError, ImportError) as error:
                    raise InputError(f"on the worker {self._address}: {error}") from None
            return self._pool

    def teardown(self, worker: Any) -> None:
        self._is_withdrawn = True
        threading.Thread(target=self._close).start()

    def _close(self) -> None:
        with _unpacking:
            pool = self._pool
        if pool is not None:
            pool.close()


def play(name: str, numbers: range) -> Played:
    """One task. Once its job has been withdrawn it gives no games, and logs no error."""
    plugin = get_worker().plugins.get(name)
    if isinstance(plugin, JobPlugin):
        with suppress(StoppedError):
            return plugin.pool().play(numbers)
    return GameBatch.of([]), 0.0


def abandoned_jobs(dask_scheduler: Any) -> list[str]:
    """The plugins whose client was killed before it could withdraw them."""
    return [
        name
        for name in dask_scheduler.worker_plugins
        if name.startswith(PLUGIN_PREFIX)
        and name.removeprefix(PLUGIN_PREFIX) not in dask_scheduler.clients
    ]


release()  # now, so that it describes the code that was loaded, whatever is installed later
