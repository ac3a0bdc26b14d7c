"""The options that our own engine declares, and what they are set to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evallearn.errors import InputError
from evallearn.games import Game
from evallearn.games.hooks import Tablebase, load_hook
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.players.books import open_book
from evallearn.players.endgames import endgame_table
from evallearn.players.player_file import find_player_file
from evallearn.players.uci.options import EngineOption
from evallearn.search.margins import MARGINS, margin_values
from evallearn.search.table import MAX_TABLE_MEGABYTES
from evallearn.search.team import MAX_THREADS
from evallearn.storage import PathLike

_EMPTY, _GIVEN = "<empty>", "<given>"
_MAX_LINES = 256
_NUMBERS = {"Hash": "hash", "Threads": "threads", "Move Overhead": "overhead", "MultiPV": "lines"}


@dataclass(frozen=True)
class Settings:
    game: Game
    first_model: Model | PathLike  # the one that the engine was started with
    model: Model | PathLike
    tuned_margins: Mapping[str, int]  # those that came with the model
    set_margins: Mapping[str, int] = field(default_factory=dict)  # those set as options
    hash: int = 16
    book: str = ""
    tables: str = ""
    overhead: int = 10
    lines: int = 1
    threads: int = 1

    @staticmethod
    def initial(game: Game, model: Model | PathLike) -> "Settings":
        """It loads no model, for that may compile."""
        return Settings(game, model, *_model_and_margins(game, model))

    @property
    def margins(self) -> dict[str, int]:
        return {**self.tuned_margins, **self.set_margins}

    def options(self) -> dict[str, EngineOption]:
        """The options by their names in lower case, with these settings as their defaults."""
        shown = _GIVEN if isinstance(self.first_model, Model) else self.first_model
        declared = [
            _spin("Hash", self.hash, 1, MAX_TABLE_MEGABYTES),
            _spin("Threads", self.threads, 1, 1 if self.game.has_dice else MAX_THREADS),
            EngineOption("Ponder", "check", "default false"),
            EngineOption("Model", "string", f"default {shown}"),
            EngineOption("BookFile", "string", f"default {_EMPTY}"),
            _spin("Move Overhead", self.overhead, 0, 5000),
        ]
        if tablebase := load_hook(self.game.tablebase_type, Tablebase):
            declared.append(EngineOption(tablebase.uci_option, "string", f"default {_EMPTY}"))
        if not self.game.has_dice:
            declared.append(_spin("MultiPV", self.lines, 1, _MAX_LINES))
            for name, value in margin_values(self.game, self.margins).items():
                declared.append(_spin(name, value, *MARGINS[name].range_around(value)))
        return {option.name.lower(): option for option in declared}

    def changed(self, option: EngineOption, value: str) -> "Settings":
        """These settings with one option set. A file that it names is opened now, as a check."""
        name, text = option.name, option.checked(value).replace(_EMPTY, "")
        if name == "Ponder":  # a GUI that sets Ponder goes on to send `go ponder`
            return self
        if name in _NUMBERS:
            number: dict[str, Any] = {_NUMBERS[name]: int(text)}
            return replace(self, **number)
        if name in MARGINS:
            return replace(self, set_margins={**self.set_margins, name: int(text)})
        if name == "Model":
            chosen = self.first_model if text in ("", _GIVEN) else text
            model, margins = _model_and_margins(self.game, chosen)
            return replace(self, model=open_model(model, self.game), tuned_margins=margins)
        if name == "BookFile":
            if text:
                open_book(self.game, text)
            return replace(self, book=text)
        tables = "" if text == "0" else text
        if tables:
            endgame_table(self.game, tables).close()
        return replace(self, tables=tables)

    def needs_loading_after(self, earlier: "Settings") -> bool:
        """Whether a search that was set up for `earlier` must be set up afresh."""
        loaded = ("model", "hash", "threads", "book", "tables")
        return any(getattr(self, name) != getattr(earlier, name) for name in loaded)


def _spin(name: str, default: int, low: int, high: int) -> EngineOption:
    return EngineOption(name, "spin", f"default {default} min {low} max {high}")


def _model_and_margins(
    game: Game, source: Model | PathLike
) -> tuple[Model | PathLike, Mapping[str, int]]:
    found = None if isinstance(source, Model) else find_player_file(game, source)
    if found is None:
        return source, {}
    if found.model is None:
        raise InputError(f"{source} describes an outside engine, not a model")
    return found.model, found.parameters
