"""The selective search's tuning: each margin's name, meaning, default, range and step."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from evallearn.errors import InputError, require_range, unknown_name
from evallearn.games import Game
from evallearn.native import Struct

MARGINS: dict[str, "Margin"] = {}


@dataclass(frozen=True)
class Margin:
    """From `low` to `high` is worth tuning in; any value from `least` to `most` is accepted."""

    default: int
    low: int
    high: int
    step: int  # about the least change that matters; 0 for a switch, or one not to be tuned
    needs: str = ""  # the margin that turns this one's technique off
    least: int = 0
    most: int = 1_000_000
    needs_clock: bool = False

    def __set_name__(self, owner: type, name: str) -> None:
        MARGINS[name] = self

    def range_around(self, value: int) -> tuple[int, int]:
        """The range to tune in, widened to hold `value`."""
        return min(self.low, value), max(self.high, value)


def _margin(default: int, low: int, high: int, step: int, **more: Any) -> Any:
    return Margin(default, low, high, step, **more)


class Margins(Struct):
    """Scores are in points and depths in plies. A depth of 0 turns its technique off.

    A guess that prunes well in one game loses in another, so a game gets none until it asks.
    """

    # The first window's half-width.
    aspiration: int = _margin(20, 4, 100, step=4, least=1)
    # The most plies that are taken off a depth whose score keeps rising above the window.
    aspiration_shortening: int = _margin(0, 0, 6, step=1)
    # 1 ranks the root's quiet moves by their last scores, at small depths.
    root_ranking: int = _margin(0, 0, 1, step=0, most=1)

    # With a clock: the hundredths of a move's share of it after which no new depth begins. That
    # falls by so many hundredths if the best move takes all the nodes. It grows by so many when the
    # best move has just changed, and by so many thousandths for each point that the score has lost.
    time_share: int = _margin(115, 60, 200, step=10, needs_clock=True)
    time_sureness: int = _margin(70, 0, 90, step=6, most=100, needs_clock=True)
    time_changes: int = _margin(70, 0, 200, step=20, needs_clock=True)
    time_fall: int = _margin(15, 0, 50, step=5, needs_clock=True)

    # Shallower nodes use only the transposition table's small level, and so never wait for memory.
    shared_table_depth: int = _margin(0, 0, 4, step=0)

    # The history that a cutoff gives for each ply, and at most.
    history_bonus: int = _margin(200, 50, 1000, step=60, most=10_000)
    history_bonus_limit: int = _margin(1800, 500, 4000, step=300, most=4000)
    # The sixteenths of that which a quiet move gets when no reply to it reaches alpha.
    unanswered_history: int = _margin(0, 0, 32, step=3, most=64)
    # The history that a quiet move gets for each point, beyond the base, that it adds to the score.
    static_history: int = _margin(0, 0, 30, step=2)
    static_history_base: int = _margin(0, 0, 80, step=8, needs="static_history")
    # The sixteenths that count of a quiet move's own history, and of that in this structure.
    move_history: int = _margin(16, 4, 24, step=2, most=32)
    structure_history: int = _margin(0, 0, 24, step=2, most=32)
    # The history that a quiet move gains by fleeing an attack, or loses by entering one.
    attack_history: int = _margin(0, 0, 8000, step=800, most=16_000)
    # The history that it gains by forcing a reply from a safe square.
    forcing_history: int = _margin(0, 0, 12_000, step=1200, most=16_000)

    # The sixteenths that count of each correction: by the structure, by each of `part_keys`, and
    # by the last two moves.
    structure_correction: int = _margin(16, 0, 48, step=4, most=256)
    part_correction: int = _margin(0, 0, 48, step=3, most=256)
    move_correction: int = _margin(0, 0, 48, step=4, most=256)
    # The 4,096ths of an error that a correction takes up for each ply; and its greatest size.
    correction_rate: int = _margin(16, 4, 80, step=6)
    correction_limit: int = _margin(100, 10, 200, step=8, least=1, most=400)
    # Reversible plies over which a static score would fade to 0.
    fade_plies: int = _margin(220, 100, 600, step=25, least=1)
    # 1 draws a cutoff's score toward beta.
    tempered_cutoffs: int = _margin(0, 0, 1, step=0, most=1)

    # This far above beta for each ply, the static score stands. The margin loses so many sixteenths
    # in an improving position, and gains so many sixteenths of the static score's correction.
    reverse_futility: int = _margin(70, 0, 250, step=10, needs="reverse_futility_depth")
    reverse_futility_improving: int = _margin(
        5, 0, 16, step=1, needs="reverse_futility_depth", most=16
    )
    reverse_futility_correction: int = _margin(0, 0, 32, step=3, needs="reverse_futility_depth")
    # It is so much smaller when the opponent's last move has lost static score.
    reverse_futility_gain: int = _margin(0, 0, 50, step=5, needs="reverse_futility_depth")
    reverse_futility_depth: int = _margin(0, 0, 16, step=1)
    # This far below alpha for each ply, quiescence decides.
    razor: int = _margin(250, 0, 600, step=25, needs="razor_depth")
    razor_depth: int = _margin(0, 0, 8, step=1)
    # A null move's reduction; the lead over beta that is worth another ply of it; and the static
    # lead that it needs for each ply short of nine.
    null_move_reduction: int = _margin(4, 1, 8, step=1)
    null_move_ply: int = _margin(200, 40, 400, step=20, least=1)
    null_move_lead: int = _margin(0, 0, 40, step=3)
    # From this depth on, a shallow search that ends this far above beta cuts.
    probable_cut: int = _margin(60, 0, 300, step=12, needs="probable_cut_depth")
    probable_cut_depth: int = _margin(0, 0, 12, step=1)

    # This far below alpha for each ply, plus the base, quiet moves are skipped.
    futility: int = _margin(80, 0, 250, step=10, needs="futility_depth")
    futility_base: int = _margin(90, 0, 300, step=15, needs="futility_depth")
    futility_depth: int = _margin(0, 0, 16, step=1)
    # Quiet moves tried before the rest are skipped, plus depth squared.
    late_move_base: int = _margin(3, 0, 30, step=1, needs="late_move_depth")
    # None is skipped while those tried fall this far below the static score.
    late_move_threat: int = _margin(20, 0, 300, step=12, needs="late_move_depth")
    late_move_depth: int = _margin(0, 0, 16, step=1)
    # Quiet moves with a history below minus this for each ply are skipped.
    history_pruning: int = _margin(3000, 0, 10_000, step=500, needs="late_move_depth")
    # The hundredths of a ply that a full history adds to the depth by which a move is skipped.
    pruning_history: int = _margin(0, 0, 400, step=40)
    # The loss at which a quiet move is skipped, for each ply squared; and a noisy one, each ply.
    quiet_exchange: int = _margin(25, 0, 150, step=6)
    noisy_exchange: int = _margin(95, 0, 300, step=15)

    # From this depth on, a move is extended if all others fall this far short of it: so many
    # sixteenths of a point for each ply.
    singular: int = _margin(24, 0, 96, step=4, needs="singular_depth")
    singular_depth: int = _margin(7, 0, 14, step=1)
    # This much further short, it is extended by two plies; 0 never does so.
    double_extension: int = _margin(0, 0, 100, step=5, needs="singular_depth")
    # 1 searches the move a ply less deep still, where another move is as good and a cut is likely.
    singular_shortening: int = _margin(0, 0, 1, step=0, needs="singular_depth", most=1)
    # 1 extends each move that forces a reply, and reduces it less.
    forcing_extension: int = _margin(0, 0, 1, step=0, most=1)
    # 1 extends a position's only legal move.
    only_move_extension: int = _margin(1, 0, 1, step=0, most=1)

    # A late move's reduction, in hundredths of a ply: base + slope × log(depth) × log(number).
    reduction_base: int = _margin(80, 0, 250, step=12)
    reduction_slope: int = _margin(42, 0, 120, step=6)
    # It grows where a cutoff is expected, where the position is not improving, and where the
    # table's move is noisy. It falls by so many sixteenths of the static score's correction.
    reduction_cut: int = _margin(100, 0, 300, step=25)
    reduction_worsening: int = _margin(100, 0, 250, step=20)
    reduction_noisy_best: int = _margin(0, 0, 250, step=25)
    reduction_correction: int = _margin(0, 0, 64, step=6)
    # The history that is worth a ply of reduction.
    reduction_history: int = _margin(9000, 2000, 24_000, step=1000, least=1)
    # A reduced move that beats the best by this much is tried again a ply deeper; 0 never is.
    deeper_gain: int = _margin(0, 0, 120, step=10)

    # In quiescence, a position is not evaluated if the last static score and the move's gain put it
    # this far outside the window; 0 always evaluates.
    lazy_evaluation: int = _margin(0, 0, 400, step=25)
    # The most noisy moves that it tries in a position; 0 tries them all.
    quiescence_moves: int = _margin(0, 0, 6, step=0)
    # The slack before a capture is too small to matter.
    delta: int = _margin(130, 0, 400, step=20)
    # This far below alpha, it skips even exchanges too.
    even_exchange: int = _margin(400, 0, 400, step=15)


def checked_margins(values: Mapping[str, int]) -> Mapping[str, int]:
    for name, value in values.items():
        if name not in MARGINS:
            raise unknown_name("search margin", name, MARGINS)
        if not isinstance(value, Integral):
            raise InputError(f"{name} must be a whole number, not {value!r}")
        require_range(name, value, MARGINS[name].least, MARGINS[name].most)
    return values


def margin_values(game: Game, overrides: Mapping[str, int]) -> dict[str, int]:
    """Every margin's value: the one in `overrides`, or else the game's own, or else the default."""
    defaults = {name: margin.default for name, margin in MARGINS.items()}
    return {**defaults, **checked_margins({**game.search_margins, **overrides})}
