"""The viewer as one self-contained page. It loads nothing, and names from files stay text."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from evallearn.games import Game, Position
from evallearn.viewer.frames import Json, board_of, frame_of, line_to, result_text

_FOLDER = Path(__file__).parent


def viewer_page(game: Game, title: str, script: str, games: Sequence[Json] = ()) -> str:
    """`script` names the program that runs it: "replay" or "play"."""
    import jinja2

    loader = jinja2.FileSystemLoader(_FOLDER)
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
    return template.render(
        title=title, script=script, data={"board": board_of(game), "games": games}
    )


def game_of(last: Position, players: Sequence[str] | None, result: float | None) -> Json:
    """A game as the viewer replays it."""
    return {
        "players": [str(name) for name in players or last.game.side_names],
        "result": result_text(last.game, result),
        "frames": list(map(frame_of, line_to(last))),
    }


def in_frame(page: str) -> str:
    """For a notebook. The frame keeps the page's script and style apart from the notebook's."""
    style = "width: 100%; max-width: 1000px; height: 560px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
