"""Text files of any size, as people save them: compressed or not, in any usual encoding."""

import bz2
import gzip
import hashlib
import io
import itertools
import lzma
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from evallearn.errors import InputError
from evallearn.storage import atomic_path, decoded

MAX_LINE = 1 << 20  # characters

_BLOCK = 1 << 19  # bytes; below MAX_LINE, so only a line that spans blocks can be too long
_HEAD = 1 << 17  # characters
_SAMPLES = 32  # blocks that a fingerprint covers
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd"}
_COMPRESSIONS |= {b"BZh": "bzip2", b"\xfd7zXZ": "xz"}
_STRING_END = re.compile(r"(?<!\0)\0$|^\0(?!\0)", re.MULTILINE)  # as careless C programs write it
_SPACES = {"\ufeff": "", "\x1a": "", "\xa0": " ", "\u202f": " ", "\u2212": "-"}


def _zstd(raw: BinaryIO, mode: str = "rb") -> Any:
    import pyarrow as pa

    return (pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream)(raw, "zstd")


_UNPACKERS: dict[str, Any] = {"gzip": gzip.open, "zstd": _zstd, "bzip2": bz2.open, "xz": lzma.open}
_PACKERS: dict[str, Any] = {".zst": _zstd, ".bz2": bz2.open, ".xz": lzma.open}
_PACKERS[".gz"] = lambda raw, mode: gzip.GzipFile("", mode, 6, raw, mtime=0)


def plain_suffix(path: Path) -> str:
    """The suffix that names the format: ".pgn" for games.PGN.gz."""
    is_packed = path.suffix.lower() in _PACKERS
    return (path.with_suffix("") if is_packed else path).suffix.lower()


def fingerprint(path: Path) -> str:
    """A digest of a file's size and content. Beyond 16 MB, the content is sampled evenly."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(_BLOCK, size // _SAMPLES)):
            file.seek(offset)
            digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:16]


def _without_string_ends(lines: str) -> str:
    return _STRING_END.sub("", lines) if "\0" in lines else lines


class TextFile:
    """Read any number of times, a block at a time. `bytes_read` follows the latest reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}")
        try:
            with path.open("rb") as raw:
                magic = raw.read(8)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if magic.startswith(b"PK\x03\x04"):
            raise InputError(f"{path} is a zip archive or a workbook; unpack it, or save it as CSV")
        found = (name for prefix, name in _COMPRESSIONS.items() if magic.startswith(prefix))
        self.compression = next(found, None)
        self.size = path.stat().st_size
        self.bytes_read = 0

    def _pieces(self) -> Iterator[str]:
        unpack = _UNPACKERS.get(self.compression or "", nullcontext)
        try:
            with self.path.open("rb") as raw, unpack(raw) as stream:
                for piece in decoded(iter(lambda: stream.read(_BLOCK), b"")):
                    self.bytes_read = raw.tell()
                    yield piece
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.path} is damaged or cut short: {error}") from None

    def blocks(self) -> Generator[tuple[int, str], None, None]:
        """Runs of whole lines joined by "\\n", each with the number of its first line."""
        number, rest, newlines = 1, "", io.IncrementalNewlineDecoder(None, translate=True)
        for piece in itertools.chain(self._pieces(), [""]):
            text = newlines.decode(piece, final=not piece)
            for odd, plain in _SPACES.items():
                text = text.replace(odd, plain)
            text = rest + text
            if len(text) > MAX_LINE and text.find("\n", 0, MAX_LINE + 1) < 0:
                raise InputError(
                    f"{self.path}, line {number}: a line may have at most {MAX_LINE:,} characters"
                )
            block, newline, rest = text.rpartition("\n")
            if newline:
                yield number, _without_string_ends(block)
                number += block.count("\n") + 1
        if rest:
            yield number, _without_string_ends(rest)

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, block in self.blocks():
            yield from enumerate(block.split("\n"), number)

    def head(self) -> str:
        """The first few thousand lines: enough to tell the format by."""
        parts: list[str] = []
        with closing(self.blocks()) as blocks:
            for _, block in blocks:
                parts.append(block)
                if sum(map(len, parts)) >= _HEAD:
                    break
        return "\n".join(parts)


@contextmanager
def output_stream(path: Path) -> Iterator[Any]:
    """A binary stream that becomes `path` on success. Its suffix may ask for compression."""
    with atomic_path(path) as partial, partial.open("wb") as raw:
        pack = _PACKERS.get(path.suffix.lower())
        with pack(raw, "wb") if pack else raw as stream:
            yield stream


def one_line(text: str) -> str:
    """Somebody's text with nothing in it that could end a line or steer a terminal."""
    return text if text.isprintable() else "".join(x if x.isprintable() else " " for x in text)
