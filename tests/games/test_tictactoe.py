import pytest

from evallearn import InputError, Limit, Model, get_game, match, perft
from evallearn.games.conformance import check_game

GAME = get_game("tictactoe")


def test_conforms():
    assert check_game(GAME) > 100


def test_lines_of_each_length_match_the_published_counts():
    counts = [perft(GAME, depth) for depth in range(11)]
    assert counts == [1, 9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872, 0]


def test_has_5478_positions_and_the_published_endings():
    level, seen = [GAME.position()], {}
    while level:
        seen |= {each.key: each for each in level}
        children = (each.play(move) for each in level for move in each.legal_moves())
        level = list({child.key: child for child in children}.values())
    outcomes = [each.utility() for each in seen.values()]
    assert len(seen) == 5478
    assert [outcomes.count(each) for each in (1, -1, 0)] == [626, 316, 16]


@pytest.mark.parametrize("text", ["x.o/.x./... o", "X.O .X. ...", "x-o|-x-|---", "x_o_x____\n"])
def test_reads_the_usual_spellings(text):
    assert str(GAME.position(text)) == "x.o/.x./... o"


def test_cells_are_named_as_on_a_chessboard():
    assert GAME.position().play_all(["a1", "c2"]).draw() == "3 . . .\n2 . . O\n1 X . .\n  a b c"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x.o", "nine cells"),
        ("q........", "nine cells"),
        ("xx.......", "taken turns"),
        ("x........ x", "taken turns"),
        ("xxx/ooo/...", "already won"),
    ],
)
def test_refuses_impossible_positions(text, cause):
    with pytest.raises(InputError, match=cause):
        GAME.position(text)


def test_the_shipped_model_never_loses_from_the_start():
    with pytest.warns(UserWarning, match="repeat"):
        result = match(
            GAME, "default", "random", pairs=50, limit=Limit(depth=6), openings=[GAME.start], jobs=1
        )
    assert result.losses == 0 < result.wins


def test_textbook_weights_count_open_lines():
    model = Model.material(GAME)
    assert model.score(".../.x./...") == 40
    assert model.score("o../.x./...") == 30 - 20
    assert model.score("o../.x./.x.") == (30 + 3 * 10) - 2 * 10


@pytest.mark.parametrize(
    ("text", "entry"), [("xx./o../... o", 0), ("xx./o../..o x", 1), ("x.x/o../o.x o", 2)]
)
def test_threats_tells_forks_and_the_turn_apart(text, entry):
    features = Model.zeros(GAME, "threats").features
    model = Model(GAME, features, [[weight, 0] for weight in (1, 2, 3, 4)])
    assert model.score(text) == entry + 1
