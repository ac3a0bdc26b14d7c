"""`Conditions`: how a game departs from plain best play."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from evallearn.errors import InputError, argument, require_range
from evallearn.games import Game
from evallearn.games.board import MAX_GAME_PLIES
from evallearn.search.scores import MATE
from evallearn.selfplay.game_loop import Adjudication

_USUAL_RESIGNATION = (1000, 3)
_USUAL_DRAW, _USUAL_DEAD_PLIES = (25, 2, 0), 30
_LONGEST_MARGIN = 10**7  # milliseconds
_ALWAYS_STORED = ("random_plies", "exploration", "adjudicate", "max_plies")


@dataclass(frozen=True)
class Conditions:
    """How a game departs from plain best play.

    random_plies: random moves after the opening.
    exploration: the share of later moves that are random. Above 0, in self-play, so is the move
        from any position that repeats.
    adjudicate: end the game once the scores say that it is decided or dead, by the usual rule
        where `resign` or `draw` gives none.
    max_plies: a game this long is drawn. A roll and its move count as one.
    quick: end the game as soon as both players find it decided.
    resign: a score and a number of moves. Both players must see that lead for so long.
    draw: a score, a number of moves, and the moves before which there is no draw. Both players
        must stay within the score for so long, with no irreversible move.
    time_margin: the milliseconds by which a move may overrun its clock or its move time.
        Without it, a clock may not be overrun at all, and a move time may.
    """

    random_plies: int = 0
    exploration: float = 0.0
    adjudicate: bool = False
    max_plies: int = MAX_GAME_PLIES
    quick: bool = False
    resign: tuple[int, int] | None = None
    draw: tuple[int, int, int] | None = None
    time_margin: float | None = None

    def __post_init__(self) -> None:
        require_range("random_plies", self.random_plies, 0, MAX_GAME_PLIES)
        require_range("exploration", self.exploration, 0, 1)
        require_range("max_plies", self.max_plies, 1, MAX_GAME_PLIES)
        require_range(argument("time_margin"), self.time_margin or 0, 0, _LONGEST_MARGIN)
        _check_rule("resign", self.resign, {"score": 1, "moves": 1})
        _check_rule("draw", self.draw, {"score": 0, "moves": 1, "first move": 0})

    def adjudication(self, game: Game) -> Adjudication:
        """The thresholds, as the game loop takes them."""
        winning_score, winning_moves = self.resign or _USUAL_RESIGNATION
        level_score, level_moves, first_move = self.draw or _USUAL_DRAW
        has_draw_rule = self.draw or (self.adjudicate and game.has_dead_draws)
        return Adjudication(
            winning_score=winning_score,
            winning_plies=2 * winning_moves if self.resign or self.adjudicate else 0,
            level_score=level_score,
            level_plies=2 * level_moves if has_draw_rule else 0,
            dead_plies=2 * level_moves - 1 if self.draw else _USUAL_DEAD_PLIES,
            first_draw_ply=2 * first_move,
        )

    def settings(self, is_match: bool = False) -> dict[str, Any]:
        """For a manifest. Those that format version 1 lacks are left out at their defaults."""
        values, defaults = asdict(self), asdict(Conditions()) | {"random_moves": 0}
        if is_match:
            values |= {"exploration": 0.0, "random_moves": self.exploration}
        return {
            name: value
            for name, value in values.items()
            if name in _ALWAYS_STORED or value != defaults[name]
        }


def _check_rule(name: str, rule: tuple[int, ...] | None, least: dict[str, int]) -> None:
    if rule is None:
        return
    is_list = isinstance(rule, tuple | list) and len(rule) == len(least)
    if not is_list or not all(isinstance(number, Integral) for number in rule):
        raise InputError(f"{argument(name)} takes whole numbers: its {', '.join(least)}")
    for (part, low), number in zip(least.items(), rule, strict=True):
        high = MATE if part == "score" else MAX_GAME_PLIES
        require_range(f"the {part} of {argument(name)}", number, low, high)
