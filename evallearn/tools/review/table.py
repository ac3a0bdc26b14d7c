"""A game in progress between a person and a player, as the browser drives it."""

from evallearn.datasets import GameRecord
from evallearn.errors import InputError
from evallearn.features.form import expected_result
from evallearn.games import Position
from evallearn.games.position_text import as_position, read_move, usual_text
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag
from evallearn.players import Player
from evallearn.players.analysis import roll
from evallearn.search.limit import Limit
from evallearn.tools.review.attribution import Attribution
from evallearn.tools.review.review import explaining_model
from evallearn.viewer.frames import Json, frame_of, line_to, move_cells, result_text

_STRENGTHS = [Limit(depth=1), *(Limit(nodes=10**n) for n in range(2, 6)), Limit(movetime=2000)]
_FEATURES_SHOWN = 6


class Table:
    """Each action raises `InputError` if it cannot be taken, and then changes nothing."""

    def __init__(
        self, start: Position, person: int, opponent: Player, limit: Limit, seed: int
    ) -> None:
        self.position, self.opponent, self.stop = start, opponent, StopFlag()
        self._person, self._seed, self._start = person, seed, start
        self._strengths, self._strength = list(dict.fromkeys([limit, *_STRENGTHS])), 0
        self._model = explaining_model(start.game, opponent)
        self._frames: dict[Position, Json] = {}
        random = Random(state=combine(seed, -1))
        self._seat = opponent.seat(start.game, limit, self.stop, random)
        self._seat.new_game()

    def close(self) -> None:
        self._seat.close()

    def record(self) -> GameRecord:
        """The game so far, without the moves that were taken back."""
        game, utility = self.position.game, self.position.utility()
        result = None if utility is None else 0.5 + 0.5 * utility / game.max_utility
        players = [self.opponent.name, "You"] if self._person else ["You", self.opponent.name]
        return GameRecord(
            *self.position.history(), result, tags={"players": players}, game_name=game.name
        )

    def state(self) -> Json:
        position, record = self.position, self.record()
        self._frames = {x: self._frames.get(x) or frame_of(x) for x in line_to(position)}
        has_moves = record.result is None and not position.is_chance
        legal = [
            {"text": usual_text(position, move), "clicks": move_cells(position, move)}
            for move in (sorted(position.legal_moves()) if has_moves else ())
        ]
        parts, score = Attribution.of(self._model, position), self._model.score(position)
        return {
            "frames": list(self._frames.values()),
            "players": record.tags["players"],
            "result": result_text(position.game, record.result),
            "person": self._person,
            "isWaiting": record.result is None and position.side != self._person,
            "legal": legal,
            "strengths": list(map(str, self._strengths)),
            "strength": self._strength,
            "score": score * (1 - 2 * self._person),
            "expected": float(expected_result(score)) if record.result is None else record.result,
            "terms": parts.terms(self._person, _FEATURES_SHOWN),
            "worth": parts.worth(),
        }

    def move(self, move: str, ply: int | None = None) -> None:
        """Play for either side. `ply` is where the page thinks that the game stands."""
        if ply not in (None, self.position.ply):
            raise InputError("the game has gone on in another tab")
        self._require_choice()
        self.position = self.position.play(read_move(self.position, str(move).strip()))

    def reply(self) -> None:
        """Roll the dice, or make the opponent's move, if either is due."""
        position = self.position
        if position.is_over() or position.side == self._person:
            return
        # Rolls go by the ply, so that a take-back does not roll again.
        is_roll = position.is_chance
        move = roll(position, combine(self._seed, position.ply)) if is_roll else self._think()
        self.position = position.play(move)

    def hint(self) -> Json:
        self._require_choice()
        move = self._think()
        cells = next(iter(move_cells(self.position, move)), [])
        return {"text": usual_text(self.position, move), "cells": cells}

    def undo(self) -> None:
        earlier = [x for x in line_to(self.position)[:-1] if x.side == self._person]
        if not earlier:
            raise InputError("there is no move to take back")
        self.position = earlier[-1]

    def restart(self, position: str | None = None) -> None:
        """Begin again with new dice: from this position, or from the last one begun from."""
        if position is not None:
            self._start = as_position(self.position.game, str(position).strip())
        self.position, self._seed = self._start, combine(self._seed, 1)
        self._seat.new_game()

    def settings(self, person: int | None = None, strength: int | None = None) -> None:
        if person not in (None, 0, 1) or strength not in (None, *range(len(self._strengths))):
            raise InputError("there is no such side or strength")
        self._person = self._person if person is None else int(person)
        self._strength = self._strength if strength is None else int(strength)

    def _require_choice(self) -> None:
        if self.position.is_over() or self.position.is_chance:
            raise InputError("the game is over" if self.position.is_over() else "a roll is due")

    def _think(self) -> int:
        try:
            return self._seat.choose(self.position, self._strengths[self._strength]).move
        except Exception as error:  # a user's player may raise anything, and the game must go on
            self._seat.new_game()
            raise InputError(
                f"{self.opponent.name} failed: {type(error).__name__}: {error}"
            ) from None
