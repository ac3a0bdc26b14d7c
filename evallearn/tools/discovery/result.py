"""What `discover` returns."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evallearn.display import html_table
from evallearn.matches.results import MatchResult
from evallearn.models import Model


@dataclass(frozen=True)
class Discovery:
    """One feature that `discover` wrote.

    Attributes:
        name: The feature's name in the plugin.
        sentence: What it counts, in words.
        code: Its source.
        gain: The share of the squared error that it removed, on games that had not suggested it.
        gain_error: The standard error of that, clustered by game.
        nanoseconds: Its estimated cost for one position.
        weights: Its weights by entry, in points; of a large table, those that matter most.
        weight_errors: Their standard errors, with the base's weights held as they are.
    """

    name: str
    sentence: str
    code: str
    gain: float
    gain_error: float
    nanoseconds: float
    weights: dict[str, list[float]]
    weight_errors: dict[str, list[float | None]]


@dataclass(frozen=True)
class DiscoverResult:
    """A finished discovery.

    Attributes:
        model: The base, refitted, with the new features and without those dropped.
        path: The model's file.
        plugin: The file that declares the new features.
        page: The page that shows them.
        features: What was found, in the order of finding. It may be empty.
        dropped: The base's features that did not pay for their time.
        rounds: How many were run.
        verdict: A match at equal time against the base, whose games chose nothing.
    """

    model: Model
    path: Path
    plugin: Path
    page: Path
    features: list[Discovery]
    dropped: list[str]
    rounds: int
    verdict: MatchResult

    @property
    def sentence(self) -> str:
        """What was found and dropped, in words."""
        count = len(self.features)
        found = f"Found {count} feature{'s' if count > 1 else ''}."
        if not count:
            found = "Found nothing: no term both held on unseen games and paid for its time."
        dropped = f" Dropped {', '.join(self.dropped)}." if self.dropped else ""
        return found + dropped

    def to_json(self) -> dict[str, Any]:
        """The figures that `discover --json` prints."""
        return {
            "plugin": str(self.plugin),
            "model": str(self.path),
            "page": str(self.page),
            "features": [each.name for each in self.features],
            "discoveries": [asdict(each) for each in self.features],
            "dropped": self.dropped,
            "rounds": self.rounds,
            "sentence": self.sentence,
            "verdict": self.verdict.to_json(),
        }

    def _repr_html_(self) -> str:
        rows = [(x.sentence, f"{x.gain:.2%}", f"{x.nanoseconds:.1f}") for x in self.features]
        found = html_table(self.sentence, rows, ("feature", "error removed", "nanoseconds"))
        return found + self.verdict._repr_html_()
