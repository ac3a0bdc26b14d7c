"""Checking a user's feature before the search or a fit may call it.

It first runs as plain Python, where an error has a line and a loop can be stopped. Then it is
compiled and run over thousands of positions, and the two forms must agree.
"""

import functools
import hashlib
import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import DataWarning, InputError
from evallearn.features.declaration import Declaration
from evallearn.features.foreign_constants import python_chess_constants
from evallearn.features.matrix import extract_rows
from evallearn.features.plain_terms import PlainTerms
from evallearn.features.rows import FeatureRows
from evallearn.features.samples import SAMPLE_SIZE, position_in, sample_boards
from evallearn.games import PLAYING, Board
from evallearn.games.blame import (
    UserCodeError,
    compile_or_blame,
    error_in_play,
    run_plainly,
)
from evallearn.native import Kernel
from evallearn.native.bits import signed
from evallearn.native.kernels import Fault

_REHEARSALS = 80  # positions run as plain Python before compiling, and as many again after
_UNCOMPILED_STEP = 17  # through the sample
_SPREAD = signed(0x9E3779B97F4A7C15)
_READS_SCRATCH = "reads scratch fields, such as attacks; remove uses_scratch=False"

Boards = NDArray[np.uint8]
Row = dict[int, float]


@dataclass(frozen=True)
class Vetted:
    kernel: Kernel[int]
    digest: str  # of its values over the game's sample
    magnitude: float  # the largest sum of the sizes of one position's values, there


def vet(feature: Declaration) -> Vetted:
    """Compile a user's feature, or raise an `InputError` that names a file and a line."""
    if feature.pattern is not None:
        return Vetted(feature.kernel, feature.pattern.digest, feature.pattern.placements)
    if feature.uncompiled is not None:
        return _vet_uncompiled(feature)
    game = feature.game
    for name in python_chess_constants(feature.function):
        raise _fault(
            feature,
            f"uses python-chess's {name}, which numbers pieces and sides otherwise than this "
            "board does. Import such names from evallearn.games.chess",
        )
    try:
        examples = game.read_many(feature.examples)
    except InputError as error:
        raise _fault(feature, f"has a bad example: {error}") from None
    boards = np.concatenate([sample_boards(game), examples])
    rehearsed = [*_spread(np.arange(SAMPLE_SIZE)), *range(SAMPLE_SIZE, len(boards))]
    plain = {index: _plain_sides(feature, boards, index) for index in rehearsed}

    _warn_of_loose_indices(feature, [side for sides in plain.values() for side in sides])

    compile_or_blame(feature.kernel)
    feature.kernel.error_for = functools.partial(_compiled_error, feature)
    rows = _rows_of(feature, boards)
    active = np.flatnonzero(np.diff(rows.starts))
    magnitudes = _row_sums(rows, np.abs(rows.values, dtype=np.float64))
    for index in [int(magnitudes.argmax()), *_spread(active)]:
        plain[index] = _plain_sides(feature, boards, index)
    for index, (first, second) in plain.items():
        _check_agreement(feature, _as_row(feature, first, second), _row(rows, index), boards, index)
    if len(active) == 0:
        raise _always_zero(feature, any(any(first.values.values()) for first, _ in plain.values()))
    _check_mirror(feature, boards, list(plain))
    signatures = _signatures(rows)
    _check_cache_key(feature, boards, signatures)
    by_side = (side.magnitude for sides in plain.values() for side in sides)
    largest = max(float(magnitudes.max()), *by_side)
    return Vetted(feature.kernel, _digest(signatures[:SAMPLE_SIZE]), largest)


def _vet_uncompiled(feature: Declaration) -> Vetted:
    boards = sample_boards(feature.game)[::_UNCOMPILED_STEP]
    endings = boards.view(np.int64)[:, Board.fields["ending"].offset // 8]
    rows = _rows_of(feature, boards[endings == PLAYING])
    magnitudes = _row_sums(rows, np.abs(rows.values, dtype=np.float64))
    return Vetted(feature.kernel, _digest(_signatures(rows)), float(magnitudes.max()))


def _digest(signatures: NDArray[np.int64]) -> str:
    return hashlib.sha256(signatures.astype("<i8").tobytes()).hexdigest()[:16]


def _fault(feature: Declaration, problem: str) -> UserCodeError:
    return UserCodeError(f"{feature.place}: {feature.name} {problem}")


def _spread(indices: NDArray[np.int64]) -> list[int]:
    """Some of the indices, an odd step apart, so that both sides get the move."""
    return list(indices[:: len(indices) // _REHEARSALS | 1].tolist())


def _text(feature: Declaration, boards: Boards, index: int) -> str:
    return feature.game.write(feature.game.board_type.in_row(boards, index))


def _plain_sides(
    feature: Declaration, boards: Boards, index: int, prepare: bool = True
) -> tuple[PlainTerms, PlainTerms]:
    """Each side's terms, by plain Python, on a board whose scratch fields are filled."""
    game = feature.game
    board = game.board_type.in_row(boards[index : index + 1].copy(), 0)
    if prepare and "prepare" in game.kernels:
        game.kernels["prepare"](board)

    def terms_of(side: int) -> PlainTerms:
        terms = PlainTerms(feature.shape or (1,))
        arguments = (board.read_only(), side, terms)[: 3 if feature.axes else 2]
        result = run_plainly(feature.function, *arguments, where=lambda: game.write(board))
        if not feature.axes:
            try:
                terms.add(0, result)
            except InputError as error:
                problem = f"returns what it must not: {error}; see the position {game.write(board)}"
                raise _fault(feature, problem) from None
        return terms

    return terms_of(0), terms_of(1)


def _warn_of_loose_indices(feature: Declaration, sinks: list[PlainTerms]) -> None:
    calls = sum(each.calls for each in sinks)
    if calls and calls == sum(each.calls_like_indices for each in sinks):
        problem = (
            "calls terms.add(i, j), which counts entry i of the flattened table j times. For row i "
            "and column j, write terms.add((i, j)); if j is a value, write terms.add(i, value=j)"
        )
        warnings.warn(str(_fault(feature, problem)), DataWarning, stacklevel=1)


def _net(first: Row, second: Row) -> Row:
    return {entry: first.get(entry, 0) - second.get(entry, 0) for entry in {*first, *second}}


def _rows_of(feature: Declaration, boards: Boards) -> FeatureRows:
    """A row for each board. For a feature that scales, it has each side's entries in turn."""
    rows = extract_rows(feature.game, [feature], boards)
    if not feature.scales:
        return rows
    sides = rows.scaling_rows()
    shifts = np.repeat(np.arange(len(sides), dtype=np.int32) % 2, np.diff(sides.starts))
    indices = sides.indices + shifts * feature.size
    return FeatureRows(sides.starts[::2], indices, sides.values, rows.phases, 2 * feature.size)


def _as_row(feature: Declaration, first: PlainTerms, second: PlainTerms) -> Row:
    if feature.scales:
        return {**first.values, **_with_sides_swapped(feature, second.values)}
    return _net(first.values, second.values)


def _with_sides_swapped(feature: Declaration, row: Row) -> Row:
    if feature.scales:
        return {(entry + feature.size) % (2 * feature.size): x for entry, x in row.items()}
    return _net({}, row)


def _compiled_error(feature: Declaration, fault: Fault) -> Exception:
    """The error for a feature that failed once compiled, in vetting or at any time after."""
    boards = fault.subject.to_row()[None]

    def rerun() -> None:
        _plain_sides(feature, boards, 0)
        if not feature.uses_scratch:
            try:
                _plain_sides(feature, boards, 0, prepare=False)
            except InputError:
                raise _fault(feature, _READS_SCRATCH) from None

    return error_in_play(fault, rerun, lambda: _text(feature, boards, 0))


def _row(rows: FeatureRows, index: int) -> Row:
    terms = slice(rows.starts[index], rows.starts[index + 1])
    return dict(zip(rows.indices[terms].tolist(), rows.values[terms].tolist(), strict=True))


def _first_difference(one: Row, other: Row) -> int | None:
    for entry in sorted({*one, *other}):
        if not math.isclose(one.get(entry, 0), other.get(entry, 0), rel_tol=1e-4, abs_tol=1e-3):
            return entry
    return None


def _check_scratch(feature: Declaration, boards: Boards, index: int) -> None:
    """Called once a feature has misbehaved, to see whether a false promise explains it."""
    game = feature.game
    if feature.uses_scratch or "prepare" not in game.kernels:
        return
    pair = boards[[index, index]]
    game.kernels["prepare"](game.board_type.in_row(pair, 1))
    prepared = _row(_rows_of(feature, pair[1:]), 0)
    try:
        differs = _row(_rows_of(feature, pair[:1]), 0) != prepared
    except InputError:
        differs = True
    if differs:
        raise _fault(feature, _READS_SCRATCH)


def _check_agreement(
    feature: Declaration, plain: Row, compiled: Row, boards: Boards, index: int
) -> None:
    entry = _first_difference(plain, compiled)
    if entry is not None:
        _check_scratch(feature, boards, index)
        raise _fault(
            feature,
            f"gives {plain.get(entry, 0):g} as plain Python and {compiled.get(entry, 0):g} once "
            f"compiled, in the position {_text(feature, boards, index)}. Compiled integers have 64 "
            "bits (use shift_left and shift_right), and a value must depend on the board alone",
        )


def _always_zero(feature: Declaration, cancels: bool) -> UserCodeError:
    problem = "is the same for both sides, and so cancels to zero," if cancels else "is zero"
    advice = "Describe `side` alone" if cancels else "If it is only rare, give it examples=[...]"
    return _fault(feature, f"{problem} in all of {SAMPLE_SIZE:,} random positions. {advice}")


def _check_mirror(feature: Declaration, boards: Boards, indices: list[int]) -> None:
    game = feature.game
    positions = [position_in(game, boards, index) for index in indices]
    pairs = [(str(x), text) for x in positions if (text := game.mirror(x.board)) is not None]
    rows = _rows_of(feature, game.read_many([text for pair in pairs for text in pair]))
    for number, (text, mirrored) in enumerate(pairs):
        own, opposite = (
            _row(rows, 2 * number),
            _with_sides_swapped(feature, _row(rows, 2 * number + 1)),
        )
        entry = _first_difference(own, opposite)
        if entry is not None:
            side, place = divmod(entry, feature.size)
            verb = "counts for" if feature.scales else "favours"
            raise _fault(
                feature,
                f"differs in the colour mirror: {feature.label(place)!r} {verb} "
                f"{game.side_names[side]} by {own.get(entry, 0):g} in {text}, but "
                f"{game.side_names[1 - side]} by {opposite.get(entry, 0):g} in {mirrored}. "
                "Describe the board as `side` sees it",
            )


def _signatures(rows: FeatureRows) -> NDArray[np.int64]:
    """A hash of each row that ignores the order of its terms."""
    mixed = (rows.indices.astype(np.int64) + 1) * _SPREAD
    terms = (mixed ^ mixed >> 29) * np.rint(rows.values.astype(np.float64) * 1024).astype(np.int64)
    return _row_sums(rows, terms)


def _row_sums(rows: FeatureRows, terms: NDArray[Any]) -> NDArray[Any]:
    return np.diff(np.concatenate([[0], np.cumsum(terms)])[rows.starts])


def _check_cache_key(feature: Declaration, boards: Boards, signatures: NDArray[np.int64]) -> None:
    if feature.depends_on is None:
        return
    game = feature.game
    offset = game.board_type.fields[game.cache_keys[feature.depends_on]].offset
    keys = boards.view(np.int64)[:, offset // 8]
    order = np.argsort(keys, kind="stable")
    clashes = (np.diff(keys[order]) == 0) & (np.diff(signatures[order]) != 0)
    if clashes.any():
        place = int(clashes.argmax())
        one, other = (_text(feature, boards, index) for index in order[place : place + 2])
        raise _fault(
            feature,
            f"does not depend on {feature.depends_on!r} alone: those are the same in {one} and in "
            f"{other}, and its values are not. Remove depends_on",
        )
