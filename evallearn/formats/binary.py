"""Binary training data, in whichever formats a game supplies: streamed in, and written out."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import replay
from evallearn.formats.endings import earned_results
from evallearn.formats.notation import notations
from evallearn.formats.positions import warn_of_zero_scores
from evallearn.formats.reading import Chunk, Problem, Reader, Reading
from evallearn.formats.text import DamagedFileError, TextFile, output_stream, plain_suffix
from evallearn.formats.values import RESULT_TEXTS, from_centipawns
from evallearn.formats.views import FIRST, MOVER, describe_view, is_turned
from evallearn.games import Board, Game, get_game
from evallearn.games.hooks import find_notation, load_hook
from evallearn.games.packed import LabelledBoards, PackedFormat, Unpacked
from evallearn.native.threads import map_threads
from evallearn.search.scores import MATE

PLACEHOLDER_AFTER = 100  # Stockfish's tools write 0 for a score that is not to be trained on

_TRIED = 1 << 16  # bytes that tell a file's format: more than the longest game
_CONVINCING = 1024  # bytes read with no damage, after which no other format is tried
_UNPACKED_AT_ONCE = 2 << 20  # bytes


def packed_formats(game: Game | None = None) -> dict[str, PackedFormat]:
    """The binary formats of one game, or of all, by name."""
    games = map(get_game, notations()) if game is None else [game]
    return {
        name: kind(each)
        for each in games
        if (notation := find_notation(each))
        for name, hook in notation.packed_formats.items()
        if (kind := load_hook(hook, PackedFormat))
    }


def detect_packed(file: TextFile) -> tuple[str, PackedFormat] | None:
    """The format that reads furthest into the file. Most have no magic, and `.bin` may be any."""
    start = file.first_bytes(_TRIED)
    if b"\0" not in start or file.is_parquet:
        return None
    formats, suffix = packed_formats().items(), plain_suffix(file.path)
    named = next(((name, each) for name, each in formats if suffix in each.suffixes), None)
    for name, each in formats:
        if each.magic and start.startswith(each.magic):
            return name, each
    if named and not named[1].unpack(start).damage:
        return named
    best, furthest = named, named[1].unpack(start).used if named else 0
    for name, each in formats:
        if each.magic:
            continue
        found = each.unpack(start)
        if found.used >= _CONVINCING and not found.damage:
            return name, each
        if found.used > furthest:
            best, furthest = (name, each), found.used
    return best


def starts_as_packed(file: TextFile) -> bool:
    """Whether some format reads the file's start with no damage. A name alone is not enough."""
    found = detect_packed(file)
    if found is None:
        return False
    start = found[1].unpack(file.first_bytes(_TRIED))
    return start.used > 0 and not start.damage


def _placeholders(scores: NDArray[np.int16], firsts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The zeros that follow a clear lead in the same game. `firsts` are where the games start."""
    places = np.where(scores != 0, np.arange(len(scores)), 0)
    places[firsts[:-1]] = firsts[:-1]
    latest = scores[np.maximum.accumulate(places)].astype(np.int64)
    return np.asarray((scores == 0) & (np.abs(latest) > PLACEHOLDER_AFTER))


class PackedReader(Reader):
    """A bookmark is the offset of a record. Damage ends the reading: nothing after it is sure."""

    def __init__(self, file: TextFile, name: str, format: PackedFormat, reading: Reading) -> None:
        super().__init__(file, format.game, reading)
        self._name, self._format, self.has_moves = name, format, format.has_moves
        self._own_view = MOVER if format.is_for_mover else FIRST
        view = reading.view or self._own_view
        self.views = {"results": view, "scores": reading.score_view or view}

    def describe(self) -> str:
        winner, scorer = (describe_view(self.game, view) for view in self.views.values())
        return f"{self._name}; results for {winner}; scores for {scorer}"

    def chunks(self, bookmark: int = 0) -> Iterator[Chunk]:
        """They are unpacked on another thread, while the caller stores the last."""
        chunks = self._chunks(bookmark)
        with closing(map_threads(lambda _: next(chunks, None), itertools.count(), 1)) as ahead:
            while chunk := next(ahead):
                yield chunk

    def _chunks(self, bookmark: int) -> Iterator[Chunk]:
        data, unwanted = b"", bookmark
        for block in self.file.byte_blocks(_UNPACKED_AT_ONCE):
            data += block[unwanted:]
            unwanted = max(unwanted - len(block), 0)
            while data:
                found = self._format.unpack(data)
                if found.damage:
                    raise DamagedFileError(
                        f"{self.file.path} is damaged, or is not {self._name}: in the record at "
                        f"byte {bookmark + found.used:,}, {found.damage}"
                    )
                if not found.used:
                    break
                yield self._chunk(found, bookmark)
                data, bookmark = data[found.used :], bookmark + found.used
        if data:
            raise DamagedFileError(
                f"{self.file.path} is cut short: the {self._name} from byte {bookmark:,} on is "
                "not whole"
            )

    def _chunk(self, found: Unpacked, offset: int) -> Chunk:
        scores, total = found.scores, len(found.starts)
        beyond = (scores > MATE) | (scores < -MATE)
        distinct, places = np.unique(scores[beyond], return_inverse=True)
        scores[beyond] = np.array([from_centipawns(x) for x in distinct.tolist()], np.int16)[places]
        if self._format.has_placeholders:
            scores[_placeholders(scores, found.offsets + np.arange(total + 1))] = NO_SCORE
        batch = GameBatch(
            found.starts, found.offsets, found.moves, np.zeros(len(found.moves), np.bool_), scores,
            found.results, endings=[""] * total, tags=[""] * total,
        )  # fmt: skip
        problems = [
            Problem(str(self.file.path), 0, f"at byte {offset + at:,} is another variant, {name!r}")
            for at, name in found.other_variants
        ]
        return Chunk(self._in_stated_views(batch), offset + found.used, len(found.moves), problems)

    def _in_stated_views(self, batch: GameBatch) -> GameBatch:
        """For a file whose writer did not keep to the format's own view."""
        if set(self.views.values()) == {self._own_view}:
            return batch
        words = self.game.read_many(batch.starts).view(np.int64)
        firsts, starts = words[:, Board.fields["side"].offset // 8], batch.position_offsets
        sides = (np.arange(batch.positions) + np.repeat(firsts - starts[:-1], np.diff(starts))) % 2

        def is_backward(kind: str) -> NDArray[np.bool_]:
            view = self.views[kind]
            return np.array([is_turned(view, x) != is_turned(self._own_view, x) for x in range(2)])

        negated = is_backward("scores")[sides] & (batch.scores != NO_SCORE)
        return replace(
            batch,
            scores=np.where(negated, -batch.scores, batch.scores),
            results=np.where(is_backward("results")[firsts], 1 - batch.results, batch.results),
        )


def _labelled_boards(
    format: PackedFormat, batch: GameBatch, quiet_only: bool, with_scores: bool
) -> tuple[LabelledBoards, int]:
    """The positions that have all that the format needs, and how many were wanted."""
    replayed, offsets = replay(format.game, batch), batch.position_offsets
    games = np.repeat(np.arange(len(batch)), np.diff(offsets))
    has_move = np.arange(batch.positions) != offsets[games + 1] - 1
    moves = np.zeros(batch.positions, np.uint32)
    moves[has_move] = batch.moves
    has_result = np.isin(earned_results(batch), list(RESULT_TEXTS))
    has_score = batch.scores != NO_SCORE
    wanted = replayed.quiet(batch) | (not quiet_only)
    is_whole = (
        has_result[games] & (has_score | (not with_scores)) & (has_move | (not format.has_moves))
    )
    rows = np.flatnonzero(wanted & is_whole)
    follows = (np.diff(rows, prepend=-2) == 1) & (rows != offsets[games[rows]])
    positions = LabelledBoards(
        boards=replayed.boards[rows],
        moves=moves[rows],
        follows=follows.astype(np.uint8),
        scores=np.where(has_score, batch.scores, 0).astype(np.int16)[rows],
        results=(2 * batch.results[games[rows]]).astype(np.uint8),
    )
    return positions, int(wanted.sum())


def write_packed(
    format: PackedFormat, batches: Iterable[GameBatch], path: Path, quiet_only: bool
) -> tuple[int, int]:
    """Write all or nothing. Returns how many positions were written, and how many left out."""
    batches = iter(batches)
    opening = list(itertools.islice(batches, 1))
    with_scores = any((batch.scores != NO_SCORE).any() for batch in opening)
    written = wanted = 0
    with output_stream(path) as stream:
        for batch in itertools.chain(opening, batches):
            positions, total = _labelled_boards(format, batch, quiet_only, with_scores)
            data, count = format.pack(positions)
            stream.write(data)
            written, wanted = written + count, wanted + total
    if written and not with_scores:
        warn_of_zero_scores(path)
    return written, wanted - written
