"""`play_in_browser`: the server of `play --web`. It listens on the loopback address alone."""

import inspect
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import flask
from werkzeug.serving import make_server

from evallearn.errors import InputError, require_range
from evallearn.formats.game_writing import game_text, write_games
from evallearn.formats.notation import require_notation
from evallearn.games import Game, Position, get_game
from evallearn.games.hooks import find_notation
from evallearn.games.position_text import as_position
from evallearn.inputs import protects_inputs
from evallearn.players import PlayerLike, SearchPlayer, as_player
from evallearn.players.terminal import play_limit, side_number
from evallearn.search.limit import Limit
from evallearn.storage import PathLike, refuse_overwrite
from evallearn.tools.review.review import default_player, review
from evallearn.tools.review.table import Table
from evallearn.viewer.page import viewer_page

_LOOPBACK = "127.0.0.1"
_ACTIONS = ("move", "reply", "hint", "undo", "restart", "settings")
_LARGEST_REQUEST = 1 << 17  # bytes


def _refuse_other_sites() -> Any:
    """A page elsewhere could otherwise send requests here, even under a name of its own."""
    request = flask.request
    hosts = [f"{name}:{request.environ['SERVER_PORT']}" for name in (_LOOPBACK, "localhost")]
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if request.headers.get("Host") not in hosts:
        return {"error": f"this server answers only as {hosts[0]}"}, 403
    if request.origin not in (None, *(f"http://{x}" for x in hosts)) or (
        is_foreign and request.path != "/"
    ):
        return {"error": "this server answers only its own page"}, 403
    return None


def _saved_game(table: Table) -> flask.Response:
    """As PGN or PDN; or as the text that pastes back in, for a game with no notation."""
    game, record = table.position.game, table.record()
    notation = find_notation(game)
    text = (
        game_text(game, record)
        if notation
        else f"{record.start} moves {' '.join(record.move_texts(game))}\n"
    )
    name = f"game.{notation.name if notation and notation.name in ('pgn', 'pdn') else 'txt'}"
    return flask.Response(
        text, mimetype="text/plain", headers={"Content-Disposition": f"attachment; filename={name}"}
    )


def new_app(table: Table, on_change: Callable[[], object]) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    lock, game = threading.Lock(), table.position.game
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.before_request(_refuse_other_sites)

    @app.after_request
    def keep_private(response: flask.Response) -> flask.Response:
        response.headers.update({"X-Frame-Options": "DENY", "Cache-Control": "no-store"})
        return response

    @app.get("/")
    def page() -> str:
        return viewer_page(game, f"Play {game.name}", "play")

    @app.get("/state")
    def state() -> Any:
        with lock:
            return {"state": table.state()}

    @app.post(f"/<any{_ACTIONS}:action>")
    def act(action: str) -> Any:
        method, arguments = getattr(table, action), flask.request.get_json()
        try:
            inspect.signature(method).bind(**arguments)
        except TypeError as error:
            return {"error": f"a bad request to {action}: {error}"}, 400
        with lock:
            try:
                answer, status = {"hint": method(**arguments)}, 200
                on_change()
            except (InputError, OSError) as error:
                answer, status = {"error": str(error)}, 400
            return answer | {"state": table.state()}, status

    @app.get("/game")
    def saved_game() -> flask.Response:
        with lock:
            return _saved_game(table)

    @app.get("/review")
    def review_page() -> str:
        with lock:
            record, opponent = table.record(), table.opponent
        judge = SearchPlayer(opponent.model) if isinstance(opponent, SearchPlayer) else None
        return review(record, player=judge).html()

    return app


@protects_inputs
def play_in_browser(
    game: str | Game,
    player: PlayerLike | None = None,
    *,
    side: str | int = 0,
    position: Position | str | None = None,
    limit: Limit | None = None,
    seed: int | None = None,
    save_games: PathLike | None = None,
    force: bool = False,
    port: int = 0,
    browser: bool = True,
) -> None:
    """Serve a board to play on, until Ctrl-C. It prints its address first.

    The arguments are those of `play`. By default the opponent is the shipped model, or `material`,
    and any free `port` is used. `browser` opens the page.

    Raises:
        InputError: An argument cannot be used, or the port is taken.
    """
    game = get_game(game)
    require_range("port", port, 0, 65535)
    opponent = default_player(game) if player is None else as_player(game, player)
    if save_games is not None:
        require_notation(game)
        refuse_overwrite(Path(save_games), force)
    start, person = as_position(game, position), side_number(game, side)
    limit = play_limit(opponent, limit)
    seed = secrets.randbits(63) if seed is None else seed
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
    with listener, closing(Table(start, person, opponent, limit, seed)) as table:
        app = new_app(table, lambda: save_games and write_games(game, [table.record()], save_games))
        port = listener.getsockname()[1]
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        print(address := f"http://{_LOOPBACK}:{port}/", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()  # it returns at Ctrl-C
        table.stop.raised = 1
    raise KeyboardInterrupt
