"""What each generation of `learn` does.

It does not depend on the time given, so one recipe serves two minutes and two hours: many tiny
generations first, since knowledge travels back from the ends of games only a few plies in each,
and then slowly larger ones. docs/learning.md gives the reasons for the values.
"""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any

from evallearn.errors import InputError, require_range, unknown_name
from evallearn.models import Model
from evallearn.search.limit import Limit

FIT_STEPS = 6  # each fit starts from the last, so it need not finish
HEAD_START = 45  # generations skipped by a run that begins from a trained model
EXACT_TERMS = 7e7  # a window with more is streamed

# Large tables with no material to lean on need many varied games, more than they need depth.
_FIRST_NODES, _TABLES_FIRST_NODES = 80, 1
_EXPLORATION, _TABLES_EXPLORATION = 0.01, 0.1

# While the model changes fast, generations are small. Later a fit is a pass over millions of rows.
_EARLY_GENERATIONS = 55
_EARLY_GROWTH, _LATE_GROWTH, _MOST_GAMES = 1.07, 1.25, 100_000
_NODES_GROWTH, _MOST_NODES = 1.02, 5_000
_FIRST_LAMBDA, _LAMBDA_DECAY = 0.97, 0.85
# Once the search has grown so much, its scores count for more, and what follows them for less.
_TRUSTED_GROWTH, _TRUST_POWER = 2.5, 0.75
_LEVELLED_OFF = 300  # generations
_OVERLAPPED_FROM = 30  # generations
_SETTLED_ROWS = 2_000_000  # after which older games are nearly as good as new ones


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How `learn` plays and fits.

    Attributes:
        td_lambda: The λ of the labels, which it falls to from 0.97. It falls further once the
            search has grown 2.5 times. At 1, only results count.
        exploration: The share of moves that are random: by default 0.01, or 0.1 if the model is
            mostly tables of patterns, with no material. In a game with dice, none are.
        window: The share of the rows so far that each fit sees: the latest. It grows after two
            million rows.
        games: In the first generation. Each has 7% more, and later 25% more, up to 100,000.
        nodes: For a move in the first generation: by default 80, or 1 for such tables. They triple
            over 55 generations, and grow again once the games cannot. A search always finishes its
            first ply.
        ridge: The pull toward zero on all but material, or toward a starting model. By default it
            is chosen as the run goes, for each table, from games that the fit has not seen.

    Raises:
        InputError: A value is out of range.
    """

    td_lambda: float = 0.88
    exploration: float | None = None
    window: float = 0.4
    games: int = 30
    nodes: int | None = None
    ridge: float | None = None

    def __post_init__(self) -> None:
        require_range("lambda", self.td_lambda, 0, 1)
        require_range("exploration", self.exploration or 0, 0, 1)
        require_range("window", self.window, 0.001, 1)
        require_range("games", self.games, 1, _MOST_GAMES)
        require_range("nodes", 1 if self.nodes is None else self.nodes, 1, _MOST_NODES)
        require_range("ridge", self.ridge or 0, 0)

    @staticmethod
    def parse(text: str) -> "Recipe":
        """Read a recipe such as "lambda=0.7,nodes=200", or "default".

        Raises:
            InputError: A name is unknown or repeated, or a value is no number in its range.
        """
        names = {each.name.removeprefix("td_"): each.name for each in fields(Recipe)}
        values: dict[str, Any] = {}
        for part in [] if text.strip() == "default" else text.split(","):
            name, _, value = (word.strip() for word in part.partition("="))
            if name not in names:
                raise unknown_name("part of a recipe", name, names)
            if names[name] in values:
                raise InputError(f"the recipe {text!r} sets {name} twice")
            is_count = name in ("games", "nodes")
            try:
                values[names[name]] = int(value) if is_count else float(value)
            except ValueError:
                kind = "a whole number" if is_count else "a number"
                raise InputError(f"a recipe's {name} must be {kind}, not {value!r}") from None
        return Recipe(**values)

    def __str__(self) -> str:
        """The text that `parse` reads."""
        parts = (f"{name.removeprefix('td_')}={x}" for name, x in departures(self).items())
        return ",".join(part.removesuffix(".0") for part in parts) or "default"


def departures(recipe: Recipe) -> dict[str, Any]:
    """The values that are not the default's."""
    return {name: x for name, x in asdict(recipe).items() if x != getattr(Recipe, name)}


@dataclass(frozen=True)
class Plan:
    games: int
    limit: Limit
    td_lambda: float
    exploration: float
    short_openings: bool
    overlaps: bool  # whether its games are played during the last generation's fit


def _is_all_tables(model: Model) -> bool:
    in_tables = sum(each.size for each in model.features if each.pattern is not None)
    return 2 * in_tables > len(model.weights) and not any(x.textbook for x in model.features)


def plan(recipe: Recipe, model: Model, generation: int) -> Plan:
    """Generation 0 is the first. Large tables gain more from games than from deeper searches."""
    step = min(generation, _LEVELLED_OFF)
    early = min(step, _EARLY_GENERATIONS)
    games = recipe.games * _EARLY_GROWTH**early * _LATE_GROWTH ** (step - early)
    steps_at_most = max(math.log(games / _MOST_GAMES, _LATE_GROWTH), 0)
    excess = max(_FIRST_LAMBDA - recipe.td_lambda, 0)
    needs_games = _is_all_tables(model)
    first_nodes = recipe.nodes or (_TABLES_FIRST_NODES if needs_games else _FIRST_NODES)
    nodes = first_nodes * _NODES_GROWTH**early * _EARLY_GROWTH**steps_at_most
    nodes = min(round(nodes), _MOST_NODES)
    trust = 1 if needs_games else max(nodes / first_nodes / _TRUSTED_GROWTH, 1) ** _TRUST_POWER
    usual_exploration = _TABLES_EXPLORATION if needs_games else _EXPLORATION
    return Plan(
        games=min(round(games), _MOST_GAMES),
        limit=Limit(nodes=nodes),
        td_lambda=(recipe.td_lambda + excess * _LAMBDA_DECAY**step) ** trust,
        exploration=usual_exploration if recipe.exploration is None else recipe.exploration,
        short_openings=needs_games,
        overlaps=generation >= _OVERLAPPED_FROM,
    )


def window_rows(recipe: Recipe, rows: int) -> int:
    """How many of the latest rows a fit sees. Older ones came from a weaker player."""
    return round(rows - (1 - recipe.window) * min(rows, math.sqrt(rows * _SETTLED_ROWS)))
