"""Searching each position of a game, to find what its moves lost."""

from dataclasses import dataclass
from typing import Any

from evallearn.errors import InputError
from evallearn.features.form import expected_result
from evallearn.games import Position
from evallearn.games.position_text import usual_text
from evallearn.players.player import Seat
from evallearn.search.limit import Limit

LEAST_LOSS = {"blunder": 0.15, "mistake": 0.10, "inaccuracy": 0.05}  # of the expected result
_LINE_PLIES = 8
_AFTER_A_ROLL = Limit(depth=1)


@dataclass(frozen=True)
class Outlook:
    """What a search thinks of a position: the first player's expected result, and the best line."""

    expected: float
    line: tuple[int, ...] = ()


@dataclass(frozen=True)
class ReviewedMove:
    """One move of a game. Moves are in the game's usual notation.

    Attributes:
        ply: Its place among the game's moves and rolls, from 0.
        side: Who made it.
        move: What was played.
        best: What the search would have played.
        line: The search's line, from that move on.
        loss: The share of the mover's expected result that was lost, from 0 to 1.
        judgement: None, "inaccuracy", "mistake" or "blunder".
        expected: The first player's expected result after it.
    """

    ply: int
    side: int
    move: str
    best: str
    line: list[str]
    loss: float
    judgement: str | None
    expected: float

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


class Judge:
    def __init__(self, seat: Seat, limit: Limit, name: str) -> None:
        self._seat, self._limit, self._name = seat, limit, name

    def outlooks(self, line: list[Position]) -> list[Outlook]:
        """From the end backwards, so that each search finds what the later ones learned."""
        self._seat.new_game()
        return [self._outlook(position, self._limit) for position in reversed(line)][::-1]

    def _outlook(self, position: Position, limit: Limit) -> Outlook:
        utility = position.utility()
        if utility is not None:
            return Outlook(0.5 + 0.5 * utility / position.game.max_utility)
        if position.is_chance:
            rolls = ((position.play(roll), share) for roll, share in position.chances())
            return Outlook(
                sum(share * self._outlook(x, _AFTER_A_ROLL).expected for x, share in rolls)
            )
        choice = self._seat.analyse(position, limit)
        if choice.score is None:
            raise InputError(f"{self._name} gives no scores, so it cannot review a game")
        expected = float(expected_result(choice.score * (1 - 2 * position.side)))
        return Outlook(expected, (choice.line or (choice.move,))[:_LINE_PLIES])

    def reviewed(self, after: Position, before: Outlook, since: Outlook) -> ReviewedMove:
        """The move that led to `after`, given the outlooks on either side of it."""
        position, move = after.parent, after.last_move
        assert position is not None
        line = before.line or (move,)  # a game may go on past a draw that could be claimed
        best, following = before.expected, position.play(line[0])
        if following.is_chance and line[0] != move:  # judge both moves in the same way
            best = self._outlook(following, self._limit).expected
        loss = max((best - since.expected) * (1 - 2 * position.side), 0) * (line[0] != move)
        # Where wins differ in size, a plain one is a small part of the scale.
        weight = 1 if position.game.max_utility == 1 else 2 * position.game.max_utility
        judgement = next((x for x, least in LEAST_LOSS.items() if weight * loss >= least), None)
        texts = [usual_text(position.play_all(line[:n]), x) for n, x in enumerate(line)]
        return ReviewedMove(
            position.ply, position.side, usual_text(position, move), texts[0], texts,
            round(loss, 4), judgement, round(since.expected, 4),
        )  # fmt: skip
