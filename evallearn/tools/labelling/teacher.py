"""One thread's work in `label`: scoring each position of a game."""

import itertools
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace

from evallearn.datasets import NO_SCORE, GameBatch, GameRecord
from evallearn.games import Game, Position
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag
from evallearn.players import Player
from evallearn.players.endgames import TableSource, endgame_table
from evallearn.players.player import ForfeitError
from evallearn.search.limit import Limit
from evallearn.search.scores import MATE
from evallearn.selfplay.runner import StoppedError


class Teacher:
    """Asks the table, and where that cannot say, the player. Either may be absent.

    The table and the player are closed with `opened`.
    """

    def __init__(
        self, game: Game, player: Player | None, limit: Limit, tables: TableSource | None,
        stop: StopFlag, opened: ExitStack,
    ) -> None:  # fmt: skip
        self._game, self._limit, self._stop, self._random = game, limit, stop, Random()
        self._table = self._seat = None
        self._counts: Counter[str] = Counter()
        self._failure = ""
        if tables is not None:
            self._table = opened.enter_context(endgame_table(game, tables))
        if player is not None:
            self._seat = opened.enter_context(closing(player.seat(game, limit, stop, self._random)))

    def label(self, batch: GameBatch, seed: int) -> tuple[GameBatch, Counter[str], str]:
        """The new games; how many positions were scored, exact and unscored; a failure's cause."""
        self._random.state, self._counts, self._failure = combine(seed, 0), Counter(), ""
        if self._seat is not None:
            self._seat.new_game()
        return GameBatch.of([self._label(record) for record in batch]), self._counts, self._failure

    def _label(self, record: GameRecord) -> GameRecord:
        start = self._game.position(record.start)
        line = list(itertools.accumulate(record.moves, Position.play, initial=start))
        scores, exact = list(record.scores), list(map(self._exact_score, line))
        for ply, (position, known) in enumerate(zip(line, exact, strict=True)):
            if self._stop.raised:
                raise StoppedError
            if known is not None:
                scores[ply] = known
                self._counts["exact"] += 1
            elif self._seat is not None:
                scores[ply] = self._taught_score(position)
        results = [None if x is None else 0.5 + 0.5 * ((x > 0) - (x < 0)) for x in exact]
        # A move that throws the result away says as little about its position as a random one.
        explored = [
            was_explored or (before is not None and before != after)
            for was_explored, (before, after) in zip(
                record.explored, itertools.pairwise(results), strict=True
            )
        ]
        result = record.result if results[-1] is None else results[-1]
        return replace(record, scores=scores, explored=explored, result=result)

    def _exact_score(self, position: Position) -> int | None:
        score = None if self._table is None else self._table.score(position)
        return None if score is None else _for_first_player(position, score)

    def _taught_score(self, position: Position) -> int:
        if self._seat is None or position.is_chance or position.is_over():
            return NO_SCORE
        try:
            score = self._seat.choose(position, self._limit).score
        except ForfeitError as cause:
            if self._stop.raised:
                raise StoppedError from None
            score, self._failure = None, f"at {position}, {cause}"
            self._seat.new_game()
        self._counts["unscored" if score is None else "scored"] += 1
        if score is None:
            return NO_SCORE
        return _for_first_player(position, min(max(int(score), -MATE), MATE))


def _for_first_player(position: Position, score: int) -> int:
    return -score if position.side == 1 else score
