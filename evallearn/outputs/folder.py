"""An output folder: held by one process, never overwritten unasked, and resumed only as it was."""

import errno
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evallearn.errors import InputError, argument
from evallearn.outputs.contents import (
    KINDS,
    LEFTOVERS,
    LOCK,
    kinds_in,
    matching,
    require_replaceable,
    wipe,
)
from evallearn.outputs.contents import TRIAL_CONTENTS as TRIAL_CONTENTS
from evallearn.storage import read_document, write_text

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_manifest(folder: Path, kind: str, settings: Mapping[str, Any], **more: Any) -> None:
    document = {"format": f"evallearn-{kind}", "version": KINDS[kind].version, "settings": settings}
    write_text(folder / f"{kind}.json", json.dumps(document | more, indent=1) + "\n")


@contextmanager
def output_folder(
    path: Path,
    kind: str,
    settings: Mapping[str, Any],
    *,
    force: bool,
    resume: bool,
    inputs: Sequence[Path] = (),
) -> Iterator[dict[str, Any]]:
    """Claim a folder of one of the `KINDS`, and yield its manifest.

    `settings` holds all that affects the result, the game included. With `resume`, a folder that
    does not exist yet is simply begun. If bad input ends the block before anything is stored, the
    folder is left as if it had never been begun. `force` is refused if it would delete `inputs`.
    """
    if force and resume:
        raise InputError(f"choose one of {argument('force')} and {argument('resume')}")
    manifest, made = path / f"{kind}.json", _missing_folders(path)
    if force:  # each check comes before a lock is left in somebody's own folder
        require_replaceable(path, kind, inputs)
    elif manifest.exists():
        read_document(manifest, kind, KINDS[kind].version)
    else:
        _require_empty(path, kind)
    is_abandoned = False
    try:
        with _advice_when_full(path), _locked(path):
            for leftover in matching(path, [LEFTOVERS]):
                leftover.unlink()
            is_new = not (resume and manifest.exists())
            if is_new:
                if force:
                    wipe(path)
                else:
                    _require_empty(path, kind)
                write_manifest(path, kind, settings)
            document = read_document(manifest, kind, KINDS[kind].version)
            _require_same(path, document.get("settings"), json.loads(json.dumps(settings)))
            try:
                yield document
            except InputError:
                is_abandoned = is_new and not any(matching(path, KINDS[kind].files))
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
        (path / LOCK).unlink(missing_ok=True)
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
        lock = FileLock(path / LOCK, timeout=0)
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


def _require_empty(path: Path, kind: str) -> None:
    if all(entry.name == LOCK or entry.match(LEFTOVERS) for entry in path.glob("*")):
        return
    found, force = kinds_in(path), argument("force", True)
    if kind in found:
        advice = f"pass {argument('resume', True)} to continue it, or {force} to replace it"
    elif found:
        advice = f"it holds a {found[0]}, not a {kind}; pass {force} to replace it"
    else:
        advice = f"it has no {kind}.json to resume from; pass {force} to use it all the same"
    raise InputError(f"{path} is not empty: {advice}")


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
