"""Files of any size, as people save them: compressed or not, and text in any usual encoding."""

import bz2
import functools
import gzip
import hashlib
import io
import itertools
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, BinaryIO

from evallearn.errors import InputError
from evallearn.inputs import note_input
from evallearn.storage import atomic_path, decoded

MAX_LINE = 1 << 20  # characters

_BLOCK = 1 << 19  # bytes; below MAX_LINE, so only a line that spans blocks can be too long
_HEAD = 1 << 17  # characters
_SAMPLES = 32  # blocks that a fingerprint covers
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd"}
_COMPRESSIONS |= {b"BZh": "bzip2", b"\xfd7zXZ": "xz"}
_PARQUET_ROWS = 8192  # at a time
_UNPACK, _CONVERT = "which cannot be read: unpack it first", "which cannot be read: export it as"
_UNREAD_FORMATS: dict[bytes | str, str] = {  # by their first bytes, or by their suffix
    b"7z\xbc\xaf": f"a 7z archive, {_UNPACK}",
    b"Rar!\x1a": f"a RAR archive, {_UNPACK}",
    b"\x04\x22\x4d\x18": f"an LZ4 file, {_UNPACK}",
    b"SQLite f": f"an SQLite database, {_CONVERT} CSV",
    b"\xd0\xcf\x11\xe0": f"a workbook, {_CONVERT} CSV",
    b"ARROW1": f"an Arrow or Feather file, {_CONVERT} Parquet or CSV",
    b"\x89HDF": f"an HDF5 file, {_CONVERT} Parquet or CSV",
    ".wtb": f"a WTHOR database (.wtb), {_CONVERT} PGN, or as a game on each line",
    **dict.fromkeys((b"(;FF[", b"(;GM[", ".sgf"), f"an SGF file, {_CONVERT} PGN or .mat"),
    ".xg": f"an eXtreme Gammon file, {_CONVERT} .mat",
    **dict.fromkeys((".cbh", ".cbv", ".2cbh"), f"a ChessBase database, {_CONVERT} PGN"),
    **dict.fromkeys((".si4", ".sg4", ".si5", ".sg5"), f"a Scid database, {_CONVERT} PGN"),
}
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
    note_input(path)
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(_BLOCK, size // _SAMPLES)):
            file.seek(offset)
            digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:16]


class DamagedFileError(InputError):
    """A file's bytes are not what its format requires."""


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Turn what the libraries for compression and archives raise into `DamagedFileError`."""
    try:
        yield
    except (
        OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError,
    ) as error:  # fmt: skip
        if "requires too much memory" in str(error):
            raise InputError(
                f"{path} was packed in zstd's long mode, with a window above the limit of 128 MB; "
                "unpack it first"
            ) from None
        raise DamagedFileError(f"{path} is damaged or cut short: {error}") from None


class TextFile:
    """Read any number of times, a block at a time. `bytes_read` follows the latest reading.

    A member of an archive is given by its size and a way to open it, and `path` only names it.
    """

    def __init__(
        self, path: Path, member: tuple[int, Callable[[], IO[bytes]]] | None = None
    ) -> None:
        self.path = path
        if member is None and not path.is_file():
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}")
        note_input(path)
        self.size, self._open = member or (path.stat().st_size, lambda: path.open("rb"))
        try:
            with self._open() as raw:
                magic = raw.read(8)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from None
        found = (name for prefix, name in _COMPRESSIONS.items() if magic.startswith(prefix))
        self.compression = next(found, None)
        self.is_zip = magic.startswith(b"PK\x03\x04")
        self.is_parquet = magic.startswith(b"PAR1")
        self.bytes_read = 0

    def require_known_format(self) -> None:
        """Refuse, by its name, a format that no reader takes."""
        start, suffix = self.first_bytes(8), plain_suffix(self.path)
        for sign, name in _UNREAD_FORMATS.items():
            if suffix == sign if isinstance(sign, str) else start.startswith(sign):
                raise InputError(f"{self.path} is {name}")

    @contextmanager
    def streams(self) -> Iterator[tuple[IO[bytes], Any]]:
        """The file as it is stored, and the same decompressed."""
        note_input(self.path)  # it may have been opened before the command that reads it
        unpack = _UNPACKERS.get(self.compression or "", nullcontext)
        with naming_damage(self.path), self._open() as raw, unpack(raw) as stream:
            yield raw, stream

    def byte_blocks(self, size: int) -> Iterator[bytes]:
        with self.streams() as (raw, stream):
            while block := stream.read(size):
                self.bytes_read = raw.tell()
                yield block

    def first_bytes(self, count: int) -> bytes:
        with self.streams() as (_, stream):
            return bytes(stream.read(count))

    def _pieces(self) -> Iterator[str]:
        if self.is_zip:
            raise InputError(
                f"{self.path} is a zip archive or a workbook; unpack it, or save it as CSV"
            )
        return decoded(self._parquet_as_csv() if self.is_parquet else self.byte_blocks(_BLOCK))

    def _parquet_as_csv(self) -> Iterator[bytes]:
        """Its plain columns. Line `n + 1` is then row `n`."""
        import pyarrow as pa
        import pyarrow.csv
        import pyarrow.parquet

        with self.streams() as (_, stream):
            try:
                table, done = pyarrow.parquet.ParquetFile(stream), 0
                unwritable = pa.types.is_nested, pa.types.is_binary, pa.types.is_large_binary
                plain = [
                    x.name for x in table.schema_arrow if not any(f(x.type) for f in unwritable)
                ]
                for batch in table.iter_batches(_PARQUET_ROWS, columns=plain):
                    text = io.BytesIO()
                    pyarrow.csv.write_csv(
                        batch, text, pyarrow.csv.WriteOptions(include_header=not done)
                    )
                    done += len(batch)
                    self.bytes_read = self.size * done // table.metadata.num_rows
                    text.seek(0)
                    yield from iter(functools.partial(text.read, _BLOCK), b"")
            except pa.ArrowException as error:
                raise DamagedFileError(f"{self.path} is damaged Parquet: {error}") from None

    def blocks(self, after_line: int = 0) -> Generator[tuple[int, str], None, None]:
        """Runs of whole lines joined by "\\n", each with the number of its first line."""
        for number, block in self._all_blocks():
            if "\0" in block:
                block = _STRING_END.sub("", block)
            if (unwanted := after_line + 1 - number) <= 0:
                yield number, block
            elif len(parts := block.split("\n", unwanted)) > unwanted:
                yield after_line + 1, parts[-1]

    def _all_blocks(self) -> Iterator[tuple[int, str]]:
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
                yield number, block
                number += block.count("\n") + 1
        if rest:
            yield number, rest

    def lines(self, after_line: int = 0) -> Iterator[tuple[int, str]]:
        for number, block in self.blocks(after_line):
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
