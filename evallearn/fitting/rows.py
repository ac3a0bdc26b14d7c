"""Rows of feature values: the terms of a score, before any weights."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.fitting.form import Floats, Form, blend, blend_gradient, scale_endgame
from evallearn.native import Float32, Int32, Pointer, Struct


class SparseRows(Struct):
    """`FeatureRows`, for compiled code."""

    count: int
    starts: Pointer[int]
    indices: Pointer[Int32]
    values: Pointer[Float32]
    phases: Pointer[Float32]


@dataclass(frozen=True)
class FeatureRows:
    """One row for each position, in CSR form: the first player's values minus the second's."""

    starts: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]
    phases: NDArray[np.float32]  # each row's share of the opening
    width: int
    form: Form = field(default_factory=Form)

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
        return replace(self, starts=starts, indices=indices, values=values, phases=phases)

    def with_endgame_scales(self, scales: Floats, spared: int = -1) -> "FeatureRows":
        """Rows whose endgame parts are multiplied by `scales`.

        The entry `spared`, whose two weights must be equal, adds to each score as it did.
        """
        shares, factors = scale_endgame(self.phases.astype(np.float64), scales)
        factors = np.where(self.indices == spared, 1, np.repeat(factors, np.diff(self.starts)))
        values = (self.values * factors).astype(np.float32)
        return replace(self, values=values, phases=shares.astype(np.float32))

    def entries(self) -> Any:
        """A SciPy matrix with a column for each entry."""
        from scipy.sparse import csr_array

        return csr_array((self.values, self.indices, self.starts), (len(self), self.width))

    def scores(self, pairs: Floats) -> Floats:
        return np.asarray(blend(self.phases, *(self.entries() @ pairs).T))

    def matrix(self) -> Any:
        """A SciPy matrix with a column for each weight in use: times those, it gives the scores."""
        from scipy.sparse import csr_array

        count = len(self.form.columns)
        shares = np.repeat(self.phases.astype(np.float64), np.diff(self.starts))
        values = np.column_stack(blend_gradient(shares, self.values)[:count]).ravel()
        indices = (count * self.indices[:, None] + np.arange(count, dtype=np.int32)).ravel()
        matrix = csr_array((values, indices, count * self.starts), (len(self), count * self.width))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix
