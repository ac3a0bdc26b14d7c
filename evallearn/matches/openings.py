"""The opening of each pair of a match: a listed one, or one made when its turn comes."""

from dataclasses import dataclass

from evallearn.games import Game
from evallearn.models import Model
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.openings import BALANCE, OpeningSource, draw_openings, has_shipped_openings
from evallearn.selfplay.runner import GameRunner, Opening

_GENERATED_AHEAD = 200  # for a game that ships none; a game with fewer than this has no more
_JUDGEMENT = Limit(depth=1)  # a quick pair of games costs only a hundred such searches
_PAIRS_AT_FIRST_LENGTH = 250  # each doubling of the pairs adds a ply, so that few coincide
_TRIES = 50


@dataclass(frozen=True)
class MatchOpenings:
    """Each opening depends on its pair's number alone, so any worker can make it."""

    listed: tuple[Opening, ...]
    is_endless: bool  # or else the listed ones are used again
    seed: int

    @staticmethod
    def of(game: Game, source: OpeningSource | None, pairs: int, seed: int) -> "MatchOpenings":
        """The openings of `source`, or the game's own, for at most so many pairs."""
        is_generated = source is None and not has_shipped_openings(game)
        count = min(pairs, _GENERATED_AHEAD) if is_generated else pairs
        listed = tuple(draw_openings(game, source, count, seed))
        return MatchOpenings(listed, source is None and len(listed) >= _GENERATED_AHEAD, seed)


class OpeningMaker:
    """Gives one thread the opening of any pair."""

    def __init__(self, game: Game, openings: MatchOpenings, stop: StopFlag) -> None:
        self._game, self._openings = game, openings
        self._judge: GameRunner | None = None
        if openings.is_endless:
            self._judge = GameRunner(game, (SearchPlayer(Model.material(game)),), _JUDGEMENT, stop)

    def opening(self, pair: int) -> Opening:
        """Past the listed ones, it is a line of random moves that leaves the material level."""
        listed, start = self._openings.listed, Opening(self._game.start)
        if pair >= len(listed) and self._judge is not None:
            plies = self._game.opening_plies + (pair // _PAIRS_AT_FIRST_LENGTH).bit_length() + 1
            plies -= pair % 2  # either side may begin
            conditions = Conditions(random_plies=plies, max_plies=plies + 1)
            for attempt in range(_TRIES):
                seed = combine(combine(self._openings.seed, ~pair), attempt)
                line, _ = self._judge.play(start, conditions, seed)
                if len(line.moves) > plies and abs(line.scores[plies]) <= BALANCE:
                    return Opening(start.start, tuple(line.moves[:plies]))
        return listed[pair % len(listed)]
