"""Exported weights, compiled and run by evaluators that follow the files' own descriptions."""

import csv
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from evallearn import export
from evallearn.formats.tuned import TunedWeights
from evallearn.formats.weights import WeightTable, write_weights
from tests.support import program, random_game, random_model

# Each comment quotes the header, and the test checks that it does.
CHESS = r"""
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include "weights.h"
int main(void) {
    // Index 1, from 0: pawn, knight, bishop, rook, queen, king.
    const char *kinds = "pnbrqk";
    // phase = min(24, knights + bishops + 2 * rooks + 4 * queens), counting both sides.
    const int phases[] = {0, 1, 1, 2, 4, 0};
    char fen[200];
    while (fgets(fen, sizeof fen, stdin)) {
        long long opening = 0, endgame = 0;
        int phase = 0, rank = 7, file = 0;
        for (char *c = fen; *c != ' '; c++) {
            if (*c == '/') { rank--; file = 0; continue; }
            if (isdigit(*c)) { file += *c - '0'; continue; }
            // Squares are numbered 8 * rank + file: a1 = 0, b1 = 1, h1 = 7, a2 = 8, h8 = 63.
            int square = 8 * rank + file++, kind = strchr(kinds, tolower(*c)) - kinds, sign = 1;
            // For a black piece, flip the rank: use square ^ 56.
            // add weight * count for White, and subtract it for Black.
            if (islower(*c)) { square ^= 56; sign = -1; }
            opening += sign * EVAL_PIECE_SQUARE_OPENING[kind][square];
            endgame += sign * EVAL_PIECE_SQUARE_ENDGAME[kind][square];
            // a table of squares does not include its piece's value.
            if (kind < 5) opening += sign * EVAL_MATERIAL_OPENING[kind];
            if (kind < 5) endgame += sign * EVAL_MATERIAL_ENDGAME[kind];
            phase += phases[kind];
        }
        if (phase > 24) phase = 24;
        // score = (opening * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE / UNIT.
        long long blend = opening * phase + endgame * (EVAL_FULL_PHASE - phase);
        printf("%lld\n", blend / EVAL_FULL_PHASE / EVAL_UNIT);
    }
}
"""
CHECKERS = r"""
mod weights;
use weights::*;
fn main() {
    for fen in std::io::stdin().lines() {
        let (mut opening, mut endgame, mut phase) = (0, 0, 0);
        for list in fen.unwrap().split(':').skip(1) {
            for piece in list[1..].split(',').filter(|piece| !piece.is_empty()) {
                // Index 1, from 0: man, king.
                let kind = piece.starts_with('K') as usize;
                // A square's index is its number less one
                let index = piece[kind..].parse::<usize>().unwrap() - 1;
                // For a white piece, turn the board round: use 31 - index.
                // add weight * count for Black, and subtract it for White.
                let (sign, at) = if list.starts_with('W') { (-1, 31 - index) } else { (1, index) };
                opening += sign * PIECE_SQUARE_OPENING[kind][at];
                endgame += sign * PIECE_SQUARE_ENDGAME[kind][at];
                opening += sign * [MEN_OPENING, KINGS_OPENING][kind];
                endgame += sign * [MEN_ENDGAME, KINGS_ENDGAME][kind];
                // phase = min(24, pieces)
                phase += 1;
            }
        }
        println!("{}", (opening * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE / UNIT);
    }
}
"""
GCC_FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror"]


def positions(game, count):
    lines = (random_game(game, seed, 160)[::2] + random_game(game, seed, 9) for seed in range(99))
    found = []
    while len(found) < count:
        found += map(str, next(lines))
    return found[:count]


def run(tmp_path, compiler, name, source, fens=()):
    (tmp_path / name).write_text(source)
    subprocess.run([*compiler, name, "-o", "main"], cwd=tmp_path, check=True)
    ran = subprocess.run(
        [tmp_path / "main"], input="\n".join(fens), capture_output=True, text=True, check=True
    )
    return [int(line) for line in ran.stdout.split()]


def assert_quoted(source, exported):
    quotes = [line.strip()[3:] for line in source.splitlines() if line.strip().startswith("// ")]
    text = " ".join(exported.read_text().replace("//", " ").split())
    assert quotes
    assert [quote for quote in quotes if quote not in text] == []


@pytest.mark.parametrize("unit", [1, 256])
def test_the_c_header_gives_the_models_scores(tmp_path, unit):
    model, fens = random_model("chess", "material,piece_square", 1, 80), positions("chess", 1000)
    export(model, tmp_path / "weights.h", unit=unit)
    assert_quoted(CHESS, tmp_path / "weights.h")
    scores = run(tmp_path, [program("gcc"), *GCC_FLAGS], "main.c", CHESS, fens)
    as_exported = replace(model, weights=np.rint(model.weights)) if unit == 1 else model
    assert scores == as_exported.scores(fens).tolist()


def test_the_rust_module_gives_the_models_scores(tmp_path):
    model = random_model("checkers", "men,kings,piece_square", 2, 80)
    fens = positions("checkers", 300)
    export(model, tmp_path / "weights.rs", unit=256)
    assert_quoted(CHECKERS, tmp_path / "weights.rs")
    scores = run(tmp_path, [program("rustc"), "-Dwarnings"], "main.rs", CHECKERS, fens)
    assert scores == model.scores(fens).tolist()


def test_the_csv_names_each_weight(tmp_path):
    model = random_model("chess", "material,piece_square,tempo", 3)
    export(model, tmp_path / "weights.csv")
    rows = list(csv.DictReader((tmp_path / "weights.csv").read_text().splitlines()))
    found = [[int(row["opening"]), int(row["endgame"])] for row in rows]
    assert found == np.rint(model.weights).tolist()
    assert [f"{x['feature']}: {x['entry']}" for x in rows[:-1]] == model.weight_names()[:-1]
    assert "a1 = 0" in rows[0]["note"]


def test_awkward_names_stay_text(tmp_path):
    labels = ("=1+1", "*/ x\n#error", "ends in ??/")
    tables = [
        WeightTable("2 ways", np.array([[1.4], [2.6], [-3.0]]), (labels,), "ends in \\"),
        WeightTable("2-ways", np.array([[7.0]])),
        WeightTable("unit", np.array([[9.0]])),
    ]
    write_weights(tables, tmp_path / "weights.h", "c")
    values = "EVAL_W_2_WAYS[1], EVAL_W_2_WAYS_2, EVAL_UNIT_2"
    source = '#include <stdio.h>\n#include "weights.h"\n'
    source += f'int main(void) {{ printf("%d %d %d", {values}); }}\n'
    assert run(tmp_path, [program("gcc"), *GCC_FLAGS], "main.c", source) == [3, 7, 9]
    write_weights(tables, tmp_path / "weights.csv", "csv")
    assert ",'=1+1," in (tmp_path / "weights.csv").read_text()


def test_tuned_weights_are_exported_without_a_game(tmp_path):
    weights = np.array([[80.2, 120.7], [-5.0, 3.0]])
    TunedWeights(["pawns[0]", "pawns[1]"], weights).save(tmp_path / "w.json")
    assert export(tmp_path / "w.json", tmp_path / "w.csv").count == 4
    assert "pawns,0,0,80,121," in (tmp_path / "w.csv").read_text()
