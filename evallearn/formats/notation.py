"""Finding the notation that a game supplies."""

from collections.abc import Sequence

from evallearn.errors import InputError
from evallearn.games import Game, Position, game_names, get_game
from evallearn.games.hooks import Notation, load_hook


def find_notation(game: Game) -> Notation | None:
    kind = load_hook(game.notation_type, Notation)
    return None if kind is None else kind()


def notations() -> dict[str, Notation]:
    """The notation of each game that has one, by the game's name. It imports every game."""
    return {name: found for name in game_names() if (found := find_notation(get_game(name)))}


def require_notation(game: Game) -> Notation:
    notation = find_notation(game)
    if notation is None:
        known = ", ".join(f"{x.name.upper()} is for {name}" for name, x in notations().items())
        raise InputError(f"{game.name} has no notation for games: {known}")
    return notation


def usual_text(position: Position, move: int) -> str:
    """A legal move in the game's usual notation, such as Nf3."""
    return (find_notation(position.game) or Notation()).move_text(position, move)


def read_move(position: Position, text: str) -> int:
    """A move as the game writes it, or as PGN or PDN would."""
    try:
        return position.parse_move(text)
    except InputError:
        notation = find_notation(position.game)
        if notation is None:
            raise
    try:
        return notation.read_moves(position, [text])[0]
    except InputError as problem:
        raise InputError(f"{text!r} {problem}") from None


def position_problems(game: Game, texts: Sequence[str]) -> dict[int, str]:
    """For each text that is no position of the game, or is another variant's, why."""
    variants = (find_notation(game) or Notation()).variant_positions(texts)
    return game.position_problems(texts) | {
        index: f"it is of another variant, {name!r}" for index, name in variants.items()
    }
