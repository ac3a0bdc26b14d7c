"""What `spsa` wins back from bad margins, and how it moves an option of Stockfish's."""

import argparse
import tempfile
import time
from pathlib import Path

from evallearn import Limit, MatchResult, match, spsa

BAD_MARGINS = {"reverse_futility": 0, "futility": 0, "fade_plies": 10}


def elo_text(result: MatchResult) -> str:
    stats = result.stats
    return (
        f"{stats.elo:+.0f} ({stats.elo_low:+.0f} to {stats.elo_high:+.0f}), {stats.pairs:,} pairs"
    )


def margins(folder: Path, options: argparse.Namespace) -> None:
    limit, jobs = Limit(nodes=options.nodes), options.jobs
    spoiled = ",".join(["default", *(f"{name}={value}" for name, value in BAD_MARGINS.items())])

    def against_default(player: str) -> MatchResult:
        pairs = options.pairs
        return match(
            "chess", player, "default", pairs=pairs, limit=limit, quick=True, seed=1, jobs=jobs
        )

    before = against_default(spoiled)
    print(f"{spoiled} against default, at {limit}: {elo_text(before)}", flush=True)
    began = time.process_time()
    result = spsa(
        "chess", folder, player=spoiled, parameters=list(BAD_MARGINS), minutes=options.minutes,
        limit=limit, jobs=jobs,
    )  # fmt: skip
    seconds = time.process_time() - began
    print(f"{options.minutes:g} minutes, {seconds:.0f} CPU seconds, {result.pairs:,} pairs")
    print(f"{result.parameters}; against the untuned: {elo_text(result.verdict)}", flush=True)
    after = against_default(result.player_text)
    print(f"against default: {elo_text(after)}; {1 - after.elo / before.elo:.0%} won back")


def stockfish(folder: Path, options: argparse.Namespace) -> None:
    result = spsa(
        "chess", folder, player="uci:stockfish,Hash=1,Use NNUE=false,Skill Level=1",
        parameters="Skill Level", minutes=1, limit=Limit(nodes=1000), jobs=options.jobs,
    )  # fmt: skip
    print(f"Stockfish, after {result.pairs:,} pairs: from {result.start} to {result.parameters}")
    print(f"against the untuned: {elo_text(result.verdict)}")


def main() -> None:
    parts = {"margins": margins, "stockfish": stockfish}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="by default, both")
    parser.add_argument("--minutes", type=float, default=10, help="for the margins")
    parser.add_argument("--nodes", type=int, default=200)
    parser.add_argument("--pairs", type=int, default=500, help="of each match against default")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for name in [options.part] if options.part else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
