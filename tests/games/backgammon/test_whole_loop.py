"""Dice through self-play, training, matches and learning."""

import pytest

from evallearn import Dataset, Limit, get_game, match
from tests.backgammon_support import START_ID


def test_a_pair_of_games_shares_its_dice():
    result = match("backgammon", "material", "random", limit=Limit(depth=1), pairs=4, jobs=1)
    games = [list(record.moves) for record in result.games]
    for one, other in zip(games[::2], games[1::2], strict=True):
        shared = min(len(one), len(other))
        assert one[:shared:2] == other[:shared:2] and one != other
    assert len({tuple(moves[:20:2]) for moves in games}) == 4


def test_self_play_is_stored_and_trained_on(cli, tmp_path):
    data, model = tmp_path / "games", tmp_path / "model.json"
    played = cli(
        "selfplay", "backgammon", "--games", 300, "--player", "random", "--depth", 1,
        "--out", data, "--json",
    ).json  # fmt: skip
    assert played["games"] == 300
    records = list(Dataset(data))
    for record in records[:5]:
        end = get_game("backgammon").position(record.start).play_all(record.moves)
        assert round(6 * record.result - 3) == end.utility()
    assert {abs(round(6 * record.result - 3)) for record in records} == {1, 2, 3}
    assert cli("train", data, "--label", "outcome", "--out", model, "--json").json["rows"] > 10_000
    result = cli("match", "backgammon", model, "random", "--depth", 1, "--pairs", 50, "--json").json
    assert result["wins"] >= 80 and result["draws"] == 0


@pytest.mark.slow
def test_a_dozen_generations_beat_the_pip_count(cli, tmp_path, quick_verdicts):
    learned = cli("learn", "backgammon", "--generations", 12, "--out", tmp_path / "run", "--json")
    result = match("backgammon", learned.json["model"], "material", limit=Limit(depth=1), pairs=150)
    assert result.wins > 1.5 * result.losses


def test_the_shipped_model_makes_its_five_point(cli):
    found = cli("analyse", "backgammon", "--position", f"{START_ID} 31", "--depth", 2, "--json")
    assert found.json["move"] == "8/5,6/5"
