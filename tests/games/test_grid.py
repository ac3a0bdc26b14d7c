import itertools
import random

import numpy as np
import pytest

from evallearn import (
    GridGame,
    InputError,
    Model,
    Recipe,
    Run,
    get_game,
    learn,
    list_features,
    load_plugin,
    pattern,
    perft,
    register_game,
)
from evallearn.features import Feature
from evallearn.features.grid import default_fields
from evallearn.games.grid import EMPTY
from evallearn.learning.recipe import plan
from tests.plugin_support import EXAMPLES, forget_user_code
from tests.support import random_game

OTHELLO = EXAMPLES / "othello.py"


class Race(GridGame):
    """Men step ahead and capture aslant. A new king moves again; kings may go back."""

    name = "race"
    size = (5, 3)
    pieces = ("MK", "mk")
    symmetries = "left_right"
    colour_mirror = "top_bottom"
    start = "mmm/.../.../.../MMM M"

    @staticmethod
    def generate(board, moves):
        for row in range(5):
            for column, piece in enumerate(board.cells[row]):
                if piece * board.mover > 0:
                    for to_row in (row - board.mover, row + board.mover):
                        if to_row == row + board.mover and abs(piece) == 1:
                            continue
                        if board.at(to_row, column) == EMPTY:
                            moves.add(row, column, to_row, column)
                        for aside in (column - 1, column + 1):
                            if board.at(to_row, aside) * board.mover in (-1, -2):
                                moves.add(row, column, to_row, aside)

    @staticmethod
    def play(board, row, column, to_row, to_column):
        piece, board.cells[row, column] = board.cells[row, column], EMPTY
        board.moves_again = abs(piece) == 1 and to_row in (0, 4)
        board.cells[to_row, to_column] = 2 * piece if board.moves_again else piece

    @staticmethod
    def outcome(board):
        for sign in (1, -1):
            if board.count(-sign) + board.count(-2 * sign) == 0:
                return sign
        return None


@pytest.fixture(scope="module", autouse=True)
def games():
    load_plugin(OTHELLO)
    load_plugin(EXAMPLES / "gomoku.py")
    register_game(Race)
    yield
    forget_user_code()


def random_weights(game, features=None):
    zeros = Model.zeros(game, features)
    weights = np.random.default_rng(0).integers(-50, 50, len(zeros.weights))
    return Model(zeros.game, zeros.features, np.column_stack([weights, weights]))


def cells_of(position):
    return np.array([list(row) for row in str(position).split()[0].split("/")])


def text_of(cells, mover):
    return "/".join(map("".join, cells)) + f" {mover}"


@pytest.mark.slow
def test_othello_against_published_counts():
    assert len(OTHELLO.read_text().splitlines()) <= 60
    counts = [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288]  # the last has passes
    assert [perft("othello", depth) for depth in range(1, 10)] == counts
    start = get_game("othello").position()
    assert str(start).endswith(" x") and start.board.phase == 60
    assert sorted(map(start.move_text, start.legal_moves())) == ["c4", "d3", "e6", "f5"]
    shortest = start.play_all(["e6", "f4", "e3", "f6", "g5", "d6", "e7", "f5", "c5"])
    assert shortest.utility() == 1 and shortest.legal_moves() == []


def test_a_player_with_no_move_passes():
    position = get_game("othello").position("/".join(["xo......"] + ["." * 8] * 7) + " o")
    assert [position.move_text(move) for move in position.legal_moves()] == ["pass"]
    assert position.play_all(["pass", "C1"]).utility() == 1


def test_gomoku_ends_exactly_at_five_in_a_line():
    line = list(random_game("gomoku", 1))
    assert line[0].line_text(line[0].legal_moves()) == ["h8"]
    for position in line:
        cells = cells_of(position)
        lines = [*cells, *cells.T]
        lines += [x.diagonal(k) for x in (cells, cells[::-1]) for k in range(-10, 11)]
        text = " ".join(map("".join, lines))
        assert (position.utility() or 0) == ("xxxxx" in text) - ("ooooo" in text)
    assert line[-1].utility() in (1, -1)


def test_pieces_that_move_take_extra_turns_and_repeat():
    position = get_game("race").position("..k/M../.../.../... M").play("a2a1")
    assert str(position) == "K.k/.../.../.../... M"
    there_and_back = ["a1a2", "c1c2", "a2a1", "c2c1"]
    assert position.play_all(there_and_back).utility() is None
    assert position.play_all(2 * there_and_back).utility() == 0
    assert str(position.mirror()) == ".../.../.../.../k.K m"
    assert position.draw().splitlines()[:2] == ["   a b c", " 1 K . k"]


def test_distinct_positions_have_distinct_keys():
    game = get_game("race")
    arrangements = itertools.product(".Mmk", repeat=6)
    texts = [
        f"{a}{b}./.../.{c}{d}/{e}../..{f} {x}" for a, b, c, d, e, f in arrangements for x in "Mm"
    ]
    assert len({game.position(text).key for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("... M", "5 rows of 3"),
        ("x../.../.../.../... M", "a cell is"),
        ("M../.../.../.../...", "mover"),
    ],
)
def test_a_bad_position_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        get_game("race").position(text)


@pytest.mark.parametrize("name", ["othello", "gomoku", "race"])
@pytest.mark.slow
def test_default_features_keep_the_symmetries_and_the_mirror(name):
    model, scores = random_weights(name), set()
    for position in list(random_game(name, 2))[:60:5]:
        cells, mover, score = cells_of(position), str(position)[-1], model.score(position)
        images = [np.fliplr(cells)] if name == "race" else [np.rot90(cells), cells.T, cells[::-1]]
        assert {model.score(text_of(image, mover)) for image in images} == {score}
        assert model.score(position.mirror()) == -score
        scores.add(score)
    assert len(scores) > 1


def test_a_pattern_scores_as_its_entries_are_named():
    bend = pattern("othello", "bend", "b2 c2 c3", anywhere=True)
    model = random_weights("othello", bend)
    named = dict(zip(bend.labels(), model.weights[:, 0], strict=True))
    assert len(named) == 17  # 27 arrangements, less mirror images and the empty one
    for position in random.Random(0).sample(list(random_game("othello", 3)), 6):
        cells, total = cells_of(position if position.side == 0 else position.mirror()), 0
        for turns, row, column in itertools.product(range(4), range(7), range(7)):
            seen = np.rot90(cells, turns)
            word = seen[row, column] + seen[row, column + 1] + seen[row + 1, column + 1]
            total += named.get(word, named.get(word[::-1], 0))
        assert model.score(position) == total * position.board.mover
        plain = bend.pattern.entries_in(position.board)
        assert model.weights[plain, 0].sum() == total


@pytest.mark.slow
def test_a_line_on_a_large_board_has_one_weight_wherever_it_lies():
    model, scores = random_weights("gomoku", "rows"), set()
    for row, column, word in ((0, 5, "xxo"), (7, 6, "oxx"), (14, 7, "xxo")):
        cells = np.full((15, 15), ".")
        cells[row, column : column + 3] = list(word)
        rows = next(x for x in list_features("gomoku") if x.name == "rows")
        found = rows.pattern.entries_in(get_game("gomoku").position(text_of(cells, "x")).board)
        scores.add(sum(model.weights[x, 0] for x in found if rows.label(x).count(".") < 5))
    assert len(scores) == 1 and 0 not in scores


@pytest.mark.slow
def test_learning_begins_at_one_ply_and_plays_from_the_start_too(tmp_path, monkeypatch):
    monkeypatch.setattr("evallearn.tools.learn.write_report", lambda *_, **__: None)
    learn("othello", tmp_path, generations=2, features="cells", jobs=1)
    run = Run(tmp_path)
    assert [each["nodes"] for each in run.history] == [1, 1]
    assert {game.explored[0] for game in run.games(1)} == {False, True}
    given = plan(Recipe(nodes=80, exploration=0), run.model(), 0)
    assert (given.limit.nodes, given.exploration) == (80, 0)


@pytest.mark.slow
def test_othello_learns_and_its_games_are_saved(cli, tmp_path):
    games, model, saved = tmp_path / "games", tmp_path / "model.json", tmp_path / "saved.othello"
    assert cli("selfplay", "othello", "--games", 300, "--nodes", 10, "--out", games).status == 0
    assert cli("train", games, "--out", model).status == 0
    played = ("--depth", 1, "--pairs", 40, "--save-games", saved, "--json")
    assert cli("match", "othello", model, "random", *played).json["conclusion"] == "stronger"
    assert "pass" in saved.read_text()
    assert cli("import", "othello", saved, "--out", tmp_path / "read", "--json").json["games"] == 80


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"size": (5, 27)}, "each from 1 to 26"),
        ({"pieces": "xx"}, "distinct letters"),
        ({"symmetries": "diagonal"}, "square board"),
        ({"symmetries": "leftright"}, "Did you mean 'left_right'"),
        ({"play": staticmethod(lambda board, move: None)}, r"play\(board, row, column\) or"),
        ({"colour_mirror": "identity"}, "do not keep to colour_mirror"),
    ],
)
def test_a_bad_declaration_is_refused(changes, said):
    with pytest.raises(InputError, match=said):
        register_game(type("Bad", (Race,), {"name": "bad", "__module__": __name__, **changes}))


def test_players_with_different_roles_have_weights_of_their_own():
    game = type("Uneven", (Race,), {"name": "uneven", "colour_mirror": None})()
    cells = Feature(**next(default_fields(game)))
    assert cells.shape == (2, 4, 10)
    board = game.board_type(side=1, mover=-1)
    board.cells[0, 2] = -2
    assert [cells.label(x) for x in cells.pattern.entries_in(board)] == ["m to move mover K a1"]


def test_a_pattern_in_chess_reads_each_sides_own_view():
    shield = pattern("chess", "shield", "g2 h2")
    model = random_weights("chess", shield)
    named = dict(zip(shield.labels(), model.weights[:, 0], strict=True))
    assert model.score("6k1/6Np/8/8/8/8/6PB/6K1 w - - 0 1") == named["P B"] - named["n P"]


def test_a_pattern_in_any_game_takes_a_reader():
    def mark(board, side, cell):
        return board.marks[side] >> cell & 1

    top = pattern("tictactoe", "top", [0, 1], read=mark, states=2)
    model = Model(top.game, (top,), [[0, 0], [1, 1], [10, 10], [100, 100]])
    position = get_game("tictactoe").position()
    assert model.score(position.play_all([0, 1])) == 9
    with pytest.raises(InputError, match="needs read"):
        pattern("nim", "heaps", [0, 1])
    with pytest.raises(InputError, match="unknown cell 'i9'"):
        pattern("othello", "far", "a1 i9")
