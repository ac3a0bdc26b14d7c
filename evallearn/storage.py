"""Writing files so that a crash loses nothing, and reading the project's own JSON formats."""

import codecs
import errno
import itertools
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evallearn.errors import InputError, argument
from evallearn.inputs import note_input, note_replaced

PathLike = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"
OR_WINDOWS_1252 = "evallearn.windows-1252"  # as `errors`, it reads bytes that are not UTF-8
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _require_regular(path: Path) -> None:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device; give the name of a regular file")


@contextmanager
def atomic_path(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write. It replaces `path` only if the block succeeds.

    A symbolic link stays, and its target is replaced. A pipe or a device is refused.
    """
    _require_regular(path)
    if path.is_symlink():
        path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        yield partial
        if durable:
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # name the file that was meant
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def refuse_overwrite(path: Path, force: bool) -> None:
    """Check, before long work, that the file `path` may be written, and is not an input."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    _require_regular(path)
    note_replaced(path)
    if path.exists() and not force:
        raise InputError(f"{path} already exists; pass {argument('force', True)} to replace it")
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"cannot write {path}: {parent} is not a writable folder")


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """Joined collections mix it with UTF-8, even in results such as ½-½."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(OR_WINDOWS_1252, _as_windows_1252)


def decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    """The text in a stream of bytes: UTF-8 or UTF-16, with or without a BOM, or Windows-1252."""
    first = next(blocks, b"")
    encoding = json.detect_encoding(first)
    return codecs.iterdecode(itertools.chain([first], blocks), encoding, OR_WINDOWS_1252)


def read_text(path: Path) -> str:
    note_input(path)
    try:
        return "".join(decoded(iter([path.read_bytes()])))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_document(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    """Read a JSON file of the format `evallearn-<kind>`, and refuse one from a later release."""
    try:
        document = json.loads(read_text(path))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a {kind} file: {error}") from None
    if not isinstance(document, dict) or document.get("format") != f"evallearn-{kind}":
        raise InputError(f"{path} is not an evallearn {kind} file")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is damaged: it has no format version")
    if version > newest_version:
        raise InputError(
            f"{path} has {kind} format version {version}, and this release reads up to version "
            f"{newest_version}; upgrade evallearn"
        )
    return document


def shipped_path(relative: str) -> Path:
    """A file of `models/` or `data/`: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "_shipped"
    return (installed if installed.is_dir() else package.parent) / relative
