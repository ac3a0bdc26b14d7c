"""What a position's expected result is taken to be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.errors import InputError, require_range, unknown_name
from evallearn.formats.endings import EXCERPT, earned_results
from evallearn.formats.tuned import DEFAULT_SCALE
from evallearn.games import Game
from evallearn.native import Float32, Pointer, UInt8, kernel
from evallearn.native.threads import StopFlag
from evallearn.search.rollouts import RolloutPolicy, mean_results
from evallearn.search.scores import DECISIVE
from evallearn.training.scale import expected_at

LABELS = ("td", "outcome", "score", "rollout")
DEFAULT_LAMBDA = 0.85
DEFAULT_ROLLOUTS = 16

_UNSEEN_PLIES = 20  # taken to lie between an excerpt and its result


@dataclass(frozen=True)
class Labelling:
    """`label` is one of LABELS, or a blend such as "outcome:0.3,score:0.7"."""

    label: str = "td"
    td_lambda: float = DEFAULT_LAMBDA
    rollouts: int = DEFAULT_ROLLOUTS
    policy: RolloutPolicy = field(default_factory=RolloutPolicy)
    seed: int = 0
    scale: float = DEFAULT_SCALE  # of the data's scores

    def __post_init__(self) -> None:
        require_range("lambda", self.td_lambda, 0, 1)
        require_range("rollouts", self.rollouts, 1, 1_000_000)
        self.shares()

    def shares(self) -> dict[str, float]:
        """Each kind's part in the blend. They sum to 1."""
        shares: dict[str, float] = {}
        for part in self.label.split(","):
            name, _, text = (word.strip() for word in part.partition(":"))
            if name not in LABELS:
                raise unknown_name("label", name, LABELS)
            try:
                shares[name] = float(text or 1)
            except ValueError:
                raise InputError(f"the share of {name} must be a number, not {text!r}") from None
            require_range(f"the share of {name}", shares[name], 1e-9)
        return {name: share / sum(shares.values()) for name, share in shares.items()}

    @property
    def uses_scores(self) -> bool:
        return not self.shares().keys().isdisjoint(["td", "score"])

    def follows_results(self, has_scores: bool) -> bool:
        """Whether a game's rows get much the same label, and so share its luck."""
        return "outcome" in self.shares() or ("td" in self.shares() and not has_scores)

    def describe(self) -> dict[str, Any]:
        """The settings that this label depends on, as JSON."""
        shares = self.shares()
        td = {"lambda": self.td_lambda} if "td" in shares else {}
        scale = {} if self.scale == DEFAULT_SCALE else {"scale": self.scale}
        rollouts = {"count": self.rollouts, **self.policy.describe()}
        return {
            "label": self.label,
            **td,
            **scale,
            **({"rollouts": rollouts} if "rollout" in shares else {}),
        }

    @staticmethod
    def described(made: Mapping[str, Any], game: Game) -> "Labelling":
        """The labelling in a model's provenance, as `describe` and its seed left it."""
        rollouts = made.get("rollouts", {})
        policy = RolloutPolicy.described(rollouts, game) if rollouts else RolloutPolicy()
        return Labelling(
            made.get("label", "td"), made.get("lambda", DEFAULT_LAMBDA),
            rollouts.get("count", DEFAULT_ROLLOUTS), policy, made.get("seed", 0),
            made.get("scale", DEFAULT_SCALE),
        )  # fmt: skip

    def labels(
        self, game: Game, batch: GameBatch, boards: NDArray[np.uint8], chosen: NDArray[np.int64],
        stop: StopFlag,
    ) -> NDArray[np.float64]:  # fmt: skip
        """The first player's label for each chosen position; NaN where the data gives none."""
        total = np.zeros(len(chosen))
        for name, share in self.shares().items():
            if name == "rollout":
                part = mean_results(
                    game, boards[chosen], self.policy, self.rollouts, self.seed, stop
                )
            elif name == "outcome":
                part = position_results(batch)[chosen]
            elif name == "td":
                part = td_returns(batch, self.td_lambda, self.scale)[chosen]
            else:
                part = _scores(batch, self.scale)[chosen]
            total += share * part
        return total


def position_results(batch: GameBatch) -> NDArray[np.float64]:
    """The earned result of each position's game."""
    return np.repeat(earned_results(batch).astype(np.float64), np.diff(batch.position_offsets))


def plain_scores(batch: GameBatch) -> NDArray[np.float64]:
    """Each position's score; NaN if it has none, or is a proven win or loss."""
    scores = batch.scores.astype(np.float64)
    return np.where(np.abs(scores) < DECISIVE, scores, np.nan)


def _scores(batch: GameBatch, scale: float) -> NDArray[np.float64]:
    return np.where(batch.scores == NO_SCORE, np.nan, expected_at(batch.scores, scale))


@kernel
def _blend_backward(
    values: Pointer[float],
    games: int,
    offsets: Pointer[int],
    explored: Pointer[UInt8],
    results: Pointer[Float32],
    td_lambda: float,
) -> None:
    for game in range(games):
        later = results[game]
        for move in range(offsets[game + 1], offsets[game] - 1, -1):
            own = values[move + game]
            if math.isnan(later) or (move < offsets[game + 1] and explored[move]):
                later = own
            elif not math.isnan(own):
                later = (1 - td_lambda) * own + td_lambda * later
            values[move + game] = later


def td_returns(
    batch: GameBatch, td_lambda: float, scale: float = DEFAULT_SCALE
) -> NDArray[np.float64]:
    """The λ-return of each position, over the search's scores and at last the result.

    What follows a random move says nothing of the position before it, so the return is cut there.
    A position with no score takes the next one's return. An excerpt's last score is taken to hold
    for some plies more, so that its result counts as little as it would in the whole game.
    """
    values, explored = _scores(batch, scale), batch.explored.view(np.uint8)
    results, last = earned_results(batch), values[batch.position_offsets[1:] - 1]
    is_distant = np.array([ending == EXCERPT for ending in batch.endings], bool) & ~np.isnan(last)
    results[is_distant] = (last + td_lambda**_UNSEEN_PLIES * (results - last))[is_distant]
    _blend_backward(values, len(batch), batch.offsets, explored, results, td_lambda)
    return values
