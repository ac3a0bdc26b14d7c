import _thread
import threading
from concurrent.futures import Future
from importlib.util import find_spec

import pytest

from evallearn import InputError
from tests.conftest import missing

if find_spec("distributed") is None:
    missing("Dask is not installed")

from evallearn.selfplay.cluster import _wait_for


def test_a_tasks_error_is_raised():
    task = Future()
    task.set_exception(InputError("a bad player"))
    with pytest.raises(InputError, match="a bad player"):
        _wait_for(task)


def test_ctrl_c_is_heard_while_a_task_runs():
    """Like Ctrl-C on Windows, `interrupt_main` does not end a wait that is under way."""
    task = Future()
    giving_up = threading.Timer(20, task.cancel)
    giving_up.start()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        _wait_for(task)
    giving_up.cancel()
    assert not task.done()
