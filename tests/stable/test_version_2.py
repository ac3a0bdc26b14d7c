"""A model of format version 2, which every later release must read and score the same.

Never rewrite it.
"""

from pathlib import Path

from evallearn import Model

SCORES = {
    "r7/5k2/8/8/5P2/8/8/1R4K1 w - - 0 1": -7,
    "8/3b1k2/5p2/8/5PP1/4B3/8/6K1 w - - 0 1": -10,
    "n7/5k2/8/8/8/8/8/1R4K1 w - - 0 1": 66,
    "8/8/2k5/8/8/1bn5/8/6K1 w - - 0 1": -60,
}


def test_a_model_that_scales_scores_the_same():
    model = Model.load(Path(__file__).parent / "version_2" / "chess.json")
    assert model.scores(list(SCORES)).tolist() == list(SCORES.values())
