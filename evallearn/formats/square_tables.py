"""A chess model's `material` and `piece_square`, under the names that a small engine has for them.

Engines agree on little, so arrays are recognised by the words in their names and by their shapes,
and the direction of their ranks by their values.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from evallearn.errors import argument, unknown_name
from evallearn.features.form import Floats
from evallearn.formats.declarations import Index
from evallearn.formats.source_weights import HALVES, SourceWeights, Table, words_of
from evallearn.formats.tuned import element_name
from evallearn.games.chess import BLACK, KING, PAWN, PIECE_NAMES, QUEEN, WHITE
from evallearn.models import Model

_KINDS = {name + end: kind for kind, name in enumerate(PIECE_NAMES) for end in ("", "s")}
_PHASES = HALVES | dict.fromkeys(["o", "op", "open", "m", "mid", "middle", "start", "early"], 0)
_PHASES |= dict.fromkeys(["e", "end", "ending", "late"], 1)
_COLOURS = {"white": WHITE, "w": WHITE, "black": BLACK, "b": BLACK}
_VALUE_WORDS = {"value", "values", "val", "vals", "material", "worth", "score", "scores"}
_TABLE_WORDS = _VALUE_WORDS | {
    "table", "tables", "tbl", "pst", "psts", "psqt", "psq", "pcsq", "square", "squares", "sq",
    "bonus", "eval", "pos", "position", "positional", "pesto",
}  # fmt: skip
_FILLERS = {"piece", "pieces", "game", "k", "g", "base"}
_CLEAR_PAWNS, _CLEAR_KING = 4, 15  # points between ranks, which show the way that a table runs
_WITH_VALUE = {PAWN: 70, **dict.fromkeys(range(PAWN + 1, KING + 1), 180)}  # a table's mean


@dataclass
class _Slot:
    """The source's numbers for one kind of piece: its value, or its 64 squares."""

    table: Table
    indices: list[Index]
    old: Floats  # by index, with a column for each of a packed pair's numbers
    kind: int
    phase: int | None  # None serves both
    colour: int | None


@dataclass
class EngineTables:
    """New weights by their names in the source, the choices made, and what had no place."""

    features: set[str] = field(default_factory=set)  # the model's features that these account for
    weights: dict[str, Floats] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def engine_tables(
    model: Model, source: SourceWeights, unit: int, first_square: str | None
) -> EngineTables:
    """Match the model's piece values and square tables with the source's.

    `first_square` is the square of White's first entry, "a1" or "a8". By default the values tell.
    """
    if first_square not in (None, "a1", "a8"):
        raise unknown_name(argument("first_square"), str(first_square), ("a1", "a8"))
    has = {each.name for each in model.features if each.is_built_in}
    result, values = EngineTables(), np.zeros((KING + 1, 2))
    value_slots = list(_value_slots(source)) if "material" in has else []
    if "material" in has:
        values[:KING] = model.weights_of("material") * unit
    slots = _unambiguous(list(_square_slots(source))) if "piece_square" in has else []
    valued = {slot.kind for slot in value_slots}
    if slots:
        flips = _flips(slots, first_square, result.notes)
        tables = model.weights_of("piece_square").reshape(KING + 1, 64, 2) * unit
        for slot in slots:
            new = tables[slot.kind, np.arange(64) ^ flips[slot.colour == BLACK]]
            if abs(mean := slot.old[8:56].mean()) > _WITH_VALUE[slot.kind] * unit:
                new = new + (values[slot.kind] if slot.kind != KING else round(abs(mean), -2))
                valued.add(slot.kind)
                value_slots = [each for each in value_slots if each.kind != slot.kind]
            _assign(result, slot, new * _sign(slot, slots, flips))
    for slot in value_slots:
        _assign(result, slot, values[[slot.kind]] * (-1 if slot.old.sum() < 0 else 1))
    if single := sorted({x.table.name for x in [*slots, *value_slots] if _is_untapered(x)}):
        result.notes.append(f"untapered, so given the mean of both phases: {', '.join(single)}")
    result.features = {name for name, x in (("material", valued), ("piece_square", slots)) if x}
    for kind, name in enumerate(PIECE_NAMES):
        if valued and "material" in has and kind not in valued and kind != KING:
            result.left_out.append(f"the {name}'s value")
        if slots and all(slot.kind != kind for slot in slots):
            result.left_out.append(f"the {name}'s table")
    return result


def _is_untapered(slot: _Slot) -> bool:
    return slot.phase is None and slot.old.shape[1] == 1


def _assign(result: EngineTables, slot: _Slot, pairs: Floats) -> None:
    if _is_untapered(slot):
        pairs = pairs.mean(axis=1, keepdims=True)
    elif slot.phase is not None:
        pairs = pairs[:, [slot.phase]]
    for at, (index, new) in enumerate(zip(slot.indices, pairs, strict=True)):
        if slot.kind != PAWN or len(pairs) == 1 or 8 <= at < 56:  # no pawn is on a back rank
            result.weights[element_name(slot.table.name, index)] = new


def _meaning(name: str, allowed: set[str]) -> tuple[int | None, int | None, int | None] | None:
    """The kind, phase and colour that a name states. None if it has a word of another meaning."""
    words = words_of(name)
    if name.startswith(("EVAL_MATERIAL_", "EVAL_PIECE_SQUARE_")):
        return None  # an exported header's array, which has the model's own name and layout
    if not set(words) <= {*_KINDS, *_PHASES, *_COLOURS, *_FILLERS, *allowed}:
        return None
    kind, phase, colour = (
        next((known[word] for word in words if word in known), None)
        for known in (_KINDS, _PHASES, _COLOURS)
    )
    return kind, phase, colour


def _with_columns(source: SourceWeights, table: Table) -> Floats | None:
    values = source.values(table)
    return values if values is None or table.declaration.first_pair else values[..., None]


def _value_slots(source: SourceWeights) -> Iterator[_Slot]:
    for table in source.tables():
        meaning = _meaning(table.name, _VALUE_WORDS)
        if meaning is None or (old := _with_columns(source, table)) is None:
            continue
        kind, phase, colour = meaning
        is_named = phase is not None or not _VALUE_WORDS.isdisjoint(words_of(table.name))
        shape = old.shape[:-1]
        if not is_named or len(shape) > 2 or (kind is None and not shape) or kind == KING:
            continue
        if kind is not None and shape in ((), (2,)):
            for index in np.ndindex(shape):
                yield _Slot(table, [index], old[index][None], kind, (*index, phase)[0], colour)
        elif kind is None and (len(shape) == 1 or 2 in shape) and max(shape) <= 16:
            axis = shape.index(max(shape))
            for others in np.ndindex(shape[:axis] + shape[axis + 1 :]):
                line = [(*others[:axis], at, *others[axis:]) for at in range(shape[axis])]
                is_phase = others and phase is None and old.shape[-1] == 1
                half = others[0] if is_phase and not _names_colours(table) else phase
                for at, each in _piece_values(np.array([old[x].sum() for x in line])):
                    yield _Slot(table, [line[at]], old[line[at]][None], each, half, colour)


def _names_colours(table: Table) -> bool:
    words = {word for size in table.declaration.sizes for word in words_of(size)}
    return not words.isdisjoint({"color", "colors", "colour", "colours", "side", "sides"})


def _piece_values(old: Floats) -> Iterator[tuple[int, int]]:
    """The places and kinds of each run of values from a pawn's up to a queen's."""
    if len(old) in (KING, KING + 1) and not old.any():
        yield from enumerate(range(KING))
    for step, start in product((1, 2), range(len(old))):  # the colours may alternate
        run = np.abs(old[start::step][: QUEEN + 1])
        if len(run) > QUEEN and 0 < run[0] < run[1:3].min() <= run[1:3].max() < run[3] < run[4]:
            is_sound = run[4] < 3 * run[3] and run[1:3].max() < 1.4 * run[1:3].min()
            yield from ((start + step * kind, kind) for kind in range(KING) if is_sound)


def _square_slots(source: SourceWeights) -> Iterator[_Slot]:
    for table in source.tables():
        meaning = _meaning(table.name, _TABLE_WORDS)
        if meaning is None or (old := _with_columns(source, table)) is None:
            continue
        shape = old.shape[:-1]
        board = [at for at, length in enumerate(shape) if length in (8, 64)]
        if [shape[at] for at in board] not in ([64], [8, 8]):
            continue
        others = [at for at in range(len(shape)) if at not in board]
        by_square = np.moveaxis(old, board, range(len(board))).reshape(64, -1, old.shape[-1])
        order = np.argsort([*board, *others])
        for number, outer in enumerate(np.ndindex(*(shape[at] for at in others))):
            kind, phase, colour = meaning
            for axis, at in zip(others, outer, strict=True):
                if shape[axis] != 2:
                    kind, colour = _piece_of(old, axis, at, colour) if kind is None else (None, 0)
                elif phase is None and old.shape[-1] == 1 and not _is_by_colour(old, axis, board):
                    phase = at
                else:
                    colour = at
            if kind is not None:
                squares = np.ndindex(*(shape[at] for at in board))
                indices = [tuple((*square, *outer)[at] for at in order) for square in squares]
                yield _Slot(table, indices, by_square[:, number], kind, phase, colour)


def _piece_of(old: Floats, axis: int, at: int, colour: int | None) -> tuple[int | None, int | None]:
    """The kind and colour of a row of tables, which may begin or end with a blank one."""
    length = old.shape[axis]
    if length not in (6, 7, 12, 13):
        return None, None
    at -= length % 2 and not old.take(0, axis).any()
    if not 0 <= at < length - length % 2:
        return None, None
    return at % 6, at // 6 if length > 7 else colour


def _is_by_colour(old: Floats, axis: int, board: list[int]) -> bool:
    """Whether an axis of length 2 holds each table and then its mirror image."""
    moved = np.moveaxis(old, [axis, *board], range(len(board) + 1))
    white, black = np.abs(moved).reshape(2, 8, 8, -1)
    return bool(white.any() and (white == black[::-1]).all())


def _unambiguous(slots: list[_Slot]) -> list[_Slot]:
    """A piece's plain table is for the opening, where it has another for the endgame."""
    seen: dict[tuple[int, int | None, bool], _Slot] = {}
    for slot in slots:
        if _is_untapered(slot) and any(x.kind == slot.kind and x.phase == 1 for x in slots):
            slot.phase = 0
        other = seen.setdefault((slot.kind, slot.phase, slot.colour == BLACK), slot)
        if other is not slot:
            problem = f"the {PIECE_NAMES[slot.kind]}'s table could be {slot.table.name} here"
            raise slot.table.error(f"{problem}, or {other.table.name}; rename one")
    return slots


def _flips(slots: list[_Slot], first_square: str | None, notes: list[str]) -> tuple[int, int]:
    """What turns an index of White's tables, and of Black's, into the square that a side sees."""
    white = [slot for slot in slots if slot.colour != BLACK] or slots
    if first_square is None:
        first_square = _first_square(white)
        notes.append(f"the tables begin at {first_square}, to judge by their values")
    flip = 56 * (first_square == "a8")
    pairs = [(x, y) for x in slots if x.colour == BLACK and (y := _whites(x, slots))]
    are_copies = bool(pairs) and all((abs(x.old) == abs(y.old)).all() for x, y in pairs)
    return flip, flip if are_copies and any(x.old.any() for x, _ in pairs) else flip ^ 56


def _whites(slot: _Slot, slots: list[_Slot]) -> _Slot | None:
    same = (x for x in slots if (x.kind, x.phase) == (slot.kind, slot.phase))
    return next((x for x in same if x.colour != BLACK), None)


def _sign(slot: _Slot, slots: list[_Slot], flips: tuple[int, int]) -> int:
    """Black's tables may be negated."""
    white = _whites(slot, slots) if slot.colour == BLACK else None
    seen_alike = np.arange(64) ^ flips[WHITE] ^ flips[BLACK]
    return -1 if white and (slot.old * white.old[seen_alike]).sum() < 0 else 1


def _first_square(slots: list[_Slot]) -> str:
    """Pawns gain as they advance, and in the opening a king is safest at home."""
    ranks = [(slot, slot.old.reshape(8, 8, -1).mean(axis=1)) for slot in slots]
    pawns = [(x[6] - x[1]).mean() for slot, x in ranks if slot.kind == PAWN]
    kings = [(x[:2] - x[6:])[:, 0].mean() for s, x in ranks if s.kind == KING and s.phase != 1]
    signs = {
        bool(np.mean(gaps) > 0)
        for gaps, clear in ((pawns, _CLEAR_PAWNS), (kings, _CLEAR_KING))
        if gaps and abs(np.mean(gaps)) >= clear
    }
    if len(signs) == 1:
        return "a1" if signs.pop() else "a8"
    if all(words_of(slot.table.name)[:2] == ["piece", "square"] for slot in slots):
        return "a1"  # they are laid out as the model is
    raise slots[0].table.error(
        f"the values of {slots[0].table.name} do not show which rank comes first; "
        f"pass {argument('first_square', 'a1')} or {argument('first_square', 'a8')}"
    )
