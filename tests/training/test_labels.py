import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import GameRecord, InputError, get_game
from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.native.threads import StopFlag
from evallearn.search.rollouts import RolloutPolicy
from evallearn.training.labels import Labelling

scores = st.one_of(st.just(NO_SCORE), st.integers(-3000, 3000))
games = st.builds(
    lambda plies, last, result: GameRecord(
        "", [0] * len(plies), result, [*(x for x, _ in plies), last], [x for _, x in plies]
    ),
    st.lists(st.tuples(scores, st.booleans()), max_size=8),
    scores,
    st.sampled_from([None, 0.0, 0.5, 1.0]),
)


def expectation(score):
    return math.nan if score == NO_SCORE else 1 / (1 + 10 ** (-score / 400))


def outcome(record):
    return math.nan if record.result is None else record.result


def td_return(record, ply, td_lambda):
    if ply > len(record.moves):
        return outcome(record)
    own, later = expectation(record.scores[ply]), td_return(record, ply + 1, td_lambda)
    if math.isnan(later) or (ply < len(record.moves) and record.explored[ply]):
        return own
    return later if math.isnan(own) else own + td_lambda * (later - own)


def labels(labelling, records):
    batch = GameBatch.of(records)
    return labelling.labels(None, batch, None, np.arange(batch.positions), StopFlag())


@given(st.lists(games, max_size=4), st.floats(0, 1))
def test_td_labels_follow_the_recursion(records, td_lambda):
    wanted = [td_return(x, ply, td_lambda) for x in records for ply in range(len(x.scores))]
    np.testing.assert_allclose(labels(Labelling("td", td_lambda), records), wanted, atol=1e-9)


@given(st.lists(games, max_size=4))
def test_a_blend_weighs_outcome_and_score(records):
    wanted = [0.25 * outcome(x) + 0.75 * expectation(score) for x in records for score in x.scores]
    np.testing.assert_allclose(labels(Labelling("outcome:1,score:3"), records), wanted, atol=1e-9)


def test_the_default_label_takes_whatever_a_labelled_position_has():
    records = [GameRecord("", result=1.0), GameRecord("", scores=[400])]
    np.testing.assert_allclose(labels(Labelling(), records), [1, 10 / 11])


def test_rollout_labels_approach_the_exact_mean_of_random_play():
    game = get_game("tictactoe")
    position = game.position()
    for _ in range(3):
        position = position.play(min(position.legal_moves()))

    def exact(here):
        if here.is_over():
            return (here.utility() + 1) / 2
        return np.mean([exact(here.play(move)) for move in here.legal_moves()])

    found = Labelling("rollout", rollouts=20_000, policy=RolloutPolicy(greedy=0)).labels(
        game, None, game.read_many([str(position)]), np.array([0]), StopFlag()
    )
    assert found[0] == pytest.approx(exact(position), abs=0.015)


@pytest.mark.parametrize("label", ["tdd", "td:x", "td:0", "td:nan", ""])
def test_a_bad_label_is_refused(label):
    with pytest.raises(InputError, match=r"label|share"):
        Labelling(label)
