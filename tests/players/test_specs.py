import pickle

import pytest

from evallearn import Choice, InputError, Limit, Model, analyse, get_game, match
from evallearn.players import as_player

CHESS = get_game("chess")


def test_keys_set_the_limit_the_name_and_the_options():
    player = as_player(CHESS, "material, depth=4,clock=1+0.1,exact=yes,hash=2,name=Ann")
    assert player.limit == Limit(depth=4, clock=1, increment=0.1)
    assert (player.name, player.exact, player.hash) == ("Ann", True, 2)
    tree = as_player(CHESS, "mcts,exploration=1.5,model=material,cutoff=0")
    assert (tree.exploration, tree.policy.cutoff) == (1.5, 0)
    engine = as_player(CHESS, "uci:a b:c,nodes=5,timeout=3,Skill Level=2")
    assert (engine.command, engine.timeout, engine.options) == ("a b:c", 3, {"Skill Level": "2"})


def test_a_model_file_may_have_a_comma_in_its_name(tmp_path):
    Model.material(CHESS).save(tmp_path / "a,b.json")
    assert (
        as_player(CHESS, tmp_path / "a,b.json").model.fingerprint
        == Model.material(CHESS).fingerprint
    )


def test_an_assisted_player_can_be_sent_to_another_process():
    player = as_player(CHESS, "uci:engine,depth=2,tables=folder,book=book.bin")
    assert pickle.loads(pickle.dumps(player)) == player


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("materal", "Did you mean 'material'"),
        ("random:x", "unknown player"),
        ("material,dept=3", "Did you mean 'depth'"),
        ("material,depth", "key=value"),
        ("material,depth=0", "depth must be"),
        ("material,exact=perhaps", "not a valid value"),
        ("random,book_plies=3", "needs a book"),
        ("x" * 5000, "no such model"),
        (42, "no choose method"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(player, message):
    with pytest.raises(InputError, match=message):
        as_player(CHESS, player)


class Lowest:
    def __init__(self, spell):
        self.spell, self.games = spell, 0

    def new_game(self):
        self.games += 1

    def choose(self, position):
        return self.spell(position, min(position.legal_moves()))


def test_an_object_may_answer_with_a_code_text_or_a_choice():
    players = [
        Lowest(lambda _, x: x),
        Lowest(lambda p, x: p.move_text(x)),
        Lowest(lambda _, x: Choice(x)),
    ]
    results = [match("checkers", player, "random", pairs=2, jobs=2) for player in players]
    assert len({result.games.moves.tobytes() for result in results}) == 1
    assert (results[0].players[0], results[0].forfeits, players[0].games) == ("Lowest", [], 4)


@pytest.mark.parametrize("answer", ["e2e5", None, -1, Choice(1 << 40)])
def test_an_objects_illegal_move_forfeits(answer):
    result = match("checkers", Lowest(lambda *_: answer), "random", pairs=1)
    assert result.losses == 2
    assert all("illegal move" in cause for cause in result.forfeits)


def test_an_object_is_told_its_limit_and_its_exception_is_not_hidden():
    class Broken:
        def choose(self, position, limit):
            raise KeyError(limit.depth)

    with pytest.raises(KeyError, match="3"):
        match("checkers", Broken(), "random", limit=Limit(depth=3))
    with pytest.raises(InputError, match="not a class"):
        as_player(CHESS, Broken)


def test_analysis_rolls_the_dice_by_its_seed_and_refuses_a_finished_game():
    rolled = [analyse("backgammon", player="random", seed=n).position for n in (0, 0, 1, 2, 3)]
    assert rolled[0] == rolled[1]
    assert len(set(rolled)) > 1
    with pytest.raises(InputError, match="over"):
        analyse(CHESS, "k7/1Q6/1K6/8/8/8/8/8 b - - 0 1", player="material")
