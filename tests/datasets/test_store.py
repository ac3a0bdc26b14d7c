import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import GameRecord, InputError, get_game
from evallearn.datasets import GameBatch, unique
from evallearn.datasets.digest import Digest
from evallearn.datasets.replay import replay
from evallearn.datasets.shards import DamagedShardError, read_shard, write_shard
from tests.support import random_game

texts = st.sampled_from(["", "a", "Réti", '"\n\0', "♞ 𝄞"])


@st.composite
def records(draw):
    moves = draw(st.lists(st.integers(0, 2**32 - 1), max_size=5))

    def one_each(items, count):
        return draw(st.lists(items, min_size=count, max_size=count))

    return GameRecord(
        start=draw(texts),
        moves=moves,
        result=draw(st.none() | st.floats(0, 1, width=32)),
        scores=one_each(st.integers(-(2**15), 2**15 - 1), len(moves) + 1),
        explored=one_each(st.booleans(), len(moves)),
        ending=draw(texts),
        tags=draw(st.dictionaries(texts, texts, max_size=2)),
    )


def digest_of(*batches):
    digest = Digest()
    for batch in batches:
        digest.add(batch)
    return str(digest)


@given(games=st.lists(records(), min_size=1, max_size=5))
def test_a_shard_returns_what_was_written(games, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shard")
    write_shard(folder, 7, GameBatch.concatenate(list(GameBatch.of(games).split(3))))
    assert list(read_shard(folder / "games-0000000007.parquet")) == games


@given(st.lists(records(), min_size=1, max_size=5))
def test_the_digest_ignores_order_and_sharding_but_no_game(games):
    whole = digest_of(GameBatch.of(games))
    assert whole == digest_of(*GameBatch.of(games[::-1]).split(2))
    assert whole != digest_of(GameBatch.of(games[1:]))
    longer = GameRecord(games[0].start, [*games[0].moves, 0], games[0].result)
    assert whole != digest_of(GameBatch.of([longer, *games[1:]]))


def test_no_damaged_byte_gives_other_games(tmp_path):
    games = [GameRecord("start", range(n, 3 * n), 1.0, range(2 * n + 1)) for n in range(5)]
    write_shard(tmp_path, 0, GameBatch.of(games))
    (path,) = tmp_path.iterdir()
    sound, stored, noticed = path.read_bytes(), list(read_shard(path)), 0
    for index in range(0, len(sound), 7):
        path.write_bytes(
            sound[:index] + bytes([sound[index] ^ 1 << index % 8]) + sound[index + 1 :]
        )
        try:
            assert list(read_shard(path)) == stored, index
        except DamagedShardError:
            noticed += 1
    assert noticed > 0


@pytest.mark.parametrize("name", ["chess", "checkers"])
def test_replay_meets_every_position_and_refuses_an_illegal_move(name):
    game, lines = get_game(name), [random_game(name, seed, 30) for seed in range(2)]
    batch = GameBatch.of([GameRecord(*line[-1].history()) for line in lines])
    assert replay(game, batch).header("key").tolist() == [x.key for line in lines for x in line]
    batch.moves[32] = 0
    with pytest.raises(InputError, match="illegal move at ply 3"):
        replay(game, batch)


@pytest.mark.parametrize(("distinct", "tolerance"), [(4000, 0), (200_000, 0.06)])
def test_distinct_keys_are_counted_and_then_estimated(monkeypatch, distinct, tolerance):
    monkeypatch.setattr(unique, "_CAPACITY", 4096)
    keys, counter = (
        np.random.default_rng(0).integers(-(2**63), 2**63, distinct),
        unique.UniqueCounter(),
    )
    for part in np.array_split(np.tile(keys, 3), 50):
        counter.add(part)
    assert counter.count() == pytest.approx(distinct, rel=tolerance)
