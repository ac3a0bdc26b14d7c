"""The player file: a model or an engine, with values for its parameters. See docs/spsa.md."""

import json
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evallearn.errors import DataWarning, InputError
from evallearn.games import Game
from evallearn.models.opening import MODEL_NAMES, open_model
from evallearn.players.built_in import SearchPlayer
from evallearn.players.uci.client import UciPlayer
from evallearn.search.margins import checked_margins
from evallearn.storage import PathLike, read_document, read_text, write_text

PLAYER_FILE = "player.json"
MODEL_FILE = "evaluation.json"  # as model.json, its folder would open as a model without margins

_FORMAT, _VERSION = "evallearn-player", 1
_LARGEST_FILE = 1 << 18  # bytes; a larger one is a model or a program
_SEARCH_SETTINGS = {"exact": bool, "hash": int, "threads": int}
_ENGINE_SETTINGS = {"directory": str, "timeout": int | float}
_REMOVED_MARGINS = {
    "good_exchange", "improving_lead", "noisy_futility", "reduction_cutoffs", "tempered_stand_pat",
}  # fmt: skip


@dataclass(frozen=True)
class PlayerFile:
    """What a player file says. It has a model or a command, and not both."""

    model: Path | None
    command: str | None
    parameters: dict[str, Any]  # the search's margins, or the engine's options
    settings: dict[str, Any]  # the player's other arguments

    def player(self, game: Game) -> SearchPlayer | UciPlayer:
        if self.model is None:
            return UciPlayer(str(self.command), self.parameters, **self.settings)
        return SearchPlayer(open_model(self.model, game), margins=self.parameters, **self.settings)


def write_player_file(folder: Path, game: Game, player: SearchPlayer | UciPlayer) -> None:
    """Write the file into `folder`, and beside it a copy of the player's model."""
    document: dict[str, Any] = {"format": _FORMAT, "version": _VERSION, "game": game.name}
    if isinstance(player, SearchPlayer):
        player.model.save(folder / MODEL_FILE)
        document |= {"model": MODEL_FILE, "parameters": dict(player.margins)}
    else:
        document |= {"command": player.command, "parameters": dict(player.options)}
    names = _SEARCH_SETTINGS if isinstance(player, SearchPlayer) else _ENGINE_SETTINGS
    document |= {name: getattr(player, name) for name in names if getattr(player, name)}
    if document.get("threads") == 1:
        del document["threads"]
    write_text(folder / PLAYER_FILE, json.dumps(document, indent=1, default=os.fspath) + "\n")


def find_player_file(game: Game, source: PathLike) -> PlayerFile | None:
    """Read `source` if it is a player file, or a folder with one. It loads and runs nothing.

    Raises:
        InputError: It is a player file, but damaged or of another game.
    """
    if str(source) in MODEL_NAMES or not os.access(source, os.R_OK):
        return None
    path = Path(source) / PLAYER_FILE if Path(source).is_dir() else Path(source)
    is_json = path.suffix.lower() == ".json" and path.is_file()
    if not is_json or path.stat().st_size > _LARGEST_FILE or _FORMAT not in read_text(path):
        return None
    document = read_document(path, "player", _VERSION)
    if document.get("game") != game.name:
        raise InputError(f"{path} is a player of {document.get('game')}, not of {game.name}")
    try:
        return _checked(path, document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(path: Path, document: dict[str, Any]) -> PlayerFile:
    is_engine = "command" in document
    source, settings = ("command", _ENGINE_SETTINGS) if is_engine else ("model", _SEARCH_SETTINGS)
    kinds: dict[str, Any] = {"format": str, "version": int, "game": str, "parameters": dict}
    kinds |= {source: str, **settings}
    for key in (source, "parameters", *document):
        if not isinstance(document.get(key), kinds.get(key, ())):
            raise InputError(f"its {key!r} is missing, unknown or of the wrong type")
    parameters = document["parameters"]
    given = {name: document[name] for name in settings if name in document}
    if is_engine:
        return PlayerFile(None, document["command"], parameters, given)
    if removed := sorted(_REMOVED_MARGINS & parameters.keys()):
        message = f"{path} sets margins that the search no longer has: {', '.join(removed)}"
        warnings.warn(message, DataWarning, stacklevel=2)
        parameters = {name: x for name, x in parameters.items() if name not in removed}
    checked_margins(parameters)
    return PlayerFile(path.parent / document["model"], None, parameters, given)
