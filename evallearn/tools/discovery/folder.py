"""A discovery's folder: its plugin, its model, and the rounds from which it can be resumed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from evallearn.errors import InputError
from evallearn.games import Game
from evallearn.inputs import not_as_input
from evallearn.models import Model
from evallearn.outputs.contents import DISCOVERY_CONTENTS, kinds_in, read_manifest
from evallearn.outputs.folder import write_manifest
from evallearn.storage import read_text, write_text
from evallearn.tools.discovery.plugin_source import RESERVED_NAMES, plugin_source
from evallearn.tools.discovery.proposal import NewTerm
from evallearn.tools.discovery.terms import Sets, term_from_json

KIND = "discovery"

_PLUGIN, _MODEL, _PAGE, _ROUNDS = DISCOVERY_CONTENTS
_ADVICE = (
    "It would be written again: move it away first; or begin another folder, with this one's "
    "model as the base"
)


@dataclass(frozen=True)
class Round:
    """What one round did. `net_gain` is in Elo against the round before, with its interval."""

    games: int
    rows: int
    nodes: int | None  # a move, in its self-play; None if it played none
    seconds: float
    play_seconds: float
    added: dict[str, NewTerm]
    dropped: list[str]
    ridges: dict[str, float]
    errors: dict[str, dict[str, list[float | None]]]  # by feature and entry, for those shown
    net_gain: list[float | None]
    is_kept: bool


def found_after(rounds: Sequence[Round]) -> dict[str, NewTerm]:
    """The discoveries that the model has after these rounds."""
    found: dict[str, NewTerm] = {}
    for each in rounds:
        if each.is_kept:
            found = {name: x for name, x in found.items() if name not in each.dropped} | each.added
    return found


class DiscoveryFolder:
    """A discovery at `path`, which will end up at `out` if it is replacing what is there."""

    def __init__(
        self, path: Path, out: Path, game: Game, sets: Sets, settings: Mapping[str, Any]
    ) -> None:
        self.path, self.settings, self._game, self._sets = path, settings, game, sets
        self.plugin_file, self.model_file, self.page = (path / x for x in (_PLUGIN, _MODEL, _PAGE))
        self.plugin_name = (out / _PLUGIN).resolve()  # the file that its features are known by

    def round(self, number: int) -> Path:
        """The dataset of a round's games."""
        return self.path / _ROUNDS / f"{number:04}"

    def round_model_file(self, number: int) -> Path:
        return self.round(number) / _MODEL

    def source(self, found: Mapping[str, NewTerm]) -> str:
        return plugin_source(self._game, {name: x.term for name, x in found.items()}, self._sets)

    def save(self, rounds: Sequence[Round], model: Model, **results: Any) -> None:
        """The manifest goes first: the plugin and the model can be written again from it."""
        self.page.unlink(missing_ok=True)  # it describes an earlier model
        write_manifest(self.path, KIND, self.settings, rounds=list(map(asdict, rounds)), **results)
        write_text(self.plugin_file, self.source(found_after(rounds)))
        model.save(self.model_file)

    @not_as_input()
    def finished_rounds(self) -> list[Round]:
        """The rounds that the manifest lists.

        Raises:
            InputError: The plugin is not what they wrote, so to write it again would undo an edit.
        """
        if KIND not in kinds_in(self.path):
            return []
        stored = read_manifest(self.path, KIND).get("rounds", [])
        try:
            rounds = [self._round_of(each) for each in stored]
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"cannot resume from {self.path / KIND}.json: {error}") from None
        written = (self.source(found_after(rounds[:end])) for end in range(len(rounds), -1, -1))
        if self.plugin_file.exists() and read_text(self.plugin_file) not in written:
            raise InputError(f"{self.plugin_file} has been edited. {_ADVICE}")
        return rounds

    def require_unedited(self) -> None:
        """Refuse to go on unless the plugin, if there is one, is just as its rounds wrote it."""
        try:
            if self.plugin_file.exists():
                self.finished_rounds()
        except InputError:
            raise InputError(
                f"{self.plugin_file} has been edited, or is of another game. {_ADVICE}"
            ) from None

    def _round_of(self, stored: dict[str, Any]) -> Round:
        added = {}
        for name, each in stored["added"].items():
            if not name.isidentifier() or name in RESERVED_NAMES:
                raise InputError(f"{name!r} cannot be a feature's name")
            term = term_from_json(each["term"], self._game, self._sets)
            added[name] = NewTerm(**each | {"term": term})
        return replace(Round(**stored), added=added)
