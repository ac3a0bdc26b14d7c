import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import InputError, get_game
from evallearn.games import CHANCE
from evallearn.games.backgammon import BAR, BLACK, CHECKERS, WHITE
from evallearn.games.backgammon.game import side_counts
from evallearn.games.conformance import check_game
from tests.backgammon_support import START_ID, set_up
from tests.support import random_game

GAME = get_game("backgammon")


def texts(position):
    return sorted(position.move_text(move) for move in position.legal_moves())


def test_it_keeps_the_contract():
    assert check_game(GAME, games=2) > 200


def test_the_opening_roll_is_never_a_double_and_the_higher_die_begins():
    start = GAME.position()
    assert [chance for _, chance in start.chances()] == [1 / 30] * 30
    assert str(start.play("31")) == f"{START_ID} w 31"
    assert str(start.play("13")) == f"{START_ID} b 31"


def test_later_rolls_have_their_probabilities():
    position = GAME.position(START_ID)
    chances = {position.move_text(roll): 36 * chance for roll, chance in position.chances()}
    assert chances == {f"{a}{b}": 1 + (a != b) for a in range(1, 7) for b in range(1, a + 1)}


def test_stored_codes_are_as_documented():
    position = GAME.position(START_ID)
    assert position.parse_move("31") == 8 * 3 + 1
    assert position.play("31").parse_move("8/5,6/5") == (8 * 8 + 3) + 256 * (8 * 6 + 1)
    assert position.play("65").parse_move("24/13") == (8 * 24 + 6) + 256 * (8 * 18 + 5)


def test_the_larger_die_is_played_when_only_one_can_be():
    assert texts(set_up({24: 1}, {12: 2}, "65")) == ["24/18"]


def test_a_closed_board_leaves_only_a_pass():
    position = set_up({BAR: 1, 6: 4}, dict.fromkeys(range(1, 7), 2), "43")
    assert texts(position) == ["pass"]
    after = position.play("pass")
    assert (after.side, after.board.turn) == (CHANCE, BLACK)


def test_two_routes_are_two_moves_only_if_one_hits():
    assert texts(set_up({13: 1}, {1: 2}, "42")) == ["13/7"]
    position = set_up({13: 1}, {1: 2, 16: 1}, "42")
    assert texts(position) == ["13/7", "13/9*/7"]
    assert position.play("13/9*/7").board.on_bar(BLACK) == 1
    assert position.play("13/7").board.on_bar(BLACK) == 0


@pytest.mark.parametrize(
    ("loser", "points"),
    [({6: 14}, 1), ({20: 14}, 1), ({6: 14, 18: 1}, 2), ({6: 14, 19: 1}, 3), ({6: 14, BAR: 1}, 3)],
)
def test_gammons_and_backgammons_count(loser, points):
    won = set_up({1: 1}, loser, "21").play("1/off")
    assert (won.utility(), won.mirror().utility(), won.legal_moves()) == (points, -points, [])


def test_what_play_keeps_up_to_date_matches_the_checkers():
    for position in random_game(GAME, 3, 600):
        for side in (WHITE, BLACK):
            board, counts = position.board, side_counts(position.board, side)
            assert sum(counts) == CHECKERS
            assert board.pips(side) == sum(point * n for point, n in enumerate(counts))
            assert board.made(side) == sum(1 << p for p in range(1, BAR) if counts[p] > 1)
            assert board.blots(side) == sum(1 << p for p in range(1, BAR) if counts[p] == 1)


@pytest.mark.parametrize("rest", [" w 31", " 13", ":31", " W 3-1", "  w 1 3\n", ":cIkFAAAAAAAA"])
def test_a_position_may_be_spelled_in_several_ways(rest):
    assert str(GAME.position(START_ID + rest)) == f"{START_ID} w 31"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "14 characters"),
        ("4HPwATDgc/ABM!", "14 characters"),
        ("//////////////", "more than 15"),
        ("AAAAAAAAAAAAAA", "neither side"),
        (f"{START_ID} w 71", "any dice"),
        (f"{START_ID} - 31", "any dice"),
        (f"{START_ID}:////////////", "dice of 7"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        GAME.position(text)


def test_an_impossible_board_is_refused():
    with pytest.raises(InputError, match="both sides have checkers on point 5"):
        set_up({5: 1}, {20: 1})
    with pytest.raises(InputError, match="game is over"):
        set_up({5: 1}, {}, "21")


@given(st.text("AABEgw4/", min_size=14, max_size=14), st.sampled_from(["", " 11", " b 64", " -"]))
def test_any_id_that_is_accepted_can_be_played(identifier, rest):
    try:
        position = GAME.position(identifier + rest)
    except InputError:
        return
    for move in position.legal_moves()[:20]:
        after = position.play(move)
        assert GAME.position(str(after)).key == after.key


@pytest.mark.parametrize(
    ("dice", "typed", "written"),
    [
        ("31", "6/5 8/5", "8/5,6/5"),
        ("31", "8-5, 6-5", "8/5,6/5"),
        ("65", "24/18 18/13", "24/13"),
        ("66", "13/7 (2) 24/18 24/18", "24/18(2),13/7(2)"),
    ],
)
def test_moves_are_read_as_people_type_them(dice, typed, written):
    position = GAME.position(f"{START_ID} {dice}")
    assert position.move_text(position.parse_move(typed)) == written


@pytest.mark.parametrize("typed", ["", "8/5", "8/5 6/4", "pass", "8/5(9)", "99/5 6/5", "8 5 6 5"])
def test_other_text_is_no_move(typed):
    with pytest.raises(InputError, match="not a legal move"):
        GAME.position(f"{START_ID} 31").parse_move(typed)


def test_a_route_that_could_hit_either_of_two_blots_must_be_spelled_out():
    position = set_up({13: 1}, {16: 1, 14: 1}, "42")
    assert position.move_text(position.parse_move("13/11 11/7")) == "13/11*/7"
    with pytest.raises(InputError, match="could be"):
        position.parse_move("13/7")


def test_the_diagram_shows_every_checker():
    lines = set_up({BAR: 1, 6: 7, 13: 2}, {1: 3}, "21").draw().splitlines()
    assert lines[2].startswith("| O  .  .  .  .  . | O | .  .  .  .  .  X |")
    assert lines[2].endswith("X Black: 3 pips, 12 off")
    assert lines[8] == "|                  |   | 7                |"
    assert lines[12].endswith("O White: 93 pips, 5 off, to play 2-1")
