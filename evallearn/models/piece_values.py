"""What a model thinks each piece is worth, with every feature counted."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.samples import position_in, sample_boards
from evallearn.games import Game, Position
from evallearn.models.model import Model

_POSITIONS = 100
_LEVEL = 100  # points of material


class _Lifted(NamedTuple):
    """Boards before and after a piece of one kind is lifted off."""

    signs: tuple[int, ...]  # 1 where it is the first player's, and else -1
    before: NDArray[np.uint8]
    after: NDArray[np.uint8]


def _lift_each_piece(game: Game, positions: Iterable[Position]) -> dict[str, _Lifted]:
    cases: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for position in positions:
        whole = str(position)
        for side, name, without in game.without_each_piece(position.board):
            try:
                game.position(without)
            except InputError:  # lifting it exposed a king, say
                continue
            cases[name].append((1 - 2 * side, whole, without))
    lifted = {}
    for name, found in cases.items():
        signs, before, after = zip(*found, strict=True)
        lifted[name] = _Lifted(signs, game.read_many(before), game.read_many(after))
    return lifted


@functools.cache
def _lifted_from_level_positions(game: Game) -> dict[str, _Lifted]:
    boards = sample_boards(game)
    level = np.flatnonzero(np.abs(Model.material(game).score_boards(boards)) <= _LEVEL)
    rows = level[:: len(level) // _POSITIONS + 1]
    return _lift_each_piece(game, [position_in(game, boards, row) for row in rows])


def piece_values(model: Model, positions: Iterable[Position] | None = None) -> dict[str, float]:
    """For each kind of piece, the mean score that its owner loses when it is lifted off.

    The `material` weights alone mislead, since tables and mobility carry part of a piece's worth.
    By default the positions are level ones from random games.
    """
    if positions is None:
        lifted = _lifted_from_level_positions(model.game)
    else:
        lifted = _lift_each_piece(model.game, positions)
    values = {
        name: float(np.mean((model.score_boards(x.before) - model.score_boards(x.after)) * x.signs))
        for name, x in lifted.items()
    }
    return dict(sorted(values.items(), key=lambda item: item[1]))
