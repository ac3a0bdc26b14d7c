"""`read_match`: a match's figures from its file of games, whichever program played them."""

import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from evallearn.display import one_line
from evallearn.errors import DataWarning, InputError, argument, unknown_name
from evallearn.formats.movetext import GameText
from evallearn.formats.reading import GamesReader, Reading
from evallearn.formats.sources import holds_games, text_head
from evallearn.formats.text import TextFile
from evallearn.formats.values import game_result
from evallearn.games import Game
from evallearn.matches.job import DECIDED
from evallearn.matches.match import REPEATS_WORTH_A_WARNING
from evallearn.matches.sprt import Sprt
from evallearn.matches.stats import MatchStats, match_stats
from evallearn.progress import progress_bar
from evallearn.storage import PathLike


@dataclass(frozen=True)
class SavedMatch:
    """The match in a file, as the first of its `players` saw it.

    `left_out` counts the games that are in no figure: those with no result, or with no partner.
    """

    players: tuple[str, str]
    wins: int
    draws: int
    losses: int
    left_out: int
    stats: MatchStats

    def to_json(self) -> dict[str, Any]:
        """The figures that `stats FILE --json` prints."""
        return {k: v for k, v in vars(self).items() if k != "stats"} | self.stats.to_json()


class _Played(NamedTuple):
    names: tuple[str, str]
    result: float | None  # the first side's
    round: str
    start: str
    course: int  # a hash of the moves


_Pair = tuple[_Played, _Played]
# Games that end out of order are matched by what they share: the more, the better.
_PAIRING_KEYS: tuple[Callable[[_Played], Hashable], ...] = (
    lambda played: (played.round, played.start),
    lambda played: played.start,
    lambda played: None,
)


def read_match(
    path: PathLike, players: Sequence[str] = (), sprt: Sprt | None = None, *, progress: bool = False
) -> SavedMatch:
    """Pair up the games of a PGN or PDN file, and work out the statistics of their match.

    Args:
        players: The names of A and B. A file with two players needs neither: A is then the first
            that it names. One name is enough for a player who has only one opponent.
        sprt: A sequential test to apply.

    Raises:
        InputError: The file cannot be read, has no pair of games, or leaves the players in doubt.
    """
    file = TextFile(Path(path))
    head, game = text_head(file, None)
    if not holds_games(file, head, game):
        raise InputError(f"{path} holds no games")
    with progress_bar(progress, None, " games", "read") as bar:
        games = []
        for text in GamesReader(file, game, Reading()).texts():
            games.append(_played(game, text, f"{path}, line {text.line}"))
            bar.update()
    a, b = _opponents(games, [players] if isinstance(players, str) else players)
    games = [played for played in games if played.names in ((a, b), (b, a))]
    pairs = _pairs([played for played in games if played.result is not None])
    if not pairs:
        raise InputError(f"{path} has no two finished games of {a} and {b} with colours swapped")
    pentanomial, outcomes = [0] * 5, Counter[int]()
    for pair in pairs:
        halves = [round(2 * abs((x.names[0] != a) - (x.result or 0))) for x in pair]
        pentanomial[sum(halves)] += 1
        outcomes.update(halves)
    left_out = len(games) - 2 * len(pairs)
    _warn_of_doubts(pairs, left_out)
    stats = match_stats(pentanomial, sprt)
    return SavedMatch((a, b), outcomes[2], outcomes[1], outcomes[0], left_out, stats)


def _played(game: Game, text: GameText, place: str) -> _Played:
    if text.tag("Termination") == DECIDED:
        raise InputError(f"{place}: this game of a quick match was stopped, and has no result")
    results = {game_result(text.tag("Result")), game_result(text.terminator)} - {None}
    if len(results) > 1:
        raise InputError(f"{place}: its Result tag and its last word disagree")
    first, second = (one_line(text.tag(side)) or "?" for side in game.side_names)
    course = hash(tuple(text.moves))
    return _Played(
        (first, second), next(iter(results), None), text.tag("Round"), text.tag("FEN"), course
    )


def _opponents(games: list[_Played], wanted: Sequence[str]) -> tuple[str, str]:
    names = list(dict.fromkeys(name for played in games for name in played.names))
    for name in wanted:
        if name not in names:
            raise unknown_name("player", name, names)
    if len(wanted) == 1:
        met = (name for played in games if wanted[0] in played.names for name in played.names)
        names = list(dict.fromkeys([*wanted, *met]))
    chosen = list(dict.fromkeys(wanted)) if len(wanted) > 1 else names
    if len(chosen) == 1:
        raise InputError(f"both sides are named {chosen[0]!r}, so they cannot be told apart")
    if len(chosen) != 2:
        listed = ", ".join(map(repr, names[:20]))
        raise InputError(f"choose two players with {argument('players')}, among: {listed}")
    return chosen[0], chosen[1]


def _pairs(games: list[_Played]) -> list[_Pair]:
    """Each game with the earliest one that has the colours swapped and as much else in common."""
    pairs = []
    for key in _PAIRING_KEYS:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, played in enumerate(games):
            if partners := waiting[key(played), played.names[::-1]]:
                pairs.append((games[partners.popleft()], played))
            else:
                waiting[key(played), played.names].append(index)
        games = [games[x] for x in sorted(x for queue in waiting.values() for x in queue)]
    return pairs


def _warn_of_doubts(pairs: list[_Pair], left_out: int) -> None:
    if left_out:
        message = f"left out {left_out:,} of the games, for want of a result or of a partner"
        warnings.warn(message, DataWarning, stacklevel=3)
    repeats = len(pairs) - len({frozenset((x.names, x.start, x.course) for x in y) for y in pairs})
    if repeats > REPEATS_WORTH_A_WARNING * len(pairs):
        message = f"{repeats:,} of {len(pairs):,} pairs repeat another, which may mislead"
        warnings.warn(message, DataWarning, stacklevel=3)
