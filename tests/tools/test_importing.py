"""The `import` command: counts, refusals, resuming, and damaged input."""

import random
import warnings

import pytest

from evallearn import (
    Dataset,
    DataWarning,
    GameRecord,
    InputError,
    import_files,
    label,
    match,
    train,
    write_games,
)
from evallearn.datasets import shards
from evallearn.datasets.replay import replay
from evallearn.formats import reading, text
from evallearn.formats.sources import FileSource
from evallearn.outputs import folder as output_folders
from evallearn.selfplay import series
from tests.support import random_game

FEN = "4k3/8/8/8/8/8/3Q4/4K3 w - - 0 {}"
GAMES = '[Event "a"]\n1. e4 e5 1-0\n\n[Event "b"]\n1. e4 e4 0-1\n\n[Event "c"]\n1. d4 1/2-1/2\n'


@pytest.fixture
def pgn(tmp_path):
    (tmp_path / "games.pgn").write_text(GAMES)
    return tmp_path / "games.pgn"


def test_the_command_counts_and_reports(cli, pgn, tmp_path):
    finished = cli("import", "chess", pgn, "--out", tmp_path / "out", "--json")
    assert """games.pgn, line 5: "b": 'e4' at ply 2 is illegal""" in finished.err
    found = finished.json
    counts = {
        key: found[key] for key in ("records", "plies", "positions", "skipped", "mean_result")
    }
    assert counts == {"records": 3, "plies": 5, "positions": 5, "skipped": 1, "mean_result": 0.75}
    assert found["formats"][str(pgn)].startswith("PGN; 1-0 is a win for White")
    assert [problem["line"] for problem in found["problems"]] == [5]
    assert Dataset(tmp_path / "out").summary().games == 2


@pytest.mark.filterwarnings("ignore:skipped")
def test_a_refused_import_leaves_the_old_dataset(cli, pgn, tmp_path):
    before = import_files("chess", pgn, tmp_path / "out").dataset.summary()
    (tmp_path / "bad.pgn").write_text("1. e5 *")
    for arguments, cause in (
        ([pgn], "--force"),
        ([pgn, "--force", "--strict"], "games.pgn, line 5"),
        ([pgn, tmp_path / "absent", "--force"], "does not exist"),
        ([tmp_path / "bad.pgn", "--force"], "no record can be used"),
        ([pgn, "--resume", "--view", "black"], 'view was null and is now "black"'),
        ([tmp_path / "bad.pgn", "--resume"], "files was"),
        ([pgn, "--force", "--view", "red"], "unknown view"),
    ):
        refused = cli("import", "chess", *arguments, "--out", tmp_path / "out")
        assert (refused.status, cause in refused.err) == (2, True), refused.err
    assert Dataset(tmp_path / "out").summary() == before


@pytest.mark.filterwarnings("ignore::evallearn.errors.DataWarning")
def test_labelled_positions_that_are_not_quiet_are_imported_and_trained_on_only_if_asked(tmp_path):
    in_check, hanging = "4k3/8/8/8/8/8/4Q3/4K3 b - -", "4k3/8/8/8/8/8/r2Q4/4K3 w - -"
    (tmp_path / "noisy").write_text(f"{in_check} [1.0]\n{hanging} [0.5]\n")
    imported = import_files("chess", tmp_path / "noisy", tmp_path / "out").dataset
    for source in (imported, tmp_path / "noisy"):
        assert train(source, features="material", holdout=0, quiet_only=False).rows == 2
        with pytest.raises(InputError, match="2 not quiet"):
            train(source, features="material", holdout=0)


def outcome(result):
    return result.to_json() | {"path": "", "seconds": 0, "games": list(result.dataset)}


@pytest.fixture
def in_pieces(monkeypatch, pgn, tmp_path):
    """Two files that import as many small shards."""
    monkeypatch.setattr(text, "_BLOCK", 200)
    monkeypatch.setattr(reading, "_GAMES_AT_ONCE", 1)
    monkeypatch.setattr(series, "_SHARD_GAMES", 2)
    lines = [FEN.format(number) + (" [1.0]" if number % 7 else " [9]") for number in range(1, 30)]
    (tmp_path / "labelled").write_text("\n".join(lines))
    return [pgn, tmp_path / "labelled", pgn]


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize(
    ("module", "step"), [(shards, "write_shard"), (output_folders, "write_manifest")]
)
@pytest.mark.parametrize("writes", [0, 1, 3, 7])
def test_resuming_gives_what_an_unbroken_import_does(
    monkeypatch, in_pieces, tmp_path, module, step, writes
):
    whole = outcome(import_files("chess", in_pieces, tmp_path / "whole"))
    real, allowed = getattr(module, step), iter(range(writes))

    def until_the_disk_is_full(*arguments, **more):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        real(*arguments, **more)

    with monkeypatch.context() as patched:
        patched.setattr(module, step, until_the_disk_is_full)
        with pytest.raises(OSError, match="No space"):
            import_files("chess", in_pieces, tmp_path / "broken")
    for _ in range(2):
        assert outcome(import_files("chess", in_pieces, tmp_path / "broken", resume=True)) == whole


@pytest.mark.filterwarnings("ignore:skipped")
def test_resuming_mends_a_damaged_shard(in_pieces, tmp_path):
    first = import_files("chess", in_pieces, tmp_path / "out")
    whole = outcome(first)
    first.dataset.shards[1].write_bytes(b"damaged")
    with pytest.warns(DataWarning, match="is damaged"):
        assert outcome(import_files("chess", in_pieces, tmp_path / "out", resume=True)) == whole


def mutate(data, generator):
    data = bytearray(data)
    for _ in range(generator.randint(1, 6)):
        at, other = generator.randrange(len(data) + 1), generator.randrange(len(data) + 1)
        noise = [b"", generator.randbytes(2), data[other : other + 30], b"9" * 25]
        noise += [bytes([generator.choice(b'{}()[]";,|\n\\#-x/.0 ')])] * 3
        data[at : at + generator.choice([0, 1, 5])] = generator.choice(noise)
    return bytes(data)


def sample(kind, folder):
    game = "checkers" if kind == "pdn" else "chess"
    line = random_game(game, 1, 24)[4:]
    if kind in ("pgn", "pdn"):
        moves = [position.last_move for position in line[1:]]
        record = GameRecord(str(line[0]), moves, 1.0, range(len(line)))
        write_games(game, [record] * 2, folder / "sample")
        return game, (folder / "sample").read_bytes()
    header = "fen,result,score\n" if kind.startswith(",") else ""
    return game, (header + "".join(f"{position}{kind}\n" for position in line[:4])).encode()


@pytest.mark.parametrize(
    "kind", ["pgn", "pdn", " [1.0] 35", ' ce 3; c9 "1-0"; hmvc 2;', ",0.5,#-3"]
)
def test_a_mutated_file_is_imported_or_refused(tmp_path, kind):
    (game, data), generator, usable = sample(kind, tmp_path), random.Random(0), 0
    for _ in range(150):
        (tmp_path / "mutant").write_bytes(mutate(data, generator))
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            try:
                source = FileSource(tmp_path / "mutant", game)
                batches = list(source.batches())
            except InputError:
                continue
        for batch in batches:
            batch.check_shape()
            usable += len(replay(source.game, batch).boards) > 0
    assert usable > 30


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("kind", ["import", "label", "match"])
def test_a_missing_last_or_only_shard_is_reported(in_pieces, tmp_path, kind):
    out = import_files("chess", in_pieces, tmp_path / "import").path.with_name(kind)
    if kind == "label":
        label(tmp_path / "import", out, teacher="material,depth=1", jobs=1)
    elif kind == "match":
        match("chess", "random", "material,depth=1", pairs=2, out=out, jobs=1)
    with warnings.catch_warnings(action="error"):
        games = Dataset(out).summary().games
    for shard in reversed(Dataset(out).shards):
        shard.unlink()
        with pytest.warns(
            DataWarning, match=f"lacks games {shards.first_game(shard)} to {games - 1}"
        ):
            Dataset(out).summary()
