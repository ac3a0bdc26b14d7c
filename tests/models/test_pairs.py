"""Pair tables: the sum that the search updates, against a fresh one and a plain count."""

import itertools
from dataclasses import replace

import chess
import numpy as np
import pytest

from evallearn import InputError, Model, explain, get_game, pair_feature
from evallearn.games.board import MoveList, Rules
from evallearn.games.game import Board
from evallearn.models.evaluator import Evaluator
from evallearn.native import kernel
from evallearn.native.primitives import local
from tests.support import random_game, random_model

PAIRS = "pairs,pair_offsets"


@kernel
def mismatches(
    rules: Rules, updated: Evaluator, fresh: Evaluator, board: Board, ply: int, depth: int
) -> int:
    """Some nodes are not scored, as in a search, so that the sum must catch up."""
    moves, wrong = local(MoveList), 0
    if board.key % 3:
        updated.prepare(board)
        wrong = int(updated.prepared_score(board, ply) != fresh.score(board))
    for index in range(rules.generate(board, moves) if ply < depth else 0):
        child = rules.play(board, moves.moves[index])
        wrong += mismatches(rules, updated, fresh, child, ply + 1, depth)
    return wrong


@pytest.mark.parametrize(
    ("game", "features", "depth"),
    [
        ("chess", PAIRS, 2),
        ("chess", f"{PAIRS},pairwise", 2),
        ("checkers", PAIRS, 4),
        ("backgammon", PAIRS, 2),
    ],
)
def test_the_updated_sum_equals_a_fresh_one_at_every_node(game, features, depth):
    model = random_model(game, features, 1, spread=3)
    updated, fresh = model.bind(), model.bind(fused=False)
    line = [x for seed in range(3) for x in random_game(game, seed, 150)[::7]]
    assert len(set(model.scores(line).tolist())) > len(line) / 3
    for position in line:
        _, board = position.stack(depth + 1)
        assert mismatches(model.game.rules, updated, fresh, board, 0, depth) == 0


def test_chess_pairs_are_shared_by_left_and_right_and_negated_across_colours(positions):
    model = random_model("chess", PAIRS, 2, spread=3)
    boards = [chess.Board(text) for text in positions("chess")[::20]]
    scores = model.scores([x.fen() for x in boards])
    assert (model.scores([x.mirror().fen() for x in boards]) == -scores).all()
    flipped = [x.transform(chess.flip_horizontal).fen() for x in boards]
    assert (model.scores(flipped) == scores).all()


def test_a_users_pair_feature_counts_what_python_chess_does(positions):
    @pair_feature("chess")
    def rook_beside_rook(kind, place, other_kind, other_place, terms):
        if kind == 3 and other_kind == 3 and place // 8 == other_place // 8:
            terms.add(0)

    def plainly(board, colour):
        rooks = itertools.combinations(board.pieces(chess.ROOK, colour), 2)
        return sum(chess.square_rank(a) == chess.square_rank(b) for a, b in rooks)

    model, texts = Model.from_weights("chess", {rook_beside_rook: [10]}), positions("chess")[::9]
    boards = map(chess.Board, texts)
    expected = [10 * (plainly(x, chess.WHITE) - plainly(x, chess.BLACK)) for x in boards]
    assert model.scores(texts).tolist() == expected and len(set(expected)) == 3
    updated, fresh = model.bind(), model.bind(fused=False)
    _, board = model.game.position("r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1").stack(3)
    assert mismatches(model.game.rules, updated, fresh, board, 0, 2) == 0


def test_explain_names_the_pairs_that_matter():
    model = Model.zeros("chess", "pairs")
    text = "4k3/8/8/8/8/5N2/8/4K3 w - - 0 1"
    names = [x.name for x in explain(model, text).terms[0].entries]
    name = next(x for x in names if "knight" in x)
    weights = np.zeros(model.weights.shape)
    weights[model.features[0].labels().index(name)] = 40
    rows = explain(replace(model, weights=weights), text).table(entries=True)
    assert [row[0].strip() for row in rows] == ["term", "pairs", name, "total"]


def test_a_game_without_items_has_no_pairs():
    with pytest.raises(InputError, match="does not list its `items`"):
        pair_feature(get_game("nim"))
