"""A million weights, planted in a sparse matrix of a million rows and fitted again."""

import warnings

import numpy as np
from scipy import sparse, special

from evallearn import DataWarning, tune
from evallearn.features.form import SCALE

ROWS, ENTRIES, TERMS = 1_000_000, 500_000, 24

warnings.simplefilter("ignore", DataWarning)
generator = np.random.default_rng(0)
columns = (ENTRIES * generator.random(ROWS * TERMS) ** 3).astype(np.int32)  # a few are common
signs = generator.choice(np.float32([-1, 1]), len(columns))
matrix = sparse.csr_array((signs, columns, np.arange(ROWS + 1) * TERMS), (ROWS, ENTRIES))
phases, planted = generator.random(ROWS), generator.normal(0, 30, (ENTRIES, 2))
opening, endgame = (matrix @ planted).T
labels = special.expit((phases * opening + (1 - phases) * endgame) / SCALE)
result = tune(matrix, labels, phases=phases, holdout=0.05)
print(
    f"{result.model.weight_count:,} weights, {result.rows:,} rows: fitted in "
    f"{result.fit_seconds:.1f} s; mean squared error {result.train_mse:.5f}, and "
    f"{result.holdout_mse:.5f} held out, from {np.mean((labels - 0.5) ** 2):.5f} at zero weights"
)
