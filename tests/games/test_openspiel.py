"""OpenSpiel's games, against OpenSpiel's own results."""

import functools
import random

import pytest

from evallearn import (
    Dataset,
    InputError,
    Limit,
    analyse,
    from_openspiel,
    get_game,
    list_features,
    match,
    self_play,
)
from evallearn.features.matrix import extract_rows
from tests.conftest import missing
from tests.plugin_support import forgetful  # noqa: F401
from tests.support import random_game
from tests.training.planted import planted_model

try:
    import pyspiel
except ModuleNotFoundError:
    missing("OpenSpiel is not installed")


def is_of_our_kind(kind):
    traits = kind.dynamics.name, kind.information.name, kind.utility.name
    has_two = kind.min_num_players <= 2 <= kind.max_num_players
    return traits == ("SEQUENTIAL", "PERFECT_INFORMATION", "ZERO_SUM") and has_two


OURS = [
    x.short_name for x in pyspiel.registered_games() if x.default_loadable and is_of_our_kind(x)
]


@pytest.mark.parametrize("name", OURS)
def test_every_openspiel_game_plays_stores_and_replays_with_its_own_results(name, tmp_path):
    self_play(f"openspiel:{name}", 1, tmp_path, player="random", max_plies=2048)
    [record], theirs = Dataset(tmp_path), pyspiel.load_game(name)
    position = get_game(f"openspiel:{name}").position(record.start).play_all(record.moves)
    history = map(int, str(position).split()[1:])
    state = functools.reduce(lambda x, action: x.child(action), history, theirs.new_initial_state())
    assert from_openspiel(state).key == position.key
    assert state.is_terminal()
    assert record.result == pytest.approx(0.5 + state.returns()[0] / theirs.max_utility() / 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("kuhn_poker", "hidden information"),
        ("matrix_rps", "do not take turns"),
        ("catch", "1 player"),
        ("hex(size=7)", "Unknown parameter"),
        ("clober", "Did you mean 'clobber'"),
    ],
)
def test_other_openspiel_games_are_refused_with_the_reason(name, cause):
    with pytest.raises(InputError, match=cause):
        get_game(f"openspiel:{name}")


def test_a_player_takes_openspiels_states_and_gives_its_actions():
    state, generator = pyspiel.load_game("hex(board_size=3)").new_initial_state(), random.Random(0)
    while not state.is_terminal():
        position = from_openspiel(state)
        best = analyse(position.game, position, player="zero", limit=Limit(depth=9)).move
        is_ours = state.current_player() == 0
        state.apply_action(
            position.action(best) if is_ours else generator.choice(state.legal_actions())
        )
    assert state.returns()[0] == 1 and position.game.name == "openspiel:hex(board_size=3)"


@pytest.mark.parametrize("name", ["connect_four", "mancala", "pig(winscore=10)"])
def test_free_features_score_in_the_search_as_they_do_in_rows(name):
    game = get_game(f"openspiel:{name}")
    model = planted_model(game, list_features(game), 0, 5)
    texts = [str(x) for x in random_game(game, 0, 12) if not x.is_over()]
    rows = extract_rows(game, model.features, game.read_many(texts))
    assert model.scores(texts) == pytest.approx(rows.scores(model.weights), abs=2)
    assert match(game, model, "mcts", pairs=1, limit=Limit(nodes=30)).stats.pairs == 1


def test_the_items_of_connect_four_are_its_discs():
    position = get_game("openspiel:connect_four").position("start 3 3")
    model = planted_model(position.game, "items", 0, 50)
    [items] = model.features
    rows = extract_rows(position.game, [items], position.game.read_many([str(position)]))
    assert [items.label(x) for x in rows.indices] == [
        "First to move (0,3)=plane 0",
        "First to move (1,3)=plane 1",
    ]
