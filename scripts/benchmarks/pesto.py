"""A chess model against PeSTO's tables in the same search. It needs the reference data."""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

from evallearn import Limit, Model, SearchPlayer, match
from evallearn.cli.output import match_lines


def pesto(path):
    with path.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    weights = {
        f"material: {row['piece']}"
        if row["square"] == "value"
        else f"piece_square: {row['piece']} {row['square']}": (
            float(row["middlegame"]),
            float(row["endgame"]),
        )
        for row in rows
    }
    model = Model.zeros("chess", "material,piece_square")
    return replace(model, weights=[weights[name] for name in model.weight_names()])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reference", type=Path, help="the folder of reference data")
parser.add_argument("--model", default="default")
parser.add_argument("--pairs", type=int, default=200)
parser.add_argument("--movetime", type=float, default=10)
options = parser.parse_args()

opponent = SearchPlayer(pesto(options.reference / "chess/pesto.tsv"), name="PeSTO")
limit = Limit(movetime=options.movetime)
print(
    *match_lines(
        match("chess", options.model, opponent, pairs=options.pairs, limit=limit, progress=True)
    ),
    sep="\n",
)
