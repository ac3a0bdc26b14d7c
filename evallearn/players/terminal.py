"""`play`: a person against any player, in the terminal."""

import secrets
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from evallearn.datasets import GameRecord
from evallearn.errors import InputError, unknown_name
from evallearn.formats.game_writing import write_games
from evallearn.formats.notation import require_notation
from evallearn.games import Game, Position, get_game
from evallearn.games.position_text import as_position, read_move, usual_text
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag, interruptible
from evallearn.players.analysis import roll
from evallearn.players.player import Choice, ForfeitError, Player, Seat
from evallearn.players.specs import PlayerLike, as_player
from evallearn.search.limit import Limit
from evallearn.search.scores import plies_to_mate
from evallearn.storage import PathLike, refuse_overwrite

DEFAULT_LIMIT = Limit(movetime=500)
_HELP = "Type a move, or one of: hint, undo, moves, board, position, help, quit."


def play(
    game: str | Game,
    player: PlayerLike = "default",
    *,
    side: str | int = 0,
    position: Position | str | None = None,
    limit: Limit | None = None,
    seed: int | None = None,
    save_games: PathLike | None = None,
    force: bool = False,
    ask: Callable[[str], str] | None = None,
    say: Callable[[str], None] = print,
) -> Position:
    """Play one game, by default at half a second a move.

    `side` is the person's: 0 or "first", 1 or "second", or its name in the game, such as "black".
    `ask` and `say` stand in for `input` and `print`. `save_games` names a file that gets the game
    however it stops, as PGN in chess and PDN in checkers.

    Returns:
        The position where the game stopped.

    Raises:
        InputError: The side, the position, the player or the limit cannot be used, or the file
            exists without `force`.
    """
    game = get_game(game)
    person, start = side_number(game, side), as_position(game, position)
    opponent = as_player(game, player)
    limit = play_limit(opponent, limit)
    if save_games is not None:
        require_notation(game)
        refuse_overwrite(Path(save_games), force)
    seed = secrets.randbits(63) if seed is None else seed
    stop = StopFlag()
    with closing(opponent.seat(game, limit, stop, Random(state=combine(seed, -1)))) as seat:
        seat.new_game()
        say(f"You are {game.side_names[person]}, against {opponent.name}. {_HELP}")
        in_progress = _TerminalGame(start, person, seat, limit, stop, seed, say)
        try:
            with suppress(EOFError):
                in_progress.run(ask or input)
        finally:
            if save_games is not None:
                write_games(game, [in_progress.record(opponent.name)], save_games)
    return in_progress.position


def play_limit(opponent: Player, limit: Limit | None) -> Limit:
    limit = opponent.limit or limit or DEFAULT_LIMIT
    if limit.clock is not None or limit == Limit():
        raise InputError("the limit in play is a depth, nodes or a move time")
    return limit


def side_number(game: Game, side: str | int) -> int:
    names = ["first", "second", *(name.lower() for name in game.side_names)]
    if side in (0, 1):
        return int(side)
    if str(side).lower() not in names:
        raise unknown_name("side", str(side), dict.fromkeys(names))
    return names.index(str(side).lower()) % 2


def _opinion(choice: Choice) -> str:
    if choice.score is None:
        return ""
    plies = plies_to_mate(choice.score)
    if plies is None:
        return f" (score {choice.score:+})"
    return f" ({'wins' if plies > 0 else 'loses'} in {abs(plies)} plies)"


class _TerminalGame:
    def __init__(
        self, position: Position, person: int, seat: Seat, limit: Limit, stop: StopFlag, seed: int,
        say: Callable[[str], None],
    ) -> None:  # fmt: skip
        self.position = position
        self._person, self._seed, self._say = person, seed, say
        self._seat, self._limit, self._stop = seat, limit, stop
        self._names = position.game.side_names
        self._conceded = 0  # the first player's utility, once the person has resigned

    def run(self, ask: Callable[[str], str]) -> None:
        shown = None
        try:
            while (utility := self._play_until_asked()) is None:
                if self.position is not shown:
                    shown = self.position
                    self._draw()
                text = " ".join(ask(f"{self._names[self._person]}> ").split())
                if text.lower() in ("quit", "exit", "resign"):
                    self._conceded = 2 * self._person - 1 if text.lower() == "resign" else 0
                    return
                self._obey(text)
        except ForfeitError as cause:
            self._say(f"{self._names[1 - self._person]} forfeits: {cause}")
            return
        self._draw()
        points = f" {abs(utility)} points" if abs(utility) > 1 else ""
        self._say(f"{self._names[utility < 0]} wins{points}." if utility else "The game is drawn.")

    def record(self, opponent: str) -> GameRecord:
        """The game so far, without the moves that were taken back."""
        utility = self._conceded or self.position.utility()
        result = None if utility is None else 0.5 + 0.5 * utility / self.position.game.max_utility
        players = [opponent, "You"] if self._person else ["You", opponent]
        return GameRecord(*self.position.history(), result, tags={"players": players})

    def _draw(self) -> None:
        self._say(f"\n{self.position.draw()}\n")

    def _think(self) -> Choice:
        return interruptible(lambda: self._seat.choose(self.position, self._limit), self._stop)

    def _play_until_asked(self) -> int | None:
        """Roll and reply until it is the person's move, or return the utility at the end."""
        while (utility := self.position.utility()) is None and self.position.side != self._person:
            position = self.position
            if position.is_chance:  # by the ply, so that a take-back does not roll again
                move = roll(position, combine(self._seed, position.ply))
                self._say(f"Rolled {position.move_text(move)}.")
            else:
                choice = self._think()
                move, name = choice.move, self._names[position.side]
                self._say(f"{name} plays {usual_text(position, move)}{_opinion(choice)}.")
            self.position = position.play(move)
        return utility

    def _obey(self, text: str) -> None:
        position, legal = self.position, sorted(self.position.legal_moves())
        match text.lower():
            case "" if len(legal) == 1:
                self.position = position.play(legal[0])
            case "" | "help" | "?":
                self._say(f"{_HELP} An empty line plays a forced move.")
            case "hint":
                choice = self._think()
                self._say(f"Try {usual_text(position, choice.move)}{_opinion(choice)}.")
            case "undo" | "back":
                self._take_back()
            case "moves":
                self._say("  ".join(usual_text(position, move) for move in legal))
            case "board":
                self._draw()
            case "position" | "fen":
                self._say(str(position))
            case _:
                try:
                    self.position = position.play(read_move(position, text))
                except InputError as problem:
                    self._say(f"{problem}. `moves` lists the legal ones.")

    def _take_back(self) -> None:
        earlier = self.position.parent
        while earlier is not None and earlier.side != self._person:
            earlier = earlier.parent
        if earlier is None:
            self._say("There is no move to take back.")
        else:
            self.position = earlier
