import itertools
from functools import reduce
from operator import xor

import pytest

from evallearn import InputError, Limit, Model, analyse, get_game, solve
from evallearn.games.conformance import check_game
from evallearn.textbook import table_alphabeta

GAME = get_game("nim")


def mover_wins(heaps, take, misere):
    """Bouton's rule, on the heaps' sizes modulo take + 1."""
    sizes = [size % (take + 1) for size in heaps]
    if misere and max(sizes) <= 1:
        return sum(sizes) % 2 == 0
    return reduce(xor, sizes) != 0


def test_conforms():
    assert check_game(GAME) > 100


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("take", [1, 2, 3, 99])
def test_search_and_the_feature_agree_with_the_nim_sum(take, misere):
    model = Model(GAME, Model.zeros(GAME, "nim_sum").features, [[-1, 0], [1, 0]])
    for heaps in itertools.combinations_with_replacement(range(5), 3):
        text = f"{' '.join(map(str, heaps))} take={take}{' misere' * misere}"
        expected = 1 if mover_wins(heaps, take, misere) else -1
        assert table_alphabeta(GAME.position(text)) == model.score(text) == expected, text
        assert model.score(f"{text} second") == -expected


@pytest.mark.parametrize("algorithm", ["alphabeta", "table", "compiled", "parallel-minimax"])
def test_the_only_winning_move_makes_the_nim_sum_zero(algorithm):
    found = solve(GAME, "3 4 5", algorithm=algorithm)
    assert (found.value, found.move) == (1, "a2")


def test_the_shipped_model_finds_it_without_looking_ahead():
    assert analyse(GAME, "3 4 5", limit=Limit(depth=1)).move == "a2"


def test_the_second_player_moves_when_told_to():
    assert solve(GAME, "1 2 second").value == -1


def test_text_and_diagram():
    position = GAME.position("3, 10  Misère take=4").play("b4")
    assert str(position) == "3 6 take=4 misere second"
    assert position.draw() == "a   3 |||\nb   6 ||||||\ntake at most 4; the last object loses"
    assert position.line_text(position.legal_moves()[-1:]) == ["b4"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "number of heaps"),
        ("1 " * 9, "number of heaps"),
        ("400 400", "number of objects"),
        ("3 -1", "not a heap"),
        ("3 take=0", "take must be"),
        ("9" * 5000, "not a heap"),
    ],
)
def test_refuses_bad_positions(text, cause):
    with pytest.raises(InputError, match=cause):
        GAME.position(text)
