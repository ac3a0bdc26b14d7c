"""`review`: the mistakes of some games, with the better moves and the features behind them."""

import itertools
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evallearn.datasets import GameRecord
from evallearn.errors import InputError, argument
from evallearn.formats.game_writing import game_text
from evallearn.formats.notation import require_notation
from evallearn.formats.sources import Source, open_source
from evallearn.formats.text import output_stream, plain_suffix
from evallearn.games import Game, Position, get_game
from evallearn.inputs import protects_inputs
from evallearn.models import Model
from evallearn.models.opening import open_base_model
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag, job_count, map_threads
from evallearn.players import Player, PlayerLike, SearchPlayer, as_player
from evallearn.players.player import ForfeitError
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.storage import PathLike, refuse_overwrite
from evallearn.tools.review.attribution import (
    Attribution,
    described,
    feature_points,
    without_the_turn,
)
from evallearn.tools.review.judging import LEAST_LOSS, Judge, Outlook, ReviewedMove
from evallearn.viewer.frames import Json, line_to, move_cells
from evallearn.viewer.page import game_of, in_frame, viewer_page

DEFAULT_LIMIT, DICE_LIMIT = Limit(nodes=50_000), Limit(depth=1)
MAX_GAMES = 500

_FEATURES_SHOWN = 3
_GLYPHS = {"inaccuracy": "$6", "mistake": "$2", "blunder": "$4"}


@dataclass(frozen=True)
class ReviewedGame:
    """One game of a review.

    Attributes:
        record: The game.
        players: The first player's name, and the second's.
        moves: Each move with its judgement. Rolls are left out.
    """

    record: GameRecord = field(repr=False)
    players: tuple[str, ...]
    moves: list[ReviewedMove] = field(repr=False)
    _last: Position = field(repr=False)
    _outlooks: list[Outlook] = field(repr=False)

    def counts(self, side: int) -> dict[str, int]:
        """How many inaccuracies, mistakes and blunders a side made."""
        found = Counter(each.judgement for each in self.moves if each.side == side)
        return {name: found[name] for name in reversed(LEAST_LOSS)}

    def _shown(self, model: Model) -> Json:
        """The game for the viewer, with notes on its frames."""
        shown, line = game_of(self._last, self.players, self.record.result), line_to(self._last)
        parts = [Attribution.of(model, position) for position in line]
        for frame, outlook in zip(shown["frames"], self._outlooks, strict=True):
            frame["expected"] = round(outlook.expected, 3)
        for move in self.moves:
            ply, frame = move.ply, shown["frames"][move.ply + 1]
            frame["changes"] = parts[ply + 1].changes_since(parts[ply], move.side, _FEATURES_SHOWN)
            if move.judgement:
                ends = [str(line[n].play_all(self._outlooks[n].line)) for n in (ply, ply + 1)]
                better, worse = without_the_turn(model, feature_points(model, ends))
                frame |= {
                    "judgement": move.judgement, "loss": move.loss, "best": move.best,
                    "line": " ".join(move.line),
                    "bestCells": next(iter(move_cells(line[ply], self._outlooks[ply].line[0])), []),
                    "costs": described(model, worse - better, {}, move.side, _FEATURES_SHOWN),
                }  # fmt: skip
        return shown

    def _annotated(self) -> str:
        game, line, notes = self._last.game, line_to(self._last), {}
        for move in self.moves:
            if move.judgement:
                best = self._outlooks[move.ply].line
                better = " ".join(require_notation(game).write_moves(line[move.ply], best))
                remark = f"{{{move.judgement.capitalize()}. {move.best} was best.}}"
                notes[move.ply] = [_GLYPHS[move.judgement], remark, *f"({better})".split()]
        return game_text(game, replace(self.record, scores=(), explored=()), notes)


@dataclass(frozen=True)
class Review:
    """What `review` found. In a notebook it shows as the page.

    Attributes:
        games: Each game that has moves.
        model: The model whose features explain the moves.
    """

    games: list[ReviewedGame]
    model: Model

    def html(self) -> str:
        """One self-contained page, with a board to step through."""
        title = " against ".join(self.games[0].players) if len(self.games) == 1 else "Review"
        shown = [each._shown(self.model) for each in self.games]
        return viewer_page(self.model.game, title, "replay", shown)

    def annotated(self) -> str:
        """The games as PGN or PDN, with the judgements and the better lines."""
        return "".join(each._annotated() for each in self.games)

    def to_json(self) -> dict[str, Any]:
        """What `review --json` prints."""
        games = [
            {
                "players": x.players,
                "result": x.record.result,
                "moves": [y.to_json() for y in x.moves],
            }
            for x in self.games
        ]
        return {"games": games}

    def _repr_html_(self) -> str:
        return in_frame(self.html())


def explaining_model(game: Game, player: Player) -> Model:
    """The player's own model; or the shipped one, for a player that has none."""
    return player.model if isinstance(player, SearchPlayer) else open_base_model(None, game)


def default_player(game: Game) -> SearchPlayer:
    """The shipped model; or the material, in a game that has none."""
    return SearchPlayer(open_base_model(None, game), name="default")


@protects_inputs
def review(
    source: GameRecord | Source | PathLike,
    out: PathLike | None = None,
    *,
    game: str | Game | None = None,
    player: PlayerLike | None = None,
    limit: Limit | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> Review:
    """Search every position of some games, and judge each move by the expected result that it lost.

    Args:
        source: A game, a dataset, or a file that `import` reads, of at most 500 games.
        out: A page to write, or an annotated PGN or PDN file, according to its suffix.
        game: The game, where it cannot be detected.
        player: Who judges; by default the shipped model, or `material`.
        limit: For each position; by default 50,000 nodes, or one ply in a game with dice.

    Raises:
        InputError: The games or the player cannot be used, or `out` exists without `force`.
    """
    game, records = _read(source, game)
    suffix = ".html" if out is None else plain_suffix(Path(out))
    is_page = suffix in (".html", ".htm")
    if out is not None:
        if not is_page and suffix not in (".pgn", f".{require_notation(game).name}"):
            raise InputError(f"{argument('out')} must end in .html, or in .pgn or .pdn")
        refuse_overwrite(Path(out), force)
    judge, stop = default_player(game) if player is None else as_player(game, player), StopFlag()
    limit = judge.limit or limit or (DICE_LIMIT if game.has_dice else DEFAULT_LIMIT)
    games = []
    with progress_bar(progress, len(records), "game", "review") as bar:
        threads = job_count(jobs, judge.cores)
        for each in map_threads(
            lambda x: _review_game(game, x, judge, limit, stop), records, threads, stop
        ):
            games.append(each)
            bar.update()
    found = Review(games, explaining_model(game, judge))
    if out is not None:
        with output_stream(Path(out)) as stream:
            stream.write((found.html() if is_page else found.annotated()).encode())
    return found


def _read(
    source: GameRecord | Source | PathLike, game: str | Game | None
) -> tuple[Game, list[GameRecord]]:
    if isinstance(source, GameRecord):
        if not (game or source.game_name):
            raise InputError(f"give the record's {argument('game')}")
        return get_game(game or source.game_name), [source]
    opened = open_source(source, game)
    records = list(itertools.islice(opened, MAX_GAMES + 1))
    if len(records) > MAX_GAMES:
        raise InputError(
            f"{opened.path} has over {MAX_GAMES} games, the most that one review takes"
        )
    if not (records := [each for each in records if len(each.moves)]):
        raise InputError(f"{opened.path} holds no game with moves")
    return opened.game, records


def _review_game(
    game: Game, record: GameRecord, player: Player, limit: Limit, stop: StopFlag
) -> ReviewedGame:
    last = game.position(record.start).play_all(record.moves)
    line = line_to(last)
    with closing(player.seat(game, limit, stop, Random(state=combine(0, 0)))) as seat:
        judge = Judge(seat, limit, player.name)
        try:
            outlooks = judge.outlooks(line)
            moves = [
                judge.reviewed(line[ply + 1], *outlooks[ply : ply + 2])
                for ply in range(len(line) - 1)
                if not line[ply].is_chance
            ]
        except ForfeitError as cause:
            raise InputError(f"{player.name} gave no move: {cause}") from None
    players = tuple(map(str, record.tags.get("players", game.side_names)))
    return ReviewedGame(record, players, moves, last, outlooks)
