import threading
import time
from types import SimpleNamespace

import pytest

from evallearn.selfplay.workers import Workers


def test_a_failure_waits_for_the_games_before_it():
    failed = threading.Event()

    def play(numbers):
        if 1 in numbers:
            failed.set()
            raise OSError("the disk is full")
        failed.wait()
        time.sleep(0.1)  # lets the failure reach joblib first
        return list(numbers), 0.1

    batches = Workers.local(SimpleNamespace(play=play), 2).play(range(2), 1)
    assert next(batches) == [0]
    with pytest.raises(OSError, match="full"):
        next(batches)
