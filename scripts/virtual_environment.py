"""The clone's `.venv`, on any system. It must run on an old Python too, to look for a newer one."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

VERSIONS = ("3.11", "3.12", "3.13", "3.14", "3.15")  # as pyproject.toml allows
_UNPINNED = ("3.15",)  # the NumPy of constraints.txt, the last for Python 3.11, has no wheel there


def _version(python: str | Path) -> str:
    program = "import sys; print('%d.%d' % sys.version_info[:2])"
    return subprocess.run([python, "-c", program], capture_output=True, text=True).stdout.strip()


def _create() -> None:
    names = os.environ.get("PYTHON", ""), sys.executable, *(f"python{x}" for x in VERSIONS)
    found = filter(None, map(shutil.which, names))
    python = next((each for each in found if _version(each) in VERSIONS), None)
    if python is None:
        sys.exit(f"evallearn needs Python {VERSIONS[0]} to {VERSIONS[-1]}")
    if subprocess.call([python, "-m", "venv", FOLDER]):
        shutil.rmtree(FOLDER, ignore_errors=True)
        sys.exit(1)


def prepare(extras: str = "") -> None:
    """Create or update the environment, with the package installed and these extras."""
    if not PYTHON.exists():
        _create()
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = FOLDER / f"installed-{extras or 'base'}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv...", file=sys.stderr, flush=True)
    # Without a wheel, as on an Intel Mac, pip would try to build these two, and fail at length.
    options = ["--quiet", "--disable-pip-version-check", "--only-binary", "numba,llvmlite"]
    if _version(PYTHON) not in _UNPINNED:
        options += ["--constraint", "constraints.txt"]
    package = f".[{extras}]" if extras else "."
    command = [PYTHON, "-m", "pip", "install", *options, "--editable", package]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed. docs/platforms.md says which systems are supported.")
    # pip writes the clone's path in UTF-8. On Windows, Python 3.11 reads it in the local code page,
    # and so loses a folder whose name has an accent. A relative path has none.
    for pointer in FOLDER.glob("Lib/site-packages/*evallearn.pth"):
        pointer.write_text(os.path.relpath(ROOT, pointer.parent))
    stamp.write_bytes(wanted)


def run_module(*arguments: str) -> NoReturn:
    """Hand over to `python -m` in the environment, and exit with its status."""
    command = [str(PYTHON), "-P", "-m", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows cannot replace a process. The child hears Ctrl-C too, and decides how both end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call(command))
