"""An output folder: held by one process, never overwritten unasked, and resumed only as it was."""

import errno
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evallearn.datasets.dataset import DATASET_VERSION
from evallearn.errors import InputError, argument
from evallearn.run_folder import RUN_CONTENTS, RUN_VERSION
from evallearn.storage import PARTIAL_SUFFIX, read_document, write_text

_VERSIONS = {"dataset": DATASET_VERSION, "run": RUN_VERSION, "trial": 1}
_LOCK = ".lock"
_LEFTOVERS = f".*{PARTIAL_SUFFIX}"
_SHARDS = ("games-*.parquet", "games-*.damaged")
TRIAL_CONTENTS = ("model.json", "control.json", "games", "report.html")
# What each kind of folder holds besides its manifest: all that `force` deletes.
_CONTENTS = {
    "dataset": _SHARDS,
    "run": RUN_CONTENTS,
    "trial": TRIAL_CONTENTS,
}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_manifest(folder: Path, kind: str, settings: Mapping[str, Any], **more: Any) -> None:
    document = {"format": f"evallearn-{kind}", "version": _VERSIONS[kind], "settings": settings}
    write_text(folder / f"{kind}.json", json.dumps(document | more, indent=1) + "\n")


@contextmanager
def output_folder(
    path: Path, kind: str, settings: Mapping[str, Any], *, force: bool, resume: bool
) -> Iterator[dict[str, Any]]:
    """Claim a "dataset", "run" or "trial" folder, and yield its manifest.

    `settings` holds all that affects the result, the game included. With `resume`, a folder that
    does not exist yet is simply begun. If bad input ends the block before anything is stored, the
    folder is left as if it had never been begun.
    """
    if force and resume:
        raise InputError(f"choose one of {argument('force')} and {argument('resume')}")
    manifest, made = path / f"{kind}.json", _missing_folders(path)
    if not force and not _kinds(path):
        _require_empty(path, kind)  # before a lock is left in somebody's own folder
    is_abandoned = False
    try:
        with _advice_when_full(path), _locked(path):
            _delete(path, _LEFTOVERS)
            is_new = not (resume and manifest.exists())
            if is_new:
                if force:
                    _wipe(path)
                else:
                    _require_empty(path, kind)
                write_manifest(path, kind, settings)
            document = read_document(manifest, kind, _VERSIONS[kind])
            _require_same(path, document.get("settings"), json.loads(json.dumps(settings)))
            try:
                yield document
            except InputError:
                is_abandoned = is_new and not any(any(path.glob(x)) for x in _CONTENTS[kind])
                if is_abandoned:
                    manifest.unlink()
                raise
    finally:
        if is_abandoned:
            _remove_traces(path, made)


def _missing_folders(path: Path) -> list[Path]:
    """Those that making `path` would create, innermost first."""
    return [folder for folder in (path, *path.parents) if not os.path.lexists(folder)]


def _remove_traces(path: Path, made: list[Path]) -> None:
    with suppress(OSError):
        (path / _LOCK).unlink(missing_ok=True)
        for folder in made:
            folder.rmdir()


@contextmanager
def _advice_when_full(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            resume = argument("resume", True)
            advice = f"{error.strerror}. What {path} holds is sound: make room, and pass {resume}"
            raise OSError(error.errno, advice, error.filename) from None
        raise


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, however it dies."""
    from filelock import FileLock, Timeout

    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / _LOCK, timeout=0)
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is writing to {path}") from None
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot use {path} as an output folder: {cause}") from None
    try:
        yield
    finally:
        lock.release()


def _kinds(path: Path) -> list[str]:
    return [kind for kind in _VERSIONS if os.path.lexists(path / f"{kind}.json")]


def _require_empty(path: Path, kind: str) -> None:
    if all(entry.name == _LOCK or entry.match(_LEFTOVERS) for entry in path.glob("*")):
        return
    found, force = _kinds(path), argument("force", True)
    if kind in found:
        advice = f"pass {argument('resume', True)} to continue it, or {force} to replace it"
    elif found:
        advice = f"it holds a {found[0]}, not a {kind}; pass {force} to replace it"
    else:
        advice = f"it has no {kind}.json to resume from; pass {force} to use it all the same"
    raise InputError(f"{path} is not empty: {advice}")


def _wipe(path: Path) -> None:
    """The user's own files stay. Each manifest goes last, so that a broken wipe can be repeated."""
    for pattern in _SHARDS:
        _delete(path, pattern)
    for kind in _kinds(path):
        for pattern in (*_CONTENTS[kind], f"{kind}.json"):
            _delete(path, pattern)


def _delete(folder: Path, pattern: str) -> None:
    for entry in folder.glob(pattern):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _differences(stored: Any, given: Any, name: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(given, dict):
        for key in {**stored, **given}:
            yield from _differences(stored.get(key), given.get(key), f"{name} {key}".strip())
    elif stored != given:
        yield f"{name} was {json.dumps(stored)} and is now {json.dumps(given)}"


def _require_same(path: Path, stored: Any, given: Any) -> None:
    differences = list(_differences(stored, given, ""))
    if differences:
        raise InputError(f"cannot resume {path} with other settings: {'; '.join(differences)}")
