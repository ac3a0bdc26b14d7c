"""Rows of feature values: the terms of a score, before any weights."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import (
    Floats,
    Form,
    blend,
    blend_gradient,
    scale_endgame,
    scaling_factors,
)
from evallearn.native import Float32, Int32, Pointer, Struct


class SparseRows(Struct):
    """`FeatureRows`, for compiled code."""

    count: int
    starts: Pointer[int]
    indices: Pointer[Int32]
    values: Pointer[Float32]
    phases: Pointer[Float32]
    scaling_starts: Pointer[int]
    scaling_indices: Pointer[Int32]
    scaling_values: Pointer[Float32]
    logits: Pointer[float]  # null, unless the terms are a score's derivatives, and not its parts


@dataclass(frozen=True)
class FeatureRows:
    """One row for each position, in CSR form: the first player's values minus the second's.

    The terms that scale the score, if the features have any, are in a second matrix. It has a row
    for each side of each position, since the weights decide which side is ahead.
    """

    starts: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]
    phases: NDArray[np.float32]  # each row's share of the opening
    width: int
    form: Form = field(default_factory=Form)
    scaling_starts: NDArray[np.int64] | None = None
    scaling_indices: NDArray[np.int32] | None = None
    scaling_values: NDArray[np.float32] | None = None

    @staticmethod
    def of(matrix: Any, phases: Floats | None = None) -> "FeatureRows":
        """From a SciPy CSR matrix with a column for each entry."""
        shares = np.ones(matrix.shape[0]) if phases is None else phases
        return FeatureRows(
            matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32),
            matrix.data.astype(np.float32), shares.astype(np.float32), matrix.shape[1],
            Form(phases is not None),
        )  # fmt: skip

    def __len__(self) -> int:
        return len(self.phases)

    @property
    def is_scaled(self) -> bool:
        return self.scaling_starts is not None

    def with_scaling(self, sides: "FeatureRows") -> "FeatureRows":
        """These rows with terms that scale them. `scaling_rows` gives those back."""
        return replace(
            self, scaling_starts=sides.starts, scaling_indices=sides.indices,
            scaling_values=sides.values,
        )  # fmt: skip

    def scaling_rows(self) -> "FeatureRows":
        """The terms that scale the score: row `2 * n + side` has that side's, in position `n`."""
        arrays: Any = self.scaling_starts, self.scaling_indices, self.scaling_values
        if not self.is_scaled:
            arrays = np.zeros(2 * len(self) + 1, np.int64), self.indices[:0], self.values[:0]
        starts, indices, values = arrays
        phases = np.repeat(self.phases, 2)
        return FeatureRows(starts, indices, values, phases, self.width, self.form)

    def leaders_rows(self, unscaled: Floats) -> "FeatureRows":
        """For each position, the scaling terms of the side that `unscaled` puts ahead."""
        return self.scaling_rows().take(
            np.arange(0, 2 * len(self), 2) + (unscaled < 0).astype(np.intp)
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}

    def compiled(self) -> SparseRows:
        return SparseRows(count=len(self), **self.arrays())

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def take(self, chosen: NDArray[np.intp]) -> "FeatureRows":
        """A copy of the rows with these numbers."""
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        terms = np.repeat(self.starts[chosen] - starts[:-1], lengths) + np.arange(starts[-1])
        indices, values, phases = self.indices[terms], self.values[terms], self.phases[chosen]
        taken = replace(self, starts=starts, indices=indices, values=values, phases=phases)
        if not self.is_scaled:
            return taken
        return taken.with_scaling(
            self.scaling_rows().take(np.add.outer(2 * chosen, [0, 1]).ravel())
        )

    def with_endgame_scales(self, scales: Floats, spared: int = -1) -> "FeatureRows":
        """Rows whose endgame parts are multiplied by `scales`.

        The entry `spared`, whose two weights must be equal, adds to each score as it did.
        """
        shares, factors = scale_endgame(self.phases.astype(np.float64), scales)
        factors = np.where(self.indices == spared, 1, np.repeat(factors, np.diff(self.starts)))
        values = (self.values * factors).astype(np.float32)
        return replace(self, values=values, phases=shares.astype(np.float32))

    def folded(self, pairs: Floats, frozen: NDArray[np.bool_]) -> "FeatureRows":
        """Rows with one term in place of all the `frozen` entries'.

        They give the same scores while those entries keep these weights, or a multiple of them.
        """
        sizes = np.where(frozen & (pairs.prod(axis=1) > 0), np.abs(pairs).min(axis=1), 0)
        if not sizes.any():
            return self
        entry, is_kept = int(sizes.argmax()), ~frozen[self.indices]
        amounts = self.unscaled_scores(pairs * frozen[:, None]) / blend(self.phases, *pairs[entry])
        starts = np.concatenate([[0], np.cumsum(is_kept)])[self.starts]
        return replace(
            self, starts=starts + np.arange(len(starts)),
            indices=np.insert(self.indices[is_kept], starts[:-1], entry),
            values=np.insert(self.values[is_kept], starts[:-1], amounts),
        )  # fmt: skip

    def entries(self) -> Any:
        """A SciPy matrix with a column for each entry. It has none of the terms that scale."""
        from scipy.sparse import csr_array

        return csr_array((self.values, self.indices, self.starts), (len(self), self.width))

    def unscaled_scores(self, pairs: Floats) -> Floats:
        return np.asarray(blend(self.phases, *(self.entries() @ pairs).T))

    def factors(self, pairs: Floats, unscaled: Floats) -> Floats:
        """What each row's unscaled score is multiplied by."""
        return scaling_factors(self.leaders_rows(unscaled).unscaled_scores(pairs))

    def scores(self, pairs: Floats) -> Floats:
        unscaled = self.unscaled_scores(pairs)
        return unscaled * self.factors(pairs, unscaled) if self.is_scaled else unscaled

    def matrix(self) -> Any:
        """A SciPy matrix with a column for each weight in use: times those, it gives the scores."""
        from scipy.sparse import csr_array

        if self.is_scaled:
            raise ValueError("a scaled score is not a matrix times the weights")
        count = len(self.form.columns)
        shares = np.repeat(self.phases.astype(np.float64), np.diff(self.starts))
        values = np.column_stack(blend_gradient(shares, self.values)[:count]).ravel()
        indices = (count * self.indices[:, None] + np.arange(count, dtype=np.int32)).ravel()
        matrix = csr_array((values, indices, count * self.starts), (len(self), count * self.width))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix
