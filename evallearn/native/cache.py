"""Machine code on disk, named by a digest of its sources and of the processor.

Each file carries its own checksum and is renamed into place, so a damaged or half-written one
is compiled again, and processes need no lock.
"""

import functools
import hashlib
import os
import re
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evallearn.storage import atomic_path

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from evallearn\.([\w.]+) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_STALE_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path:
    """Where compiled code and generated tables are kept. `EVALLEARN_CACHE` overrides it."""
    chosen = os.environ.get("EVALLEARN_CACHE")
    if chosen:
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("evallearn")


@functools.cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A module's source digest, and the modules of this package that it may import."""
    base = _PACKAGE.joinpath(*module.split("."))
    path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
    if not path.is_file():
        return b"", []
    source = path.read_text(encoding="utf-8")
    imported = []
    for parent, wrapped, names in _IMPORT.findall(source):
        imported.append(parent)
        if _PACKAGE.joinpath(*parent.split(".")).is_dir():
            imported += [f"{parent}.{name}" for name in re.findall(r"\w+", wrapped or names)]
    return hashlib.sha256(source.encode()).digest(), imported


def source_digest(modules: Iterable[str], target: str) -> str:
    """A digest of these modules, all that they import from this package, and the compiler."""
    waiting = [module.removeprefix("evallearn.") for module in modules]
    waiting += ["native.compiler", "native.lowering"]
    found: dict[str, bytes] = {}
    while waiting:
        module = waiting.pop()
        if module not in found:
            found[module], imported = _read_module(module)
            waiting += imported
    parts = [target.encode(), *(found[module] for module in sorted(found))]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


def load(name: str, digest: str) -> bytes | None:
    try:
        stored = (cache_folder() / f"{name}-{digest}.bin").read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return code if hashlib.sha256(code).digest() == checksum else None


def store(name: str, digest: str, code: bytes) -> None:
    folder = cache_folder()
    try:
        with atomic_path(folder / f"{name}-{digest}.bin", durable=False) as partial:
            partial.write_bytes(hashlib.sha256(code).digest() + code)
    except OSError as error:
        _warn_unwritable(folder, error.strerror)
        return
    for other in folder.glob(f"{name}-*.bin"):
        with suppress(OSError):
            if other.stat().st_mtime < time.time() - _STALE_SECONDS:
                other.unlink()


@functools.cache
def _warn_unwritable(folder: Path, cause: str) -> None:
    warnings.warn(
        f"cannot write the cache in {folder} ({cause}), so every run will compile again; "
        "set EVALLEARN_CACHE to a writable folder",
        stacklevel=1,
    )
