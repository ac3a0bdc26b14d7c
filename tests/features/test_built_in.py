"""What holds for every built-in feature, and what some of them mean."""

import functools
from dataclasses import replace

import chess
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evallearn import Model, get_game, list_features, piece_values
from evallearn.features.matrix import extract_rows
from evallearn.native.source import is_built_in
from tests.support import random_game, random_model

games = st.sampled_from(["chess", "checkers"])


@functools.cache
def everything(game):
    return random_model(game, [x for x in list_features(game) if is_built_in(x.function)], seed=0)


@settings(max_examples=20)
@given(games, st.integers())
def test_the_search_scores_what_training_sees(game, seed):
    model = everything(game)
    boards = model.game.read_many([str(position) for position in random_game(game, seed, 400)])
    rows = extract_rows(model.game, model.features, boards)
    np.testing.assert_allclose(model.score_boards(boards), rows.scores(model.weights), atol=1.2)


@settings(max_examples=20)
@given(games, st.integers())
def test_a_position_and_its_mirror_score_the_same(game, seed):
    model, positions = everything(game), random_game(game, seed, 300)[::3]
    mirrors = [position.mirror() for position in positions]
    assert (model.scores(positions) == -model.scores(mirrors)).all()


def terms(game, feature, position):
    model = Model.zeros(game, feature)
    rows = extract_rows(model.game, model.features, model.game.read_many([str(position)]))
    labels = [label for each in model.features for label in each.labels()]
    return {labels[index]: value for index, value in zip(rows.indices, rows.values, strict=True)}


@settings(max_examples=10)
@given(st.integers())
def test_material_and_mobility_agree_with_python_chess(seed):
    position = random_game("chess", seed, 60)[-1]
    board, material, mobility = chess.Board(str(position)), {}, {}
    for square, piece in board.piece_map().items():
        name, sign = chess.piece_name(piece.piece_type), 1 if piece.color else -1
        material[name] = material.get(name, 0) + sign
        if name not in ("pawn", "king"):
            reach = [x for x in board.attacks(square) if board.color_at(x) != piece.color]
            mobility[name] = mobility.get(name, 0) + sign * len(reach)
    assert terms("chess", "material", position) == {k: v for k, v in material.items() if v}
    assert terms("chess", "mobility", position) == {k: v for k, v in mobility.items() if v}


@pytest.mark.parametrize(
    ("feature", "fen", "expected"),
    [
        ("castled", "4k3/8/8/8/8/8/8/5RK1 w - -", {"castled": 1}),
        ("castled", "2k5/8/8/8/8/8/8/4K2R w K -", {"castled": -1}),
        ("in_check", "4k3/8/8/8/8/8/8/K3R3 b - -", {"in_check": -1}),
        ("tempo", "4k3/8/8/8/8/8/8/4K3 b - -", {"tempo": -1}),
        ("bishop_pair", "2b1k1b1/8/8/8/8/8/8/2B1KB2 w - -", {"bishop_pair": 1}),
        ("rook_files", "4k3/1p6/8/8/8/8/7P/RR2K2R w - -", {"open": 1, "half open": 1}),
        ("piece_square", "4k3/8/5n2/8/8/8/8/4K3 w - -", {"knight f3": -1}),
        ("passed_pawns", "4k3/6p1/8/1P5P/8/8/8/4K3 w - -", {"passed rank 5": 1}),
        (
            "pawn_structure",
            "4k3/8/8/8/8/1P6/1P6/4K3 w - -",
            {"doubled": 1, "isolated": 2, "isolated on an open file": 2},
        ),
        ("king_safety", "k7/8/8/8/8/8/r5PP/7K w - -", {"shield pawns": 2, "rook attacks": 1}),
        ("threats", "4k3/8/8/3q4/4P3/8/8/4K3 w - -",
         {"to move pawn on loose queen": 1, "waiting queen on loose pawn": -1}),
        ("drawish", "k7/8/8/P7/8/8/8/2B1K3 w - -", {"rook pawn, king in the corner": 4}),
        ("drawish", "k7/8/8/P7/8/8/8/3BK3 w - -", {}),
        ("drawish", "k1b5/8/8/8/8/8/8/3RK3 w - -", {"no pawns, 2 ahead": 2}),
    ],
)  # fmt: skip
def test_chess_features(feature, fen, expected):
    assert terms("chess", feature, fen) == expected


@pytest.mark.parametrize(
    ("feature", "fen", "expected"),
    [
        ("material", "B:WK5,30:B1,2,3", {"men": 2, "kings": -1}),
        ("mobility", "B:WK18:B4", {"man": 1, "king": -4}),
        ("back_rank", "B:W20:B1,3", {"1+3": 1, "empty": -1}),
        ("centre", "B:WK23:B4,10", {"man": 1, "king": -1}),
        ("piece_square", "B:W32:BK9", {"man 1": -1, "king 9": 1}),
        ("runaway_men", "B:W32:B21", {"2 to go": 1}),
        ("runaway_men", "B:W30:B21", {}),
        ("cramped_kings", "B:W22,30:BK29", {"trapped": 1}),
        (
            "standoff",
            "B:WK18:B1,4",
            {"with the move 1 ahead 3 safe steps against 4 calm enemy king": 1},
        ),
    ],
)
def test_checkers_features(feature, fen, expected):
    assert terms("checkers", feature, fen) == expected


def pattern_entries(position, side):
    """The entries of each large checkers pattern for one side, as docs/features.md has them."""
    digits = [0] * 32
    for field in str(position).split(":")[1:]:
        for piece in filter(None, field[1:].split(",")):
            square = int(piece.lstrip("K")) - 1
            digits[31 - square if side else square] = (
                1 + piece.startswith("K") + 2 * (field[0] != "BW"[side])
            )
    men = [{1: 1, 3: 2}.get(digit, 0) for digit in digits]

    def number(cells, base):
        return sum(cell * base**place for place, cell in enumerate(cells))

    def blocks(cells, corners):
        return enumerate([cells[c + x] for x in (0, 1, 4, 5, 8, 9, 12, 13)] for c in corners)

    turn = 9 * (position.side == side)
    return {
        "home_pattern": [number(men[:12], 3)],
        "turn_patterns": [
            (turn + b) * 3**8 + number(x, 3) for b, x in blocks(men, (0, 1, 2, 4, 5, 6, 8, 9, 10))
        ],
        "king_patterns": [
            b * 5**8 + number(x, 5) for b, x in blocks(digits, (0, 2, 8, 10)) if {2, 4} & {*x}
        ],
    }


@pytest.mark.parametrize("name", ["home_pattern", "turn_patterns", "king_patterns"])
def test_large_checkers_patterns_follow_their_definitions(name, positions):
    game, texts = get_game("checkers"), positions("checkers")[::7]
    rows = extract_rows(game, Model.zeros(game, name).features, game.read_many(texts))
    assert len(rows.indices) > len(texts) // 2
    for text, start, end in zip(texts, rows.starts, rows.starts[1:], strict=False):
        black, white = (set(pattern_entries(game.position(text), x)[name]) for x in range(2))
        expected = dict.fromkeys(black - white, 1) | dict.fromkeys(white - black, -1)
        assert dict(zip(rows.indices[start:end], rows.values[start:end], strict=True)) == expected


@pytest.mark.parametrize(
    ("fen", "expected"),
    [
        ("B:WK5,30:B1,2,3", ["with men 3 2", "with men 2 3"]),
        ("W:WK5:BK1,K2", ["kings only 2 1", "kings only 1 2"]),
        ("B:WK18:B1,2,3,4,5,6", []),
    ],
)
def test_checkers_endings_are_counted_for_each_side(fen, expected):
    model = Model.zeros("checkers", "scale_endings")
    sides = extract_rows(model.game, model.features, model.game.read_many([fen])).scaling_rows()
    assert [model.features[0].label(entry) for entry in sides.indices] == expected


def test_weights_are_tapered_by_phase():
    model = replace(Model.zeros("chess", "tempo"), weights=[[48, 24]])
    assert model.score(get_game("chess").start) == 48
    assert model.score("4k3/8/8/8/8/8/P7/4K3 w - -") == 24
    assert model.score("3qk3/8/8/8/8/8/P7/R3K3 w - -") == 30


def test_piece_values_of_the_textbook_model():
    values = piece_values(Model.material("chess"), random_game("chess", seed=0, plies=4))
    assert values == {"pawn": 100, "knight": 300, "bishop": 300, "rook": 500, "queen": 900}
