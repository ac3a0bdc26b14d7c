"""Openings for matches: distinct, balanced, and drawn without replacement."""

import hashlib
import itertools
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from evallearn.errors import InputError
from evallearn.formats.books import OpeningBook
from evallearn.games import Game, Position
from evallearn.models import Model
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.selfplay.runner import Opening
from evallearn.storage import PathLike, read_text, shipped_path

OpeningSource = PathLike | Sequence[Opening | Position | str]

BALANCE = 60  # the largest score, either way, of a balanced opening
_QUICK_JUDGEMENT, _UNCOMPILED_JUDGEMENT = Limit(nodes=2000), Limit(nodes=1)
_PATIENCE = 2000  # tries in a row that find nothing new, before the supply counts as used up


def generate_openings(
    model: Model, limit: Limit, seed: int, balance: int = BALANCE
) -> Iterator[Opening]:
    """Distinct positions after the game's `opening_plies` random moves, that a search finds level.

    It ends when no more can be found. A game with dice needs no openings, and yields none.
    """
    game, generator = model.game, random.Random(seed)
    if game.has_dice:
        return
    seen: set[int] = set()
    misses = 0
    with closing(SearchPlayer(model).seat(game, limit, StopFlag(), Random())) as judge:
        while misses < _PATIENCE:
            position, misses = game.position(), misses + 1
            while position.ply < game.opening_plies and not position.is_over():
                position = position.play(generator.choice(sorted(position.legal_moves())))
            if position.is_over() or position.key in seen or position.board.forcing:
                continue
            seen.add(position.key)
            judge.new_game()
            if abs(judge.choose(position, limit).score or 0) <= balance:
                misses = 0
                yield _as_opening(game, position)


def _as_opening(game: Game, item: Opening | Position | str) -> Opening:
    if isinstance(item, Opening):
        item = item.position(game)
    start, moves = (game.position(item) if isinstance(item, str) else item).history()
    return Opening(start, tuple(moves))


def _shipped_file(game: Game) -> Path:
    return shipped_path(f"data/openings/{game.name}.txt")


def has_shipped_openings(game: Game) -> bool:
    return _shipped_file(game).is_file()


def _built_in(game: Game, count: int, generator: random.Random) -> list[Opening]:
    """The shipped set; or, for a game that has none, as many as can be generated."""
    lines = read_text(_shipped_file(game)).splitlines() if has_shipped_openings(game) else []
    generator.shuffle(lines)
    if lines:
        return [Opening(line) for line in lines[:count]]
    judgement = _QUICK_JUDGEMENT if game.is_compiled else _UNCOMPILED_JUDGEMENT
    generated = generate_openings(Model.material(game), judgement, generator.getrandbits(63))
    return list(itertools.islice(generated, count)) or [Opening(game.start)]


def draw_openings(game: Game, source: OpeningSource | None, count: int, seed: int) -> list[Opening]:
    """Up to `count` distinct openings in random order; fewer if there are no more.

    `source` is a list, or a file or a named set as `OpeningBook.parse` takes it. Positions in
    which the game is over are passed by. With one seed, a larger `count` only adds to the end
    of the list.
    """
    generator = random.Random(seed)
    if source is None:
        return _built_in(game, count, generator)
    distinct: dict[int, Opening] = {}
    for position in _shuffled(game, source, generator):
        if not position.is_over() and position.key not in distinct:
            distinct[position.key] = _as_opening(game, position)
        if len(distinct) >= max(count, 1):
            break
    if not distinct:
        raise InputError("there is no playable position among the openings")
    return list(distinct.values())[:count]


def _shuffled(game: Game, source: OpeningSource, generator: random.Random) -> Iterator[Position]:
    if isinstance(source, Sequence) and not isinstance(source, str):
        openings = [_as_opening(game, item) for item in source]
        generator.shuffle(openings)
        return (opening.position(game) for opening in openings)
    return OpeningBook.parse(game, source).shuffled(generator)


def describe_openings(game: Game, source: OpeningSource | None) -> str:
    """A fingerprint of a source's content, for the settings of a run."""
    if source is None:
        return "built-in"
    if isinstance(source, Sequence) and not isinstance(source, str):
        openings = [_as_opening(game, item) for item in source]
        return hashlib.sha256(repr(openings).encode()).hexdigest()[:16]
    return OpeningBook.parse(game, source).describe()
