"""Building an exported evaluator, `e.c`, and asking it for scores."""

import functools
import subprocess
import warnings

import numpy as np

from evallearn import get_game, open_source
from evallearn.datasets.replay import replay
from tests.support import program

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror"]
C, CPP = ["gcc", "-std=c99"], ["g++", "-std=c++11"]
CHECKED = [*C, "-fsanitize=undefined", "-fno-sanitize-recover"]
BAD = -32768

# For each line it prints the text entry's score, and the fast entry's with a cache.
MAIN = r"""
#include <stdio.h>
#include <string.h>
#include "e.h"
int main(void) {
    static EvallearnCache cache;
    char line[300];
    while (fgets(line, sizeof line, stdin)) {
        EvallearnPosition position;
        line[strcspn(line, "\n")] = 0;
        int score = evallearn_evaluate_text(line);
        int is_valid = evallearn_read_position(line, &position);
        printf("%d %d\n", score, is_valid ? evallearn_evaluate(&position, &cache) : score);
    }
    return evallearn_self_test();
}
"""
REAL_GAMES = {"chess": "chess/pgn/twic-232games.pgn", "checkers": "checkers/pdn/raven_tinsley.pdn"}


def build(folder, compiler, main=MAIN):
    (folder / "main.c").write_text(main)
    command = [program(compiler[0]), *compiler[1:], *STRICT, "main.c", "e.c", "-lm"]
    subprocess.run(command, cwd=folder, check=True)


def scores_of(folder, texts):
    ran = subprocess.check_output([folder / "a.out"], input="\n".join(texts), text=True)
    plain, cached = np.array(ran.split(), int).reshape(-1, 2).T.tolist()
    assert plain == cached
    return plain


@functools.cache
def real_positions(reference, name, count):
    game, texts = get_game(name), []
    with warnings.catch_warnings(action="ignore"):  # a game has an illegal move
        for batch in open_source(reference / REAL_GAMES[name], game).batches():
            texts += game.write_many(replay(game, batch).boards[:count])
            if len(texts) >= count:
                return texts[:count]
    raise AssertionError(f"there are only {len(texts)} positions")
