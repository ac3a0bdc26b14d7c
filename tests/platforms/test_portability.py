"""What goes wrong on Windows, brought about on any system."""

import _thread
import io
import os
import signal
import subprocess
import sys
import time

import pytest

from evallearn import UciPlayer
from evallearn.cli.running import tolerate_bad_bytes
from evallearn.native.threads import StopFlag, interruptible
from evallearn.players.uci.process import split_words


def test_ctrl_c_is_heard_though_it_ends_no_wait():
    stop, deadline = StopFlag(), time.monotonic() + 20

    def search():
        time.sleep(0.05)  # until the main thread waits
        _thread.interrupt_main()  # as on Windows, it only sets a flag
        while not stop.raised and time.monotonic() < deadline:
            time.sleep(0.01)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interruptible(search, stop)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("separator", "command", "words"),
    [
        ("\\", r'"C:\a b\e.exe" --net="D:\b c" #1', [r"C:\a b\e.exe", r"--net=D:\b c", "#1"]),
        ("\\", r"""\\host\a.exe 'b c' "" "O'Neil\" """, [r"\\host\a.exe", "b c", "", "O'Neil\\"]),
        ("/", r'''./my\ engine 'b c' "d \"e\""''', ["./my engine", "b c", 'd "e"']),
    ],
)  # fmt: skip
def test_an_engines_arguments_lose_their_quotes_and_keep_their_paths(
    separator, command, words, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(os, "sep", separator)
        found = split_words(command)
    assert found == words


def test_a_path_with_a_drive_counts_as_an_engines_input():
    assert "D:/nets/a.bin" in [
        x.as_posix() for x in UciPlayer("a --net=D:/nets/a.bin").input_paths()
    ]


def test_help_is_printed_in_an_encoding_that_lacks_its_letters():
    command = [sys.executable, "-m", "evallearn", "learn", "--help"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "λ".encode() in printed or rb"\u03bb" in printed


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_input_keeps_its_accents(encoding, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO("modèle".encode(encoding)), "cp437")
    )
    tolerate_bad_bytes()
    assert sys.stdin.read() == "modèle"
