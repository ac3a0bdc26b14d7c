import pytest

from evallearn import InputError, Model

A_PAWN_UP = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"


def test_numbers_lists_names_and_pairs_all_give_weights():
    listed = Model.from_weights("chess", {"material": [90, 300, 320, 500, 950], "tempo": (20, 5)})
    named = Model.from_weights("chess", {"material": {"pawn": (60, 90)}, listed.features[1]: 5})
    assert listed.score(A_PAWN_UP) == named.score(A_PAWN_UP) == 95
    assert named.weights.tolist() == [[60, 90], *[[0, 0]] * 4, [5, 5]]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"material": [1, 2, 3]}, "takes 5 weights"),
        ({"material": [1] * 10}, "takes 5 weights"),
        ({"material": {"pwan": 1}}, "pawn"),
        ({"tempo": "high"}, "numbers"),
        ({"tempo": None}, "must be a number"),
        ({"default": 1}, "by itself"),
        ({"temp": 1}, "tempo"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        Model.from_weights("chess", weights)
