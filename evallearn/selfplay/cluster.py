"""Playing a job on a Dask cluster: the side of the process that asks for the games."""

import functools
import itertools
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

from evallearn.errors import InputError
from evallearn.features.plugins import user_code
from evallearn.native.threads import result_of
from evallearn.selfplay.workers import Job, Workers

try:
    import cloudpickle
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from joblib import ParallelBackendBase

    from evallearn.selfplay import remote
except ImportError as error:
    raise InputError(
        f'a scheduler needs Dask ({error}); install it with: pip install "evallearn[dask]"'
    ) from None

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 60
_TASK_SECONDS = 1.0  # long beside what the scheduler spends on a task, and short to lose
_TASKS_A_SECOND = 50  # a large cluster gets longer tasks, so that the scheduler keeps up
_PROTOCOLS = ("tcp", "tls")
_LOST = "lost the connection to the Dask scheduler"


class _Backend(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend waits for ever on a task that the scheduler has given up."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client, self._order = client, itertools.count()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        # Games are stored in order, so the earliest goes first, also after its worker has died.
        key = f"games-{uuid.uuid4().hex}"
        try:
            future = self._client.submit(func, key=key, priority=-next(self._order))
        except (ClosedClientError, OSError) as error:
            raise ConnectionError(_LOST) from error
        if callback is not None:
            future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        try:
            return out.result()
        except KilledWorker:
            raise ConnectionError("the same games have killed several workers") from None
        except CancelledError:
            raise ConnectionError(_LOST) from None
        except Exception as error:
            if out.status == "error":  # the task's own
                raise
            raise ConnectionError(_LOST) from error  # it finished, but could not be fetched
        finally:
            out.release()


def _connect(address: str) -> Any:
    protocol, _, place = address.rpartition("://")
    host, _, port = place.rpartition(":")
    is_port = port.isdecimal() and int(port) < 1 << 16
    if not (host and is_port and protocol in ("", *_PROTOCOLS)):
        raise InputError(f"a scheduler's address is written tcp://HOST:PORT, not {address!r}")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _require_same_release(client: Any) -> None:
    """Ask in Dask's own terms first: nothing of ours can be sent to a process that differs."""
    found = client.get_versions(packages=["evallearn"])
    others = {f"the worker {name}": each for name, each in found["workers"].items()}
    ours = found["client"]["packages"]["evallearn"]
    for name, versions in {"the scheduler": found["scheduler"], **others}.items():
        python, release = versions["host"]["python"], versions["packages"].get("evallearn")
        if python.split(".")[:2] != list(map(str, sys.version_info[:2])):
            raise remote.mismatch(name, f"Python {python}", f"Python {sys.version.split()[0]}")
        if ours is not None and release != ours:
            theirs = f"evallearn {release}" if release else "no evallearn"
            raise remote.mismatch(name, theirs, f"evallearn {ours}")
    for name, release in client.run(remote.release).items():
        if release != remote.release():
            raise remote.mismatch(f"the worker {name}", release, remote.release())


def _packed(job: Job) -> tuple[bytes, bytes]:
    """The user's code, and then the job, which may need it in order to be unpacked."""
    try:
        return cloudpickle.dumps(user_code()), cloudpickle.dumps(job)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"a player cannot be sent to the workers: {error}") from None


def _withdraw(client: Any, name: str) -> None:
    if client.status == "running":
        with suppress(OSError, ValueError):  # the scheduler has gone, or another run was quicker
            client.unregister_worker_plugin(name)


def _wait_for(dask_future: Any) -> None:
    """Wait for a task so that Ctrl-C is heard, and raise its error if it has one."""
    finished: Future[Any] = Future()  # `result_of` cannot wait on Dask's own kind
    dask_future.add_done_callback(finished.set_result)
    result_of(finished).result()


@contextmanager
def cluster_workers(job: Job, address: str, expected_threads: int) -> Iterator[Workers]:
    """Send the job to every worker, those that join later included, and withdraw it at the end."""
    packed = _packed(job)
    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} has no workers") from None
        _require_same_release(client)
        for abandoned in client.run_on_scheduler(remote.abandoned_jobs):
            _withdraw(client, abandoned)
        name = remote.PLUGIN_PREFIX + client.id
        task = functools.partial(remote.play, name)
        try:
            client.register_plugin(remote.JobPlugin(remote.release(), *packed), name=name)
            _wait_for(client.submit(task, range(0), pure=False))  # a bad player fails here
            threads = max(sum(client.nthreads().values()), expected_threads)
            seconds = _TASK_SECONDS * max(threads / _TASKS_A_SECOND, 1)
            yield Workers(task, _Backend(client), threads, seconds)
        finally:
            _withdraw(client, name)
