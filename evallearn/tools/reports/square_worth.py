"""What a piece is worth on each square, with every feature counted.

One table's weights mislead: mobility, outposts and the rest share the effect of a square. So the
whole score is regressed on where the pieces stand. The regression is of changes, from a position to
the same player's next, since what else is true of a game then cancels out.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.features.matrix import extract_rows
from evallearn.features.registry import list_features
from evallearn.games.grid import GridGame
from evallearn.tools.reports.heat_maps import HeatMap, heat_map, is_on_board, table_names
from evallearn.tools.reports.sample import Sample

_PULL = 4.0  # toward the piece's mean worth, as strong as so many sightings
_FAINT_PULL = 1e-3  # of that mean toward zero: a king's is never seen
_LEAST_SIGHTINGS = 12  # of a piece arriving or leaving


def worth_maps(sample: Sample) -> list[HeatMap]:
    """A map for each kind of piece; none if nothing says where pieces stand.

    A game with phases has two, for the earlier and the later half of the positions.
    """
    game = sample.model.game
    if isinstance(game, GridGame):
        pieces, squares, standing = _pieces_in_cells(game, sample.boards)
    elif table := next((x for x in list_features(game) if is_on_board(x) and not x.scales), None):
        pieces, squares = table_names(table)
        standing = extract_rows(game, [table], sample.boards).entries()
    else:
        return []
    before, after = _successions(sample)
    changes = standing[after] - standing[before]
    gains = sample.scores[after] - sample.scores[before]
    phases = sample.block.rows.phases
    is_early = phases[before] >= np.median(phases)
    stages = {"early": is_early, "late": ~is_early} if game.full_phase else {"": is_early}
    fits = {name: _regression(changes[x], gains[x], len(pieces)) for name, x in stages.items()}
    maps = []
    for (piece, name), (stage, worth) in itertools.product(enumerate(pieces), fits.items()):
        values = {x: y for x, y in zip(squares, worth[piece], strict=True) if np.isfinite(y)}
        if values:
            maps.append(heat_map(game, ", ".join(filter(None, [name, stage])), values))
    return maps


def _pieces_in_cells(
    game: GridGame, boards: NDArray[np.uint8]
) -> tuple[list[str], tuple[str, ...], Any]:
    """Both players' pieces, the cells, and a matrix with a column for each piece on each cell."""
    from scipy.sparse import csr_array, hstack

    names = tuple(name for row in game.grid for name in row)
    start = game.board_type.fields["cells"].offset
    cells = boards[:, start : start + len(names)].view(np.int8)
    kinds = range(1, len(game.pieces[0]) + 1)
    tables = [sign * csr_array(cells == sign * kind) for sign in (1.0, -1.0) for kind in kinds]
    return list("".join(game.pieces)), names, hstack(tables, format="csr")


def _successions(sample: Sample) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Positions, and for each the next in its game with the same side to move."""
    order = np.lexsort((sample.sides, sample.block.games))  # stable, so plies stay in order
    series = np.column_stack([sample.block.games, sample.sides])[order]
    continues = (series[1:] == series[:-1]).all(axis=1)
    return order[:-1][continues], order[1:][continues]


def _regression(changes: Any, gains: Floats, pieces: int) -> Floats:
    """The worth of each column of `changes`, in a row for each piece; NaN if seldom seen."""
    from scipy.sparse import csr_array, diags_array, hstack
    from scipy.sparse.linalg import spsolve

    # Each worth is its piece's mean, plus the square's own part.
    width = changes.shape[1]
    means = csr_array(np.repeat(np.eye(pieces), width // pieces, axis=0))
    design = hstack([changes @ means, changes], format="csr")
    pulls = diags_array(np.repeat([_FAINT_PULL, _PULL], [pieces, width]))
    solution = spsolve((design.T @ design + pulls).tocsc(), design.T @ gains)
    worth = means @ solution[:pieces] + solution[pieces:]
    is_known = np.bincount(changes.indices, minlength=width) >= _LEAST_SIGHTINGS
    return np.where(is_known, worth, np.nan).reshape(pieces, -1)
