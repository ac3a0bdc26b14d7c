"""The files inside a zip or tar archive. Nothing is unpacked under its own name."""

import functools
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from evallearn.display import one_line
from evallearn.errors import InputError
from evallearn.formats.text import DamagedFileError, TextFile, naming_damage
from evallearn.storage import NO_ROOM

T = TypeVar("T")

_TAR_MAGIC, _TAR_MAGIC_AT = b"ustar", 257
_WORKBOOK_FILES = {"[Content_Types].xml", "mimetype"}
_NOT_DATA = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.[^./]|(?:readme|licen[cs]e|copying)(?:\.(?:txt|rst|html))?$)|\.md$",
    re.IGNORECASE,
)
_LONGEST_HEADER = 1 << 16  # bytes of a tar member's name and attributes
_EXTENDED_HEADERS = (
    tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
)  # fmt: skip


@dataclass(frozen=True)
class Part:
    """A file to read: a member of an archive, or else a whole file."""

    file: TextFile
    start: int  # where its bytes lie in the whole file, for progress
    end: int

    @property
    def bytes_read(self) -> int:
        """How far into the whole file its latest reading is."""
        return self.start + (self.end - self.start) * self.file.bytes_read // (self.file.size or 1)


def archive_kind(file: TextFile) -> str | None:
    if file.is_zip:
        return "zip"
    return "tar" if file.first_bytes(512).startswith(_TAR_MAGIC, _TAR_MAGIC_AT) else None


def _member_path(archive: TextFile, name: str) -> Path:
    return Path(f"{archive.path}/{one_line(name)}")


def _zip_parts(file: TextFile) -> Generator[Part, None, None]:
    try:
        with naming_damage(file.path), zipfile.ZipFile(file.path) as archive:
            if not _WORKBOOK_FILES.isdisjoint(archive.namelist()):
                raise InputError(f"{file.path} is a workbook; save it as CSV")
            for entry in archive.infolist():
                if not entry.filename.endswith("/") and not _NOT_DATA.search(entry.filename):
                    opener = functools.partial(archive.open, entry)
                    member = TextFile(_member_path(file, entry.filename), (entry.file_size, opener))
                    start = entry.header_offset
                    yield Part(member, start, start + entry.compress_size)
    except (RuntimeError, UnicodeDecodeError) as error:  # a password, a rare method, a bad name
        raise InputError(f"cannot read {file.path}: {error}") from None


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None
        except RecursionError:
            raise tarfile.ReadError("a member has headers without end") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile would read a name of any length into memory."""
        if self.type in _EXTENDED_HEADERS and self.size > _LONGEST_HEADER:
            raise tarfile.ReadError(
                f"a member's name and attributes take {self.size:,} bytes, and the limit is "
                f"{_LONGEST_HEADER:,}"
            )
        return super()._proc_member(archive)  # type: ignore[misc]


def _copy_out(source: IO[bytes], copy: Path, member: Path, size: int) -> None:
    full = InputError(
        f"{member} takes {size:,} bytes, and {tempfile.gettempdir()} has no room for it; "
        "set TMPDIR to a larger disk, or unpack the archive"
    )
    copy.unlink(missing_ok=True)
    if size > shutil.disk_usage(copy.parent).free:
        raise full
    try:
        with copy.open("wb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        raise (full if error.errno in NO_ROOM else error) from None


def _tar_parts(file: TextFile) -> Generator[Part, None, None]:
    """A compressed tar cannot be read twice in the middle, so each member is copied out in turn."""
    with (
        tempfile.TemporaryDirectory() as folder,
        file.streams() as (raw, stream),
        tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive,
    ):
        copy, start = Path(folder) / "member", 0
        for entry in archive:
            if entry.isfile() and not _NOT_DATA.search(entry.name):
                source = archive.extractfile(entry)
                assert source is not None
                name = _member_path(file, entry.name)
                _copy_out(source, copy, name, entry.size)
                member = TextFile(name, (entry.size, lambda: copy.open("rb")))
                end = raw.tell()
                yield Part(member, start, end)
                start = end
        while stream.read(tarfile.RECORDSIZE):  # a checksum comes last
            pass


def open_parts(
    file: TextFile, open_one: Callable[[TextFile], T], passed_over: Callable[[InputError], None]
) -> Generator[tuple[Part, T], None, None]:
    """`open_one` of each member of an archive, or of a plain file. Each lasts until the next.

    A member that it refuses is passed over, unless it refuses them all.
    """
    kind = archive_kind(file)
    if kind is None:
        yield Part(file, 0, file.size), open_one(file)
        return
    refusals: list[InputError] = []
    has_any = False
    with closing(_zip_parts(file) if kind == "zip" else _tar_parts(file)) as parts:
        for part in parts:
            try:
                opened = open_one(part.file)
            except DamagedFileError:
                raise
            except InputError as error:
                refusals.append(error)
                passed_over(error)
            else:
                has_any = True
                yield part, opened
    if not has_any:
        raise refusals[0] if refusals else InputError(f"{file.path} holds no file of data")
