"""An output folder: held by one process, never overwritten unasked, and resumed only as it was."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evallearn.datasets.dataset import DATASET_VERSION, GENERATIONS, RUN_VERSION
from evallearn.errors import InputError
from evallearn.storage import PARTIAL_SUFFIX, read_document, write_text

_VERSIONS = {"dataset": DATASET_VERSION, "run": RUN_VERSION}
_LOCK = ".lock"
_LEFTOVERS = f".*{PARTIAL_SUFFIX}"
# All that `force` deletes. The manifests go last, so that an interrupted wipe can be repeated.
_OURS = ("games-*.parquet", GENERATIONS, "model.json", "report.html", "dataset.json", "run.json")


def write_manifest(folder: Path, kind: str, settings: Mapping[str, Any], **more: Any) -> None:
    document = {"format": f"evallearn-{kind}", "version": _VERSIONS[kind], "settings": settings}
    write_text(folder / f"{kind}.json", json.dumps(document | more, indent=1) + "\n")


@contextmanager
def output_folder(
    path: Path, kind: str, settings: Mapping[str, Any], *, force: bool, resume: bool
) -> Iterator[dict[str, Any]]:
    """Claim a "dataset" or "run" folder, and yield its manifest.

    `settings` holds all that affects the result, the game included. With `resume`, a folder that
    does not exist yet is simply begun.
    """
    from filelock import FileLock, Timeout

    if force and resume:
        raise InputError("choose one of --force and --resume")
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / _LOCK, timeout=0)
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is writing to {path}") from None
    except OSError as error:
        raise InputError(f"cannot use {path} as an output folder: {error.strerror}") from None
    try:
        _delete(path, _LEFTOVERS)
        manifest = path / f"{kind}.json"
        if not (resume and manifest.exists()):
            _make_room(path, force)
            write_manifest(path, kind, settings)
        document = read_document(manifest, kind, _VERSIONS[kind])
        _require_same(path, document.get("settings"), json.loads(json.dumps(settings)))
        yield document
    finally:
        lock.release()


def _make_room(path: Path, force: bool) -> None:
    if not any(entry.name != _LOCK for entry in path.iterdir()):
        return
    is_ours = any((path / f"{kind}.json").exists() for kind in _VERSIONS)
    if not force:
        advice = (
            "--resume to continue it, or --force to replace it" if is_ours else "--force to use it"
        )
        raise InputError(f"{path} is not empty; pass {advice}")
    for pattern in _OURS if is_ours else _OURS[:1]:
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
