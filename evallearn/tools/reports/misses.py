"""The positions that a model predicted worst."""

from dataclasses import dataclass

import numpy as np

from evallearn.games import CHANCE
from evallearn.tools.reports.sample import Sample

_SHOWN = 8
_LAST_PLIES = 16
_MOVES_SHOWN, _FEATURES_SHOWN = 6, 3


@dataclass(frozen=True)
class Miss:
    """Results and points are the first player's."""

    drawing: str  # HTML, from the game's `draw_html`
    text: str
    mover: str  # empty where a roll is due
    predicted: float
    label: float
    moves: list[str]  # that followed
    causes: list[tuple[str, float]]  # the features that pushed the score furthest the wrong way


def worst_misses(sample: Sample) -> list[Miss]:
    """Those furthest from their labels, at most one from each game, and none twice.

    The last plies of a game are passed over: to see a mate there is the search's job.
    """
    errors = np.abs(np.nan_to_num(sample.predictions - sample.block.labels))
    lengths = np.diff(sample.games.offsets)[sample.block.games]
    is_near_the_end = lengths - sample.plies < np.minimum(_LAST_PLIES, lengths // 2)
    errors[is_near_the_end] = 0
    order = np.argsort(-errors, kind="stable")
    worst_of_each_game = np.sort(np.unique(sample.block.games[order], return_index=True)[1])
    misses: dict[str, Miss] = {}
    for row in order[worst_of_each_game][: 4 * _SHOWN].tolist():
        if errors[row] > 0 and len(misses) < _SHOWN:
            miss = _miss(sample, row)
            misses.setdefault(miss.text, miss)
    return list(misses.values())


def _miss(sample: Sample, row: int) -> Miss:
    game, (position, moves) = sample.model.game, sample.position(row)
    predicted, label = float(sample.predictions[row]), float(sample.block.labels[row])
    points = sample.parts[row]
    wrong_way = points * np.sign(predicted - label)
    largest = [x for x in np.argsort(-wrong_way)[:_FEATURES_SHOWN] if wrong_way[x] >= 1]
    return Miss(
        drawing=game.draw_html(position.board),
        text=str(position),
        mover="" if position.side == CHANCE else game.side_names[position.side],
        predicted=predicted,
        label=label,
        moves=position.line_text(moves[:_MOVES_SHOWN]),
        causes=[(sample.model.features[x].name, float(points[x])) for x in largest],
    )
