"""What a model thinks each piece is worth, with every feature counted."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from evallearn.errors import InputError
from evallearn.features.samples import position_in, sample_boards
from evallearn.games import Game, Position
from evallearn.models.model import Model

_POSITIONS = 100
_LEVEL = 100  # points of material


def _level_positions(game: Game) -> list[Position]:
    boards = sample_boards(game)
    level = np.flatnonzero(np.abs(Model.material(game).score_boards(boards)) <= _LEVEL)
    return [position_in(game, boards, row) for row in level[:: len(level) // _POSITIONS + 1]]


def piece_values(model: Model, positions: Iterable[Position] | None = None) -> dict[str, float]:
    """For each kind of piece, the mean score that its owner loses when it is lifted off.

    The `material` weights alone mislead, since tables and mobility carry part of a piece's worth.
    By default the positions are level ones from random games.
    """
    game = model.game
    positions = _level_positions(game) if positions is None else positions
    cases: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for position in positions:
        whole = str(position)
        for side, name, without in game.without_each_piece(position.board):
            try:
                game.position(without)
            except InputError:  # lifting it exposed a king, say
                continue
            cases[name].append((1 - 2 * side, whole, without))
    values = {}
    for name, found in cases.items():
        signs, before, after = zip(*found, strict=True)
        values[name] = float(np.mean((model.scores(before) - model.scores(after)) * signs))
    return dict(sorted(values.items(), key=lambda item: item[1]))
