"""The selective search's tuning: each margin's name, meaning and default."""

from collections.abc import Mapping

from evallearn.errors import require_range, unknown_name
from evallearn.games import Game
from evallearn.native import Struct


class Margins(Struct):
    """Scores are in points and depths in plies. A depth of 0 turns its technique off."""

    aspiration: int  # the first window's half-width
    root_ranking: int  # 1 ranks the root's quiet moves by their last scores, at small depths
    reverse_futility_depth: int
    reverse_futility: int  # a ply: this far above beta, the static score stands
    razor_depth: int
    razor: int  # a ply: this far below alpha, quiescence decides
    null_move_reduction: int
    probable_cut_depth: int  # from this depth, a shallow search far above beta cuts
    probable_cut: int
    futility_depth: int
    futility_base: int
    futility: int  # a ply: this far below alpha, quiet moves are skipped
    late_move_depth: int
    late_move_base: int  # quiet moves tried before the rest are skipped, plus depth squared
    late_move_threat: int  # none is skipped while those tried fall this far below the static score
    history_pruning: int  # a ply: quiet moves with a history below minus this are skipped
    quiet_exchange: int  # a ply squared: the loss at which a quiet move is skipped
    noisy_exchange: int  # a ply: the loss at which a noisy move is skipped
    singular_depth: int  # from this depth, a move that alone holds the score is extended
    singular: int  # sixteenths of a point, a ply
    forcing_extension: int  # 1 extends each move that forces a reply, and reduces it less
    only_move_extension: int  # 1 extends a position's only legal move
    reduction_base: int  # hundredths of a ply
    reduction_slope: int  # hundredths of a ply, times log(depth) × log(move number)
    reduction_history: int  # the history that is worth a ply
    delta: int  # in quiescence, the slack before a capture is too small to matter
    fade_plies: int  # reversible plies over which a static score would fade to 0


# A guess that prunes well in one game loses in another, so a game gets none until it asks.
DEFAULT_MARGINS = {
    "aspiration": 20,
    "root_ranking": 0,
    "reverse_futility_depth": 0,
    "reverse_futility": 70,
    "razor_depth": 0,
    "razor": 250,
    "null_move_reduction": 4,
    "probable_cut_depth": 0,
    "probable_cut": 60,
    "futility_depth": 0,
    "futility_base": 90,
    "futility": 80,
    "late_move_depth": 0,
    "late_move_base": 3,
    "late_move_threat": 20,
    "history_pruning": 3000,
    "quiet_exchange": 25,
    "noisy_exchange": 95,
    "singular_depth": 7,
    "singular": 24,
    "forcing_extension": 0,
    "only_move_extension": 1,
    "reduction_base": 80,
    "reduction_slope": 42,
    "reduction_history": 9000,
    "delta": 130,
    "fade_plies": 220,
}
_DIVISORS = ("aspiration", "reduction_history", "fade_plies")
_LARGEST = 1_000_000


def margins_for(game: Game, overrides: Mapping[str, int]) -> Margins:
    values = {**DEFAULT_MARGINS, **game.search_margins, **overrides}
    for name, value in values.items():
        if name not in DEFAULT_MARGINS:
            raise unknown_name("search margin", name, DEFAULT_MARGINS)
        highest = 1 if name.endswith(("_extension", "_ranking")) else _LARGEST
        require_range(name, value, 1 if name in _DIVISORS else 0, highest)
    return Margins(**values)
