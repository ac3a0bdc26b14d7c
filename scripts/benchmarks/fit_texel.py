"""Texel tuning on 64,000 labelled positions; arguments are a command to time beside it."""

import os
import subprocess
import sys
import time
from pathlib import Path

from evallearn import train

ROOT = Path(__file__).parents[2]
REFERENCE = Path(os.environ.get("EVALLEARN_REFERENCE", ROOT.parent / "shared" / "reference"))
BOOK = REFERENCE / "chess" / "labelled" / "lichess-big3-64k.book"


def fit():
    return train(
        BOOK, features="material,piece_square", method="texel", label="outcome", ridge=0,
        holdout=0, quiet_only=False, jobs=1,
    )  # fmt: skip


if not BOOK.is_file():
    print(f"skipped: {BOOK} is absent")
    sys.exit()
fit()  # compiles and imports
began = time.process_time()
result = fit()
whole = time.process_time() - began
print(
    f"{result.rows:,} rows, mean squared error {result.train_mse:.5f}: fitted in "
    f"{result.fit_seconds:.3f} s on one thread; {whole:.2f} CPU s with reading and extraction",
    flush=True,
)
if len(sys.argv) > 1:
    before = os.times().children_user
    subprocess.run(sys.argv[1:], check=True)
    other = os.times().children_user - before
    print(f"the other tuner took {other:.2f} CPU s in all, {other / whole:.1f} times as long")
