"""Whether `try` is quick and right. Parts: example narrow agreement noise scale evidence."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import evallearn
from evallearn import Limit, Model, SearchPlayer, match
from evallearn.execution import Execution
from evallearn.models.opening import open_model
from evallearn.tools.workbench.net_gain import GainTest, Interval

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/rook_on_seventh.py"
RELEASE_1 = "13fd661"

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

# Run by either release's code. It prints the Elo, its interval and the CPU seconds.
EVIDENCE = """
import json, sys, time, warnings
from evallearn import Limit, match
warnings.simplefilter("ignore")
game, a, b, pairs, mode = sys.argv[1:]
how = {"quick": True} if mode == "quick" else {"limit": Limit(movetime=0.5), "adjudicate": True}
match(game, a, b, pairs=1, jobs=1, **how)
began = time.process_time()
stats = match(game, a, b, pairs=int(pairs), jobs=1, **how).stats
print(json.dumps([stats.elo, stats.elo_low, stats.elo_high, time.process_time() - began]))
"""
# For each game: what the weaker model lacks, and the pairs for release 1 and for quick games.
EVIDENCE_CHANGES = {
    "chess": (("king_attack", "pressure", "passer_path"), 1200, 6000),
    "checkers": (("safe_mobility", "runaway_men", "threats"), 400, 1500),
    "backgammon": (("blots", "shots"), 200, 200),
}


def without(model: Model, *names: str) -> Model:
    return model.with_features([each for each in model.features if each.name not in names])


def hash_feature(folder: Path, name: str, seed: int, steps: int) -> evallearn.Feature:
    (folder / f"{name}.py").write_text(HASH.format(name=name, seed=seed, steps=steps))
    return getattr(evallearn.load_plugin(folder / f"{name}.py"), name)


def interval(stats: evallearn.MatchStats) -> Interval:
    return Interval(stats.elo, stats.elo_low, stats.elo_high)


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
        trial("rook_on_seventh", minutes=2, seed=seed)


def narrow(folder: Path) -> None:
    """Five minutes, with bounds so close that the test cannot stop it early."""
    result = trial("outposts", base=without(open_model("default"), "outposts"), elo=0.01)
    print(*(f"{name}: {text}" for name, text in result.figures()), sep="\n")
    print(f"The interval is ±{(result.elo_high - result.elo_low) / 2:.1f} Elo.")


def changes(folder: Path) -> dict[str, tuple[Model, Model]]:
    """Each is a model and its control: the shipped one without a feature, or with a bad one."""
    shipped = open_model("default")

    def plus(feature: evallearn.Feature, weight: float) -> tuple[Model, Model]:
        model = shipped.with_features([*shipped.features, feature])
        weights = model.weights.copy()
        weights[-1] = weight
        return replace(model, weights=weights), shipped

    names = ("pressure", "king_shelter", "passer_king_distance", "pawn_structure", "officer_files")
    return {name: (shipped, without(shipped, name)) for name in (*names, "bishop_pair")} | {
        "a slow hash, with no weight": plus(hash_feature(folder, "slow_hash", 0, 12), 0),
        "rook_on_seventh, worth -40": plus(evallearn.load_plugin(EXAMPLE).rook_on_seventh, -40),
    }


def agreement(folder: Path) -> None:
    """The quick net gain of each change, beside whole games at 5 ms a move."""
    test = GainTest(pairs=options.quick_pairs, execution=Execution(jobs=options.jobs))
    found = {name: x for name, x in changes(folder).items() if options.change in name}
    for name, (model, control) in found.items():
        (cost,) = test.time_costs([(model, control)], 40)
        gain = test.run((SearchPlayer(model), SearchPlayer(control)), cost, math.inf)
        print(f"{name}: quick {gain.interval}; {cost}", flush=True)
    for name, models in found.items():
        stats = match(
            "chess", *models, limit=Limit(movetime=5), pairs=options.long_pairs, adjudicate=True,
            seed=1, jobs=options.jobs,
        ).stats  # fmt: skip
        print(f"{name}: at 5 ms {interval(stats)}", flush=True)


def noise(folder: Path) -> None:
    """A cheap hash of the position, with another hash and other games for each seed."""
    hashes = (hash_feature(folder, f"noise_{seed}", seed, 0) for seed in range(20))
    results = [trial(x, minutes=options.noise_minutes, seed=seed) for seed, x in enumerate(hashes)]
    print(f"Kept {sum(each.decision == 'keep' for each in results)} of {len(results)}.")


def scale(folder: Path) -> None:
    """The shipped model with its weights times 1.5, in quick games and in whole ones."""
    shipped = open_model("default")
    inflated = replace(shipped, weights=1.5 * shipped.weights)
    for quick in (True, False):
        stats = match(
            "chess", inflated, shipped, limit=Limit(nodes=120), pairs=options.quick_pairs,
            quick=quick, seed=quick, jobs=options.jobs,
        ).stats  # fmt: skip
        print(f"weights times 1.5, {'quick' if quick else 'whole'}: {interval(stats)}", flush=True)


def evidence(folder: Path) -> None:
    """(Elo / its error) squared, for each CPU second: release 1's `try` match, and today's."""
    archive = subprocess.run(
        ["git", "archive", RELEASE_1], cwd=ROOT, check=True, capture_output=True
    ).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    for game in options.games:
        names, *pairs = EVIDENCE_CHANGES[game]
        shipped, rates = open_model("default", game), []
        doubts = []  # each rate's relative error
        assert set(names) <= {each.name for each in shipped.features}
        without(shipped, *names).save(folder / "weaker.json")
        for root, mode, count in zip((folder, ROOT), ("release 1", "quick"), pairs, strict=True):
            words = ["-c", EVIDENCE, game, "default", folder / "weaker.json", str(count), mode]
            printed = subprocess.check_output(
                [sys.executable, *words], cwd=root, env=os.environ | {"PYTHONPATH": str(root)}
            )
            elo, low, high, seconds = json.loads(printed)
            rates.append((elo / ((high - low) / 3.92)) ** 2 / seconds)
            doubts.append(2 * (high - low) / 3.92 / abs(elo))
            found = f"{Interval(elo, low, high)} in {seconds:.0f} CPU s, evidence {rates[-1]:.2f}"
            print(f"{game}, {mode}: {found}", flush=True)
        ratio, factor = rates[1] / rates[0], math.exp(1.96 * math.hypot(*doubts))
        print(f"{game}: {ratio:.1f} ({ratio / factor:.1f} to {ratio * factor:.1f}) times as much")


PARTS = {x.__name__: x for x in (example, narrow, agreement, noise, scale, evidence)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--quick-pairs", type=int, default=2000)
    parser.add_argument("--long-pairs", type=int, default=250)
    parser.add_argument("--change", default="", help="of agreement: only those with this text")
    parser.add_argument("--games", nargs="+", default=list(EVIDENCE_CHANGES), help="of evidence")
    parser.add_argument("--noise-minutes", type=float, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    for unknown in set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown!r}")
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
