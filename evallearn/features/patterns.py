"""`pattern`: a table of the arrangements of some cells, declared in one line."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from evallearn.errors import InputError, argument, unknown_name
from evallearn.features.grid import everywhere, pattern_fields
from evallearn.features.grid_patterns import Cells, shape_table
from evallearn.features.registry import MAX_WEIGHTS, Feature, add_feature
from evallearn.games import Game, get_game
from evallearn.games.grid import GridGame

MOST_PLACEMENTS = 2048


def pattern(
    game: str | Game,
    name: str,
    *shapes: str | Sequence[int | str],
    anywhere: bool = False,
    read: Callable[[Any, int, int], int] | None = None,
    states: int | Sequence[str] | None = None,
    sets: Sequence[str] = (),
) -> Feature:
    """Declare a feature with a weight for each arrangement of the pieces on some cells.

    For example, `pattern("othello", "corner", "a1 b1 a2 b2")`. In a grid game the table also
    serves the cells' images under the game's symmetries, and describes the side to move. In any
    other game it describes each side, as that side sees the board.

    Args:
        game: The game, or its name.
        name: The feature's name.
        *shapes: Cells, as their names or numbers. Several shapes of one length share the table.
        anywhere: In a grid game, share it with every other placement of the shapes too.
        read: `read(board, side, cell)` gives a cell's state, from 0. It is compiled. Grid games,
            chess and checkers need none.
        states: With `read`, how many states there are, or their names.
        sets: As in `feature`.

    Returns:
        The feature, which is now registered.

    Raises:
        InputError: A cell is unknown or repeated, the table is too large, or the game needs `read`.
    """
    game, module = get_game(game), sys._getframe(1).f_globals.get("__name__", "__main__")
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"a pattern is named as a function is, not {name!r}")
    if (read is None) != (states is None):
        raise InputError(f"give {argument('read')} and {argument('states')} together")
    placements = [_cells(game, shape, is_free=read is not None) for shape in shapes]
    if not placements or len(set(map(len, placements))) > 1:
        raise InputError(f"{name} needs one shape, or several with the same number of cells")
    about = f"The pieces on {shapes[0] if isinstance(shapes[0], str) else list(shapes[0])}."
    if isinstance(game, GridGame) and read is None:
        _require_room(name, len(game._letters), placements)
        made = shape_table(game, _slid(game, placements) if anywhere else placements)
        if made[0].placements > MOST_PLACEMENTS:
            raise InputError(f"{name} lies in over {MOST_PLACEMENTS:,} places")
        fields = pattern_fields(game, name, about, made, module)
    elif anywhere:
        raise InputError(f"{argument('anywhere', True)} needs a grid game, and its own cells")
    else:
        fields = _read_fields(game, name, placements, read or type(game).cell_state, states)
        function = fields["function"]
        function.__name__, function.__doc__, function.__module__ = name, about, module
    feature = Feature(**fields, sets=(sets,) if isinstance(sets, str) else tuple(sets))
    add_feature(feature)
    return feature


def _cells(game: Game, shape: str | Sequence[int | str], is_free: bool) -> Cells:
    """`is_free` allows any number, since the caller's own function will read it."""
    names, cells = list(game.cell_names), []
    if not names and not is_free:
        raise InputError(f"a pattern of {game.name} needs {argument('read')}, to read a cell")
    for cell in shape.replace(",", " ").split() if isinstance(shape, str) else shape:
        if isinstance(cell, str) and cell in names:
            cells.append(names.index(cell))
        elif not isinstance(cell, str) and (is_free or 0 <= cell < len(names)):
            cells.append(int(cell))
        elif names:
            raise unknown_name("cell", str(cell), names)
        else:
            raise InputError(f"the cells of {game.name} have no names, so give their numbers")
    if not cells or len(set(cells)) < len(cells):
        raise InputError(f"a shape lists one or more cells, each once, unlike {shape!r}")
    return tuple(cells)


def _require_room(name: str, states: int, placements: list[Cells]) -> None:
    if states ** len(placements[0]) > MAX_WEIGHTS:
        raise InputError(f"{name} has over {MAX_WEIGHTS:,} arrangements; give it fewer cells")


def _slid(game: GridGame, shapes: list[Cells]) -> list[Cells]:
    slid = []
    for shape in shapes:
        places = [divmod(cell, game.size[1]) for cell in shape]
        slid += everywhere(game, [(r - places[0][0], c - places[0][1]) for r, c in places])
    return slid


def _read_fields(
    game: Game, name: str, placements: list[Cells], read: Any, states: int | Sequence[str] | None
) -> dict[str, Any]:
    """An ordinary feature, with an axis for each cell."""
    given = game.cell_states if states is None else states
    axis = given if isinstance(given, int) else tuple(map(str, given))
    count = axis if isinstance(axis, int) else len(axis)
    _require_room(name, count, placements)

    def add_arrangements(board: Any, side: int, terms: Any) -> None:
        for cells in placements:
            entry = 0
            for cell in cells:
                state = read(board, side, cell)
                if not 0 <= state < count:
                    raise IndexError("read gave a state that the pattern does not have")
                entry = entry * count + state
            terms.add(entry)

    axes = (axis,) * len(placements[0])
    return {"name": name, "game": game, "function": add_arrangements, "axes": axes}
