"""Which files of an output folder are evallearn's own: all that `force` may delete."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from evallearn.datasets.dataset import DATASET_VERSION, UNFINISHED
from evallearn.errors import InputError
from evallearn.inputs import not_as_input
from evallearn.players.player_file import MODEL_FILE, PLAYER_FILE
from evallearn.run_folder import RUN_CONTENTS, RUN_VERSION
from evallearn.storage import PARTIAL_SUFFIX, read_document

LOCK = ".lock"
LEFTOVERS = f".*.{'[0-9a-f]' * 8}{PARTIAL_SUFFIX}"
TRIAL_FILES = ("model.json", "control.json", "report.html")
QUICK_GAMES, DEEPER_GAMES, ALONE = "games", "deeper", "alone"  # the folders of a trial
SPSA_PAGE = "report.html"
DISCOVERY_CONTENTS = ("features.py", "model.json", "report.html", "rounds")


class Kind(NamedTuple):
    """A kind of folder. Its manifest, KIND.json, vouches for the `files`, which are patterns."""

    version: int
    files: tuple[str, ...]
    reserved: tuple[str, ...] = ()  # any other file that matches would be taken for one of them
    editable: tuple[str, ...] = ()  # those of the files that users are invited to edit


def _dataset_in(folder: str, *more: str) -> tuple[str, ...]:
    names = (*_SHARDS, LOCK, LEFTOVERS, UNFINISHED, *more, "dataset.json")
    return tuple(f"{folder}/{name}" for name in names)


_SHARDS = tuple(f"games-{'[0-9]' * 10}.{suffix}" for suffix in ("parquet", "damaged"))
_GENERATIONS, _MODEL, _REPORT = RUN_CONTENTS
_ROUNDS = DISCOVERY_CONTENTS[3]
_TRIAL_GAMES = [
    f"{owner}{games}"
    for owner in ("", f"{ALONE}/{'[0-9]' * 4}/")
    for games in (QUICK_GAMES, f"{DEEPER_GAMES}-[12]")
]
KINDS = {
    "dataset": Kind(DATASET_VERSION, _SHARDS, ("games-*.parquet",)),
    "run": Kind(
        RUN_VERSION,
        (_MODEL, _REPORT, *_dataset_in(f"{_GENERATIONS}/{'[0-9]' * 4}", _MODEL)),
        (f"{_GENERATIONS}/*/*",),
    ),
    "trial": Kind(
        1,
        (
            *TRIAL_FILES,
            f"{ALONE}/{'[0-9]' * 4}/{_MODEL}",
            *(name for games in _TRIAL_GAMES for name in _dataset_in(games)),
        ),
        tuple(f"{games}/*" for games in _TRIAL_GAMES),
    ),
    "spsa": Kind(1, (PLAYER_FILE, MODEL_FILE, SPSA_PAGE)),
    "discovery": Kind(
        1,
        (*DISCOVERY_CONTENTS[:3], *_dataset_in(f"{_ROUNDS}/{'[0-9]' * 4}", _MODEL)),
        (f"{_ROUNDS}/*/*",),
        DISCOVERY_CONTENTS[:1],
    ),
}


def kinds_in(folder: Path) -> list[str]:
    """The kinds of which the folder has a manifest, or some file of that name."""
    return [kind for kind in KINDS if os.path.lexists(folder / f"{kind}.json")]


def matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    return (entry for pattern in patterns for entry in sorted(folder.glob(pattern)))


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    with not_as_input():
        return read_document(folder / f"{kind}.json", kind, KINDS[kind].version)


def own_files(folder: Path, new_kind: str) -> list[Path]:
    """What the folder's sound manifests vouch for, each manifest after its files.

    A file that users edit is included only for new output of its own kind, which checks it.
    """
    found, root = list[Path](), folder.resolve()
    for kind in kinds_in(folder):
        with suppress(InputError):
            read_manifest(folder, kind)
            spared = () if kind == new_kind else KINDS[kind].editable
            patterns = [each for each in KINDS[kind].files if each not in spared]
            found += matching(folder, (*patterns, f"{kind}.json"))
    # Nothing that we write is a link, or lies behind one.
    return [x for x in found if x.is_file() and x.resolve() == root / x.relative_to(folder)]
