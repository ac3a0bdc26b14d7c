"""What a position's expected result is taken to be."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.errors import InputError, require_range, unknown_name
from evallearn.fitting.form import expected_result
from evallearn.games import Game
from evallearn.native import Float32, Pointer, UInt8, kernel
from evallearn.native.threads import StopFlag
from evallearn.search.rollouts import RolloutPolicy, mean_results

LABELS = ("td", "outcome", "score", "rollout")
DEFAULT_LAMBDA = 0.85
DEFAULT_ROLLOUTS = 16

_LOCAL_NOISE_SHARED = 0.06  # neighbouring positions err alike, even with labels of their own


@dataclass(frozen=True)
class Labelling:
    """`label` is one of LABELS, or a blend such as "outcome:0.3,score:0.7"."""

    label: str = "td"
    td_lambda: float = DEFAULT_LAMBDA
    rollouts: int = DEFAULT_ROLLOUTS
    policy: RolloutPolicy = field(default_factory=RolloutPolicy)
    seed: int = 0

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

    def shared_noise(self, has_scores: bool) -> float:
        """Roughly how much of a label's error its whole game shares, from 0 to 1."""
        shares = self.shares()
        from_result = shares.get("outcome", 0) + (0 if has_scores else shares.get("td", 0))
        return from_result + _LOCAL_NOISE_SHARED * (1 - from_result)

    def describe(self) -> dict[str, Any]:
        """The settings that this label depends on, as JSON."""
        shares = self.shares()
        td = {"lambda": self.td_lambda} if "td" in shares else {}
        rollouts = {"count": self.rollouts, **self.policy.describe()}
        return {
            "label": self.label,
            **td,
            **({"rollouts": rollouts} if "rollout" in shares else {}),
        }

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
                part = np.repeat(batch.results.astype(float), np.diff(batch.position_offsets))[
                    chosen
                ]
            elif name == "td":
                part = td_returns(batch, self.td_lambda)[chosen]
            else:
                part = _scores(batch)[chosen]
            total += share * part
        return total


def _scores(batch: GameBatch) -> NDArray[np.float64]:
    return np.where(batch.scores == NO_SCORE, np.nan, expected_result(batch.scores))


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


def td_returns(batch: GameBatch, td_lambda: float) -> NDArray[np.float64]:
    """The λ-return of each position, over the search's scores and at last the result.

    What follows a random move says nothing of the position before it, so the return is cut there.
    A position with no score takes the next one's return.
    """
    values, explored = _scores(batch), batch.explored.view(np.uint8)
    _blend_backward(values, len(batch), batch.offsets, explored, batch.results, td_lambda)
    return values
