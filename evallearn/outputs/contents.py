"""Which files of an output folder are evallearn's own: all that `force` may delete."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evallearn.datasets.dataset import DATASET_VERSION
from evallearn.errors import InputError, argument
from evallearn.players.player_file import MODEL_FILE, PLAYER_FILE
from evallearn.run_folder import RUN_CONTENTS, RUN_VERSION
from evallearn.storage import PARTIAL_SUFFIX, read_document

LOCK = ".lock"
LEFTOVERS = f".*.{'[0-9a-f]' * 8}{PARTIAL_SUFFIX}"
TRIAL_CONTENTS = ("model.json", "control.json", "games", "report.html")
SPSA_PAGE = "report.html"
DISCOVERY_CONTENTS = ("features.py", "model.json", "report.html", "rounds")


class Kind(NamedTuple):
    """A kind of folder. Its manifest, KIND.json, vouches for the `files`, which are patterns."""

    version: int
    files: tuple[str, ...]
    reserved: tuple[str, ...] = ()  # any other file that matches would be taken for one of them


def _dataset_in(folder: str, *more: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{x}" for x in (*_SHARDS, LOCK, LEFTOVERS, *more, "dataset.json"))


_SHARDS = tuple(f"games-{'[0-9]' * 10}.{suffix}" for suffix in ("parquet", "damaged"))
_GENERATIONS, _MODEL, _REPORT = RUN_CONTENTS
_GAMES, _ROUNDS = TRIAL_CONTENTS[2], DISCOVERY_CONTENTS[3]
KINDS = {
    "dataset": Kind(DATASET_VERSION, _SHARDS, ("games-*.parquet",)),
    "run": Kind(
        RUN_VERSION,
        (_MODEL, _REPORT, *_dataset_in(f"{_GENERATIONS}/{'[0-9]' * 4}", _MODEL)),
        (f"{_GENERATIONS}/*/*",),
    ),
    "trial": Kind(
        1, (*(x for x in TRIAL_CONTENTS if x != _GAMES), *_dataset_in(_GAMES)), (f"{_GAMES}/*",)
    ),
    "spsa": Kind(1, (PLAYER_FILE, MODEL_FILE, SPSA_PAGE)),
    "discovery": Kind(
        1,
        (*DISCOVERY_CONTENTS[:3], *_dataset_in(f"{_ROUNDS}/{'[0-9]' * 4}", _MODEL)),
        (f"{_ROUNDS}/*/*",),
    ),
}


def kinds_in(folder: Path) -> list[str]:
    """The kinds of which the folder has a manifest, or some file of that name."""
    return [kind for kind in KINDS if os.path.lexists(folder / f"{kind}.json")]


def matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    return (entry for pattern in patterns for entry in sorted(folder.glob(pattern)))


def own_files(folder: Path) -> list[Path]:
    """What the folder's sound manifests vouch for. Each is last, so a broken wipe can go on."""
    found, root = list[Path](), folder.resolve()
    for kind in kinds_in(folder):
        with suppress(InputError):
            read_document(folder / f"{kind}.json", kind, KINDS[kind].version)
            found += matching(folder, (*KINDS[kind].files, f"{kind}.json"))
    # Nothing that we write is a link, or lies behind one.
    return [x for x in found if x.is_file() and x.resolve() == root / x.relative_to(folder)]


def require_replaceable(folder: Path, kind: str, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which `force` would cost an input, or a file that is not our own."""
    manifests = [f"{each}.json" for each in KINDS]
    taken = set(matching(folder, (*manifests, *KINDS[kind].files, *KINDS[kind].reserved)))
    own, force = own_files(folder), argument("force", True)
    for source in inputs:
        if any(holds(source, file) for file in own):
            raise InputError(f"{force} would delete {source}, an input; give another folder")
    if foreign := sorted(taken - set(own)):
        raise InputError(
            f"{foreign[0]} is in the way of the new {kind}, and {force} deletes only what a sound "
            "manifest of evallearn's vouches for: move it, or give another folder"
        )


def holds(source: Path, file: Path) -> bool:
    """Whether `file` exists, and is `source` by any name, or lies in that folder."""
    return file.exists() and any(map(source.samefile, (file, *file.resolve().parents)))


def wipe(folder: Path) -> None:
    """Delete our own files, and the folders within that are then empty."""
    files = own_files(folder)
    for file in files:
        file.unlink()
    inner = {parent for file in files for parent in file.relative_to(folder).parents[:-1]}
    for each in sorted(inner, reverse=True):
        with suppress(OSError):
            (folder / each).rmdir()
