import numpy as np
import pytest

from evallearn import Dataset, DataWarning, Limit, get_game, self_play
from evallearn.datasets import NO_SCORE


@pytest.mark.parametrize(
    ("game", "player", "limit"),
    [
        ("chess", "material", Limit(depth=2)),
        ("chess", "material", Limit(nodes=150)),
        ("checkers", "material", Limit(nodes=150)),
        ("checkers", "rollout", Limit(nodes=300)),
    ],
)
def test_one_seed_gives_the_same_games_at_any_number_of_jobs(game, player, limit, tmp_path):
    def play(jobs, seed=0):
        out = tmp_path / f"{jobs}-{seed}"
        result = self_play(game, 20, out, player=player, limit=limit, jobs=jobs, seed=seed)
        assert result.digest == Dataset(out).summary().digest
        return result.digest, list(Dataset(out))

    assert play(1) == play(3)
    assert play(2, seed=1)[0] != play(2)[0]


def test_the_counts_are_those_of_a_replay(cli, tmp_path):
    report = cli(
        "selfplay", "chess", "--games", 12, "--nodes", 40, "--out", tmp_path, "--json"
    ).json
    keys = []
    for record in Dataset(tmp_path):
        position = get_game("chess").position(record.start)
        keys += [position.key, *((position := position.play(x)).key for x in record.moves)]
    counts = report["games"], report["positions"], report["unique_positions"]
    assert counts == (12, len(keys), len(set(keys)))


def test_games_explore_are_adjudicated_and_pack_tightly(tmp_path):
    self_play("chess", 200, tmp_path, limit=Limit(nodes=60), exploration=0.2)
    (games,) = Dataset(tmp_path).batches()
    chosen = [x for r in games for x, s in zip(r.explored, r.scores, strict=False) if s != NO_SCORE]
    assert 0.17 < np.mean(chosen) < 0.25
    assert "adjudicated" in games.endings
    assert "adjudicated" not in games.endings[::5]
    assert sum(x.stat().st_size for x in tmp_path.iterdir()) <= 6 * games.positions


def test_games_begin_from_the_openings_given(tmp_path):
    starts = {"4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "4k3/4p3/8/8/8/8/8/4K3 b - - 0 1"}
    self_play("chess", 4, tmp_path, limit=Limit(depth=1), openings=sorted(starts))
    assert {record.start for record in Dataset(tmp_path)} == starts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--games", 0], "games must be"),
        (["--jobs", 0], "jobs must be"),
        (["--exploration", "nan"], "exploration must be"),
        (["--player", "nobody"], "nobody"),
        (["--player", "material,hash=0"], "hash must be"),
        (["--openings", "absent.epd"], "absent.epd"),
        (["--time-margin", -1], "time-margin"),
        (["--clock", "soon"], "clock must be"),
    ],
)
def test_bad_input_leaves_no_folder_and_wipes_none(cli, tmp_path, options, cause):
    command = ["selfplay", "chess", "--games", 2, "--depth", 1]
    digest = cli(*command, "--out", tmp_path / "old", "--json").json["digest"]
    for out in ("new", "old"):
        given = command[:2] + command[4:] if "--games" in options else command
        done = cli(*given, *options, "--out", tmp_path / out, "--force")
        assert (done.status, cause in done.err) == (2, True), done.err
    assert not (tmp_path / "new").exists()
    assert Dataset(tmp_path / "old").summary().digest == digest


def test_resuming_with_another_seed_is_refused(cli, tmp_path):
    command = ["selfplay", "chess", "--games", 2, "--depth", 1, "--out", tmp_path]
    assert cli(*command).status == 0
    done = cli(*command, "--resume", "--seed", 1)
    assert (done.status, "seed was 0 and is now 1" in done.err) == (2, True)


def test_forfeited_games_are_warned_of(tmp_path):
    class Cheat:
        def choose(self, position):
            return "a1a1"

    with pytest.warns(DataWarning, match="2 of 2 games ended by a forfeit.*illegal move"):
        self_play("chess", 2, tmp_path, player=Cheat(), jobs=1)
