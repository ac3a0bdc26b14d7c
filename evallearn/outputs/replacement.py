"""Replacing an output folder: the new output is built inside it, and swapped in once it is whole.

Only files that a sound manifest vouches for are deleted. A swap that a crash cuts short is
finished by the next command that claims the folder.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from evallearn.datasets.dataset import UNFINISHED
from evallearn.errors import InputError, argument
from evallearn.inputs import note_replaced
from evallearn.outputs.contents import KINDS, kinds_in, matching, own_files

REPLACEMENT = ".replacement"
_READY = f"{REPLACEMENT}-ready"


def require_replaceable(folder: Path, kind: str) -> None:
    """Refuse a folder in which new output would cost an input, or a file that is not our own."""
    finished = kinds_in(folder / _READY)  # its files may be half moved in, with no manifest yet
    own = own_files(folder, kind)
    note_replaced(*own)
    manifests = [f"{each}.json" for each in KINDS]
    taken = matching(folder, (*manifests, *KINDS[kind].files, *KINDS[kind].reserved))
    if not finished and (foreign := sorted(set(taken) - set(own))):
        raise InputError(
            f"{foreign[0]} is in the way of the new {kind}, and {argument('force', True)} deletes "
            "only what a sound manifest of evallearn's vouches for: move it, or give another folder"
        )


def begin_replacement(folder: Path, kind: str) -> Path:
    """Return where the new output goes: an empty folder inside, or this one if it has none."""
    require_replaceable(folder, kind)
    staged = folder / REPLACEMENT
    if staged.exists():
        note_replaced(*staged.rglob("*"))
        shutil.rmtree(staged)
    return staged if kinds_in(folder) else folder


def swap_in(folder: Path, kind: str) -> None:
    """Put the finished replacement in the place of the old output."""
    require_replaceable(folder, kind)  # the user may have saved a file here meanwhile
    (folder / REPLACEMENT).rename(folder / _READY)
    finish_swap(folder)


def finish_swap(folder: Path) -> None:
    """The old manifest goes last and the new one comes last, so this can be repeated."""
    ready = folder / _READY
    for kind in kinds_in(ready):
        _delete(folder, [*own_files(folder, kind), folder / UNFINISHED])
        manifest = ready / f"{kind}.json"
        others = [file for file in ready.rglob("*") if file.is_file() and file != manifest]
        for file in (*others, manifest):
            moved = folder / file.relative_to(ready)
            moved.parent.mkdir(parents=True, exist_ok=True)
            file.replace(moved)
    if ready.exists():
        shutil.rmtree(ready)


def _delete(folder: Path, files: list[Path]) -> None:
    """Delete the files, and the folders within that are then empty."""
    for file in files:
        file.unlink(missing_ok=True)
    inner = {parent for file in files for parent in file.relative_to(folder).parents[:-1]}
    for each in sorted(inner, reverse=True):
        with suppress(OSError):
            (folder / each).rmdir()
