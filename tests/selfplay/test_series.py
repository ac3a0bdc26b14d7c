import shutil
import warnings

import pytest

from evallearn import Dataset, DataWarning, GameRecord, Limit, self_play
from evallearn.datasets import GameBatch
from evallearn.selfplay import series
from tests.selfplay.shards import shard_games

GAMES = 80


def play(folder, **options):
    return self_play("checkers", GAMES, folder, limit=Limit(nodes=30), **options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(series, "_LARGEST_SHARD", 1000)
        return play(tmp_path_factory.mktemp("original"))


@pytest.fixture
def shards(original, tmp_path):
    shutil.copytree(original.path, tmp_path, dirs_exist_ok=True)
    found = sorted(tmp_path.glob("*.parquet"))
    assert len(found) >= 4
    return found


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 0x10
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [flip_a_byte, lambda x: x.write_bytes(x.read_bytes()[:-20]), lambda x: x.write_bytes(b"")],
    ids=["flipped", "cut short", "empty"],
)
def test_a_damaged_shard_is_named_skipped_and_played_again(original, shards, damage, tmp_path):
    lost = len(shard_games(shards[1]))
    damage(shards[1])
    with pytest.warns(DataWarning, match=shards[1].name) as caught:
        assert Dataset(tmp_path).summary().games == GAMES - lost
    assert len(caught) == 1
    with pytest.warns(DataWarning, match="its games will be made again"):
        assert play(tmp_path, resume=True).digest == original.digest
    assert Dataset(tmp_path).summary().digest == original.digest


@pytest.mark.parametrize("index", [0, 2, -1])
def test_a_missing_shard_is_reported_and_played_again(original, shards, index, tmp_path):
    lost = shard_games(shards[index])
    shards[index].unlink()
    with pytest.warns(DataWarning, match=f"lacks games {lost[0]} to {lost[-1]}$"):
        assert Dataset(tmp_path).summary().games == GAMES - len(lost)
    assert play(tmp_path, resume=True).digest == original.digest
    with warnings.catch_warnings(action="error"):
        assert Dataset(tmp_path).summary().digest == original.digest


def test_resuming_a_finished_run_plays_nothing(original, shards, tmp_path, monkeypatch):
    monkeypatch.delattr("evallearn.selfplay.job.SelfPlayJob.play")
    assert play(tmp_path, resume=True).unique_positions == original.unique_positions


def test_slow_games_are_each_saved_yet_share_a_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(series, "_SAVE_SECONDS", 0)
    writer = series.ShardWriter(tmp_path)
    for number in range(3):
        writer.add(number, GameBatch.of([GameRecord("start", [number])]))
        assert list(map(shard_games, tmp_path.iterdir())) == [range(number + 1)]


def test_ctrl_c_in_the_middle_of_a_write_loses_no_game(tmp_path, monkeypatch):
    import pyarrow.parquet as pq

    def interrupted_once(*_, **__):
        monkeypatch.setattr(pq, "write_table", write)
        raise KeyboardInterrupt

    write = pq.write_table
    monkeypatch.setattr(pq, "write_table", interrupted_once)
    monkeypatch.setattr(series, "_SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        play(tmp_path)
    assert len(shard_games(tmp_path / "games-0000000000.parquet")) > 0
