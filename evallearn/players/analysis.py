"""Asking a player about one position."""

import random
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

from evallearn.errors import InputError
from evallearn.games import Game, Position, get_game
from evallearn.games.position_text import as_position
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag, interruptible
from evallearn.players.player import ForfeitError
from evallearn.players.specs import PlayerLike, as_player
from evallearn.search.limit import Limit
from evallearn.search.scores import plies_to_mate


@dataclass(frozen=True)
class Analysis:
    """What `analyse` found."""

    move: str
    score: int | None  # for the side to move
    mate: int | None  # plies to a proven result, negative when losing
    pv: list[str]
    depth: int
    nodes: int
    seconds: float  # of the search alone
    position: str  # after any roll of the dice that was due

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def roll(position: Position, seed: int) -> int:
    """One of chance's moves, each with its probability."""
    rolls, chances = zip(*position.chances(), strict=True)
    return int(random.Random(seed).choices(rolls, chances)[0])


def analyse(
    game: str | Game,
    position: Position | str | None = None,
    *,
    player: PlayerLike = "default",
    limit: Limit | None = None,
    seed: int = 0,
) -> Analysis:
    """The player's move, score and expected line; by default after a second, from the start.

    Raises:
        InputError: The position or the player cannot be used, or the game is over.
    """
    game = get_game(game)
    start, thinker = as_position(game, position), as_player(game, player)
    while start.is_chance and start.legal_moves():
        start = start.play(roll(start, combine(seed, start.ply)))
    if not start.legal_moves():
        raise InputError(f"the game is over in {start}: there is no move to analyse")
    limit = thinker.limit or limit or Limit(movetime=1000)
    stop = StopFlag()
    with closing(thinker.seat(game, limit, stop, Random(state=combine(seed, 0)))) as seat:
        seat.new_game()
        began = time.perf_counter()
        try:
            choice = interruptible(lambda: seat.analyse(start, limit), stop)
        except ForfeitError as cause:
            raise InputError(f"{thinker.name} gave no move: {cause}") from None
        seconds = time.perf_counter() - began
    line = start.line_text(choice.line or [choice.move])
    mate = None if choice.score is None else plies_to_mate(choice.score)
    return Analysis(
        line[0], choice.score, mate, line, choice.depth, choice.nodes, seconds, str(start)
    )
