"""An output folder: held by one process, never overwritten unasked, and resumed only as it was."""

import json
import os
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evallearn.datasets.dataset import UNFINISHED
from evallearn.errors import DataWarning, InputError, argument
from evallearn.execution import Execution
from evallearn.outputs.contents import KINDS, LEFTOVERS, LOCK, kinds_in, matching, read_manifest
from evallearn.outputs.replacement import (
    REPLACEMENT,
    begin_replacement,
    finish_swap,
    require_replaceable,
    swap_in,
)
from evallearn.storage import NO_ROOM, write_text

# They are compared only where both manifests have them: an older one may differ in that.
_OPTIONAL_SETTINGS = {"limit", "data_digest"}


class WorthlessOutputError(InputError):
    """Bad input that spoils all that a command has written so far."""


@dataclass(frozen=True)
class Claimed:
    """A folder that this process holds.

    Attributes:
        path: Where to write. While old output is being replaced, it is a folder inside that one.
        manifest: The folder's manifest, as it was when it was claimed.
    """

    path: Path
    kind: str
    manifest: dict[str, Any]

    def record(self, **entries: Any) -> None:
        """Write the manifest again, with its settings and these entries."""
        write_manifest(self.path, self.kind, **{"settings": self.manifest["settings"]} | entries)


def write_manifest(folder: Path, kind: str, settings: Mapping[str, Any], **more: Any) -> None:
    document = {"format": f"evallearn-{kind}", "version": KINDS[kind].version, "settings": settings}
    write_text(folder / f"{kind}.json", json.dumps(document | more, indent=1) + "\n")


def folder_to_resume(path: Path, kind: str) -> Path:
    """The output at `path`, or its replacement if one was interrupted."""
    return path / REPLACEMENT if (path / REPLACEMENT / f"{kind}.json").exists() else path


@contextmanager
def output_folder(
    path: Path,
    kind: str,
    settings: Mapping[str, Any],
    execution: Execution,
    *,
    all_or_nothing: bool = False,
) -> Iterator[Claimed]:
    """Claim a folder of one of the `KINDS`.

    `settings` holds all that affects the result, the game included. With `resume`, a folder that
    does not exist yet is simply begun. With `force`, old output stays until the block succeeds.
    If bad input ends the block, a new folder that has stored nothing is removed. So is one that
    has, after a `WorthlessOutputError` or with `all_or_nothing`.
    """
    # The folders that making `path` would create, innermost first.
    made = [folder for folder in (path, *path.parents) if not os.path.lexists(folder)]
    _require_usable(path, kind, execution)  # before a lock is left in somebody's own folder
    is_abandoned = False
    try:
        with _advice_when_full(path), _locked(path):
            target, is_new = _begin(path, kind, settings, execution)
            try:
                yield Claimed(target, kind, read_manifest(target, kind))
            except BaseException as error:
                is_empty = not any(matching(target, KINDS[kind].files))
                spoiler = InputError if is_empty or all_or_nothing else WorthlessOutputError
                if is_new and isinstance(error, spoiler):
                    _discard(target, kind)
                    is_abandoned = target == path
                elif target != path:
                    _warn_of_replacement(path)
                raise
            (target / UNFINISHED).unlink(missing_ok=True)
            if target != path:
                swap_in(path, kind)
    finally:
        if is_abandoned:
            _remove_traces(path, made)


def _require_usable(path: Path, kind: str, execution: Execution) -> None:
    if execution.force or (execution.resume and folder_to_resume(path, kind) != path):
        require_replaceable(path, kind)
    elif (path / f"{kind}.json").exists():
        read_manifest(path, kind)
    elif not execution.resume or not any(path.glob(f"{REPLACEMENT}*")):
        _require_empty(path, kind)


def _begin(
    path: Path, kind: str, settings: Mapping[str, Any], execution: Execution
) -> tuple[Path, bool]:
    """Return the folder to write in, and whether it has just been begun."""
    finish_swap(path)
    target = folder_to_resume(path, kind) if execution.resume else path
    for leftover in matching(target, [LEFTOVERS]):
        leftover.unlink()
    if execution.resume and (target / f"{kind}.json").exists():
        stored = read_manifest(target, kind).get("settings")
        _require_same(target, stored, json.loads(json.dumps(settings)))
        return target, False
    if execution.force:
        target = begin_replacement(path, kind)
    else:
        _require_empty(path, kind)
    write_manifest(target, kind, settings)
    (target / UNFINISHED).touch()
    return target, True


def _discard(target: Path, kind: str) -> None:
    if target.name == REPLACEMENT:
        shutil.rmtree(target)
    else:
        for file in matching(target, (*KINDS[kind].files, UNFINISHED, f"{kind}.json")):
            file.unlink()


def _warn_of_replacement(path: Path) -> None:
    message = (
        f"{path} still has its old contents. Pass {argument('resume', True)} to go on replacing "
        f"them, or delete {path / REPLACEMENT} to keep them"
    )
    warnings.warn(message, DataWarning, stacklevel=4)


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
        if error.errno in NO_ROOM:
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
        held = FileLock(path / LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(f"another process is writing to {path}") from None
    except OSError as error:
        if error.errno in NO_ROOM:
            raise
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot use {path} as an output folder: {cause}") from None
    with held:
        yield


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
    if isinstance(stored, dict):
        unsaid = _OPTIONAL_SETTINGS - (stored.keys() & given.keys())
        stored, given = ({k: x[k] for k in x if k not in unsaid} for x in (stored, given))
    if differences := list(_differences(stored, given, "")):
        raise InputError(f"cannot resume {path} with other settings: {'; '.join(differences)}")
