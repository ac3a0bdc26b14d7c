"""Whether `try` is quick and right. Parts: example agreement noise."""

import argparse
import tempfile
import time
from pathlib import Path

import evallearn
from evallearn import Limit, Model, match
from evallearn.models.opening import open_model

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/rook_on_seventh.py"
REMOVED = ("pressure", "passer_king_distance", "king_shelter", "bishop_pair")

HASH = """
from evallearn import feature
from evallearn.native.bits import reverse_bytes
from evallearn.native.random import combine

@feature("chess")
def {name}(board, side):
    pieces = board.all_pieces(side)
    mixed = combine({seed}, reverse_bytes(pieces) if side else pieces)
    for step in range({steps}):
        mixed = combine(mixed, step)
    return mixed & 1
"""


def without(model: Model, name: str) -> Model:
    return model.with_features([each for each in model.features if each.name != name])


def hash_feature(folder: Path, name: str, seed: int, steps: int) -> evallearn.Feature:
    (folder / f"{name}.py").write_text(HASH.format(name=name, seed=seed, steps=steps))
    return getattr(evallearn.load_plugin(folder / f"{name}.py"), name)


def trial(feature: object, **settings: object) -> evallearn.TryResult:
    began = time.monotonic()
    result = evallearn.try_features("chess", feature, jobs=options.jobs, **settings)
    effort = f"{time.monotonic() - began:.0f} s, {result.verdict.stats.pairs:,} pairs"
    print(f"{effort}, slowdown {result.slowdown:+.1%}. {result.sentence}", flush=True)
    return result


def example(folder: Path) -> None:
    """The README's example, on five seeds."""
    evallearn.load_plugin(EXAMPLE)
    for seed in range(5):
        trial("rook_on_seventh", seed=seed)


def agreement(folder: Path) -> None:
    """The default `try` of each change, beside whole games at 5 ms a move."""
    shipped = open_model("default")
    added = [
        hash_feature(folder, "slow_hash", 0, 12),
        evallearn.load_plugin(EXAMPLE).rook_on_seventh,
    ]
    changes = [(name, without(shipped, name)) for name in REMOVED] + [(x, shipped) for x in added]
    for feature, base in changes:
        model = trial(feature, base=base).model
        stats = match(
            "chess", model, base, limit=Limit(movetime=5), pairs=options.pairs, adjudicate=True,
            seed=1, jobs=options.jobs,
        ).stats  # fmt: skip
        print(f"At 5 ms: {stats.elo:+.0f} ({stats.elo_low:+.0f} to {stats.elo_high:+.0f})")


def noise(folder: Path) -> None:
    """A cheap hash of the position, with another hash and other games for each seed."""
    hashes = (hash_feature(folder, f"noise_{seed}", seed, 0) for seed in range(20))
    results = [trial(x, minutes=options.noise_minutes, seed=seed) for seed, x in enumerate(hashes)]
    print(f"Kept {sum(each.decision == 'keep' for each in results)} of {len(results)}.")


PARTS = {x.__name__: x for x in (example, agreement, noise)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--pairs", type=int, default=600, help="of each match at 5 ms")
    parser.add_argument("--noise-minutes", type=float, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    for unknown in set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown!r}")
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
