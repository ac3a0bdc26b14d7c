"""The CPU time of an exported evaluator beside our own, on the positions of some games."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from evallearn import export, load_plugin, open_source
from evallearn.datasets.replay import replay
from evallearn.models.evaluator import score_boards
from evallearn.models.opening import open_model

ROUNDS = 30

# It prints the best round's nanoseconds with a cache and without, and then each score.
MAIN = r"""
#include <stdio.h>
#include <time.h>
#include "evaluator.h"
static EvallearnPosition positions[COUNT];
static EvallearnCache cache;
static int scores[COUNT];
int main(void) {
    char line[300];
    for (int at = 0; at < COUNT; at++)
        if (!fgets(line, sizeof line, stdin) || !evallearn_read_position(line, &positions[at]))
            return 1;
    for (int is_cached = 1; is_cached >= 0; is_cached--) {
        double best = 1e9;
        for (int round = 0; round < ROUNDS; round++) {
            clock_t start = clock();
            for (int at = 0; at < COUNT; at++)
                scores[at] = evallearn_evaluate(&positions[at], is_cached ? &cache : 0);
            double taken = (double)(clock() - start) / CLOCKS_PER_SEC;
            best = taken < best ? taken : best;
        }
        printf("%.0f\n", 1e9 * best / COUNT);
    }
    for (int at = 0; at < COUNT; at++) printf("%d\n", scores[at]);
    return evallearn_self_test();
}
"""


def own_nanoseconds(model, boards):
    evaluator, scores, times = model.bind(), np.zeros(len(boards), np.int64), []
    for _ in range(ROUNDS):
        start = time.process_time()
        score_boards(evaluator, boards, model.game.board_type.itemsize, len(boards), scores)
        times.append(time.process_time() - start)
    return 1e9 * min(times) / len(boards)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", help="a dataset, or a PGN or PDN file")
parser.add_argument("--model", default="default")
parser.add_argument("--plugin")
parser.add_argument("--positions", type=int, default=10_000)
options = parser.parse_args()

if options.plugin:
    load_plugin(options.plugin)
source = open_source(options.games)
game, model = source.game, open_model(options.model, source.game)
boards = np.concatenate([replay(game, batch).boards for batch in source.batches()])
texts = game.write_many(boards[: options.positions])
expected = model.scores(texts)
print(f"{len(texts):,} positions; our own: {own_nanoseconds(model, game.read_many(texts)):.0f} ns")

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    export(model, folder / "evaluator.c", "evaluator")
    (folder / "main.c").write_text(MAIN)
    flags = ["-O2", "-march=native", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    flags += [f"-DCOUNT={len(texts)}", f"-DROUNDS={ROUNDS}", "main.c", "evaluator.c", "-lm"]
    for compiler in (["gcc", "-std=c99"], ["g++"]):
        subprocess.run([*compiler, *flags], cwd=folder, check=True)
        printed = subprocess.check_output([folder / "a.out"], input="\n".join(texts), text=True)
        cached, uncached, *scores = map(int, printed.split())
        wrong = int((expected != scores).sum())
        print(
            f"{compiler[0]}: {cached} ns, or {uncached} ns without a cache; {wrong} scores differ"
        )
