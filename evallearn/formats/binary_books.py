"""A game's own kind of book, such as Polyglot's: plain, compressed or in an archive."""

import random
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evallearn.errors import InputError
from evallearn.formats.archives import open_parts
from evallearn.formats.text import TextFile, plain_suffix
from evallearn.games import Game, Position
from evallearn.games.hooks import Book, load_hook

_SUFFIX = ".bin"


class BookFile(Book):
    """A book is read in place, so a packed one has a temporary copy for as long as this lives."""

    def __init__(self, kind: type[Book], file: TextFile) -> None:
        self._kind, self._name, self._path = kind, file.path, file.path
        if file.compression or not file.path.is_file():
            folder = tempfile.mkdtemp(prefix="evallearn-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self._path = Path(folder, f"book{_SUFFIX}")
            with self._path.open("wb") as copy:
                copy.writelines(file.byte_blocks(1 << 20))

    @contextmanager
    def _under_its_own_name(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(str(error).replace(str(self._path), str(self._name))) from None

    def open(self) -> "BookFile":
        """Check the book, and make it ready for `weights`."""
        with self._under_its_own_name():
            self._book = self._kind(self._path)
        return self

    def weights(self, position: Position) -> dict[int, int]:
        return self._book.weights(position)

    def draw_lines(self, plies: int, generator: random.Random) -> Iterator[list[int]]:
        with self._under_its_own_name():
            yield from self._kind.lines(self._path, plies, generator)


def book_file(game: Game, file: TextFile) -> BookFile | None:
    """The file as the game's own kind of book, if its suffix says that it is one."""
    if plain_suffix(file.path) != _SUFFIX:
        return None
    kind = load_hook(game.book_type, Book)
    if kind is None:
        raise InputError(f"{file.path} is taken for a Polyglot book, and {game.name} has none")
    return BookFile(kind, file)


def open_binary_book(game: Game, path: Path) -> Book | None:
    """The book that a file is, or that an archive holds; None if there is no such book."""
    parts = open_parts(TextFile(path), lambda file: book_file(game, file), lambda error: None)
    books = [book for _, book in parts if book]
    if len(books) > 1:
        raise InputError(f"{path} holds {len(books)} books; unpack the one to follow")
    return books[0].open() if books else None
