"""Running a page of the manual: its Python in one process, and each command in a new one.

The processes are forked from a server that has imported the large libraries, which saves each about
a second. The server never imports evallearn, so each still starts as a user's does.
"""

import multiprocessing
import os
import runpy
import shlex
import sys
from pathlib import Path

_LIBRARIES = [
    "chess.pgn", "jinja2", "joblib", "llvmlite.binding", "matplotlib.figure", "pandas",
    "pyarrow.parquet", "scipy.optimize", "tqdm", "typer",
]  # fmt: skip
_LOG = "output.log"

_context = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
_context.set_forkserver_preload(_LIBRARIES)


def run_page(program, folder):
    """Run Python text in which `run_command(LINE)` runs a command. Gives the status and output."""
    (folder / "page.py").write_text(program)
    ours, theirs = _context.Pipe()
    page = _start(_page, folder, theirs)
    theirs.close()
    with ours:
        while line := _next_command(ours):
            command = _start(_command, folder, line)
            command.join()
            ours.send(command.exitcode)
    page.join()
    return page.exitcode, (folder / _LOG).read_text(errors="replace")


def _next_command(connection):
    try:
        return connection.recv()
    except EOFError:  # the page has ended
        return None


def _start(target, *arguments):
    process = _context.Process(target=target, args=arguments)
    process.start()
    return process


def _enter(folder):
    assert "evallearn" not in sys.modules
    os.chdir(folder)
    programs = [str(Path(sys.executable).parent), os.environ["PATH"], "/usr/games"]
    os.environ["PATH"] = os.pathsep.join(programs)
    with Path(_LOG).open("a") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)


def _page(folder, connection):
    def run_command(line):
        connection.send(line)
        status = connection.recv()
        assert status == 0, f"status {status} from: {line}"

    _enter(folder)
    runpy.run_path(str(folder / "page.py"), {"run_command": run_command}, "__main__")


def _command(folder, line):
    _enter(folder)
    name, *arguments = shlex.split(line.replace("\\\n", ""))
    assert name == "evallearn", "a console block is for evallearn's own commands"
    from evallearn.cli import main

    main(arguments)
