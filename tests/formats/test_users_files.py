"""Files as people save them, each with its right reading."""

import csv
import errno
import subprocess
import tarfile
import zipfile

import pyarrow as pa
import pytest

from evallearn import InputError, export, get_game, import_files, load_plugin, open_source, train
from evallearn.datasets import NO_SCORE
from evallearn.formats.sources import FileSource
from evallearn.selfplay.openings import draw_openings
from tests.conftest import ROOT
from tests.support import program

FILES = ROOT / "tests/inputs/files"
FEN = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"


def read(name, game="chess", **options):
    return list(open_source(FILES / name, game, **options))


@pytest.fixture(scope="module")
def othello():
    load_plugin(ROOT / "examples/othello.py")
    return get_game("othello")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_of_an_analysis_the_first_line_of_the_deepest_search_is_taken(suffix):
    assert [x.scores for x in read(f"one-row-per-pv.{suffix}")] == [[60], [31999]]


def test_the_lines_of_one_position_stay_together_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("evallearn.formats.position_lines._ROWS_AT_ONCE", 2)
    rows = [f"{FEN},9,2,-5", f"{FEN},3,1,99", f"{FEN},9,3,-50", f"{FEN},9,1,20"]
    (tmp_path / "a.csv").write_text("\n".join(["fen,depth,multipv,cp", *rows]))
    assert [x.scores for x in read(tmp_path / "a.csv")] == [[20]]


@pytest.mark.slow
def test_our_parquet_reads_back_as_our_csv_does(played, tmp_path):
    for suffix in ("csv", "parquet"):
        export(played("checkers"), tmp_path / f"a.{suffix}")
    records = read(tmp_path / "a.parquet", "checkers")
    assert records == read(tmp_path / "a.csv", "checkers")
    assert len({x.tags["game"] for x in records}) == 200


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_positions_under_any_heading_are_not_coefficients(cli, tmp_path):
    options = ["--features", "material", "--holdout", 0, "--json"]
    found = cli("train", FILES / "board-result.csv", *options, "--out", tmp_path / "m.json").json
    assert found["rows"] == 3


def test_a_quoted_cell_may_span_lines_and_a_stray_quote_swallows_nothing(tmp_path):
    assert [x.result for x in read("quoted-newline.csv")] == [0, 1]
    rows = [f'{FEN},0,"never closed', f"{FEN},1,", f'{FEN},0.5,"closed"']
    (tmp_path / "a.csv").write_text("\n".join(["fen,result,note", *rows]))
    assert [x.result for x in read(tmp_path / "a.csv")] == [0, 1, 0.5]


def test_a_stale_castling_right_is_dropped_among_plain_positions():
    starts = [get_game("chess").position(x.start) for x in read("stale-castling.epd")]
    assert [str(x).split()[2] for x in starts] == ["-", "-", "k"]
    openings = draw_openings(get_game("chess"), FILES / "stale-castling.epd", 9, 0)
    assert sorted(x.start.split()[2] for x in openings) == ["-", "-", "k"]


def test_arenas_mates_count_moves():
    assert read("arena-mate.pgn")[0].scores[:3] == [31997, 31998, 31999]


def test_a_tag_does_not_become_a_formula(tmp_path):
    export(FILES / "formula-tag.pgn", tmp_path / "a.csv")
    endings = {row["ending"] for row in csv.DictReader((tmp_path / "a.csv").open())}
    assert endings == {"'=HYPERLINK(1)"}


def test_othello_with_unwritten_passes_and_counts_of_discs(othello, tmp_path):
    tagged = read("othello-unwritten-pass.pgn", othello)
    bare = read("othello-transcripts.txt", othello)
    assert [(x.moves, x.result) for x in tagged] == [(x.moves, x.result) for x in bare]
    assert [x.result for x in tagged] == [0, 1]
    assert any("pass" in x.move_texts(othello) for x in tagged)
    text = (FILES / "othello-unwritten-pass.pgn").read_text()
    (tmp_path / "a.pgn").write_text(text.replace("20-44", "44-20"))
    with pytest.warns(UserWarning, match="contradicts its last position"):
        assert len(read(tmp_path / "a.pgn", othello)) == 1


def test_a_backgammon_match(tmp_path):
    [game] = read("match.mat", "backgammon")
    assert game.move_texts("backgammon")[::2] == ["61", "53", "42", "21"]
    assert (len(game.moves), game.result) == (8, None)
    second = " Game 2\n Ann : 0        Bob : 0\n  1)" + " " * 29 + "31: 8/5 6/5\n"
    second += "  2)  Doubles => 2                 Takes\n" + " " * 34 + "Wins 4 points\n"
    (tmp_path / "a.mat").write_text((FILES / "match.mat").read_text() + second)
    game = read(tmp_path / "a.mat", None)[1]
    assert game.move_texts("backgammon") == ["13", "8/5,6/5"]
    assert game.result == pytest.approx(1 / 6)  # a gammon, with the cube at 2


def test_a_backgammon_match_takes_no_other_view():
    with pytest.raises(InputError, match="says who won each game"):
        FileSource(FILES / "match.mat", view="mover")


def test_backgammons_chances_become_points(tmp_path):
    for columns in (None, "result=win"):
        [position] = read("rollouts.csv", "backgammon", columns=columns)
        assert position.result == pytest.approx(0.5125)
    (tmp_path / "a.csv").write_text("position_id,win\n4HPwATDgc/ABMA,1\n4HPwATDgc/ABMA b,1\n")
    results = [x.result for x in read(tmp_path / "a.csv", "backgammon")]
    assert results == pytest.approx([2 / 3, 1 / 3])


def test_an_xgid_is_a_position():
    game = get_game("backgammon")
    start = game.position("XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10")
    assert str(start) == "4HPwATDgc/ABMA w 31"
    after = game.position("XGID=-b---BD-B---eE---c-e----B-:0:0:-1:00:0:0:0:0:10")
    assert str(after) == str(start.play("8/5 6/5"))


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_a_binpacks_placeholders_are_no_scores(reference):
    path = reference / "chess/binary/small.binpack"
    decisive = (x for x in open_source(path) if x.result != 0.5)
    assert sum(x.scores.count(NO_SCORE) for x in decisive) == 8000 + 47_090  # 8,000 say none
    queen = train(path, features="material").model.weights[4, 1]
    assert 1200 < queen < 1550


def test_only_a_readme_or_a_licence_is_passed_over_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("license_games.epd", "readme_set2.epd", "README.txt", "x/LICENSE"):
            archive.writestr(name, f'{FEN} c9 "1-0";\n')
    assert len(read(tmp_path / "a.zip")) == 2


@pytest.mark.parametrize(
    ("name", "start", "named"),
    [
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "7z archive"),
        ("a.wtb", b"\x14\x18\x01\x02", "WTHOR"),
        ("a.txt", b"(;FF[4]GM[6]", "SGF"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, start, named):
    (tmp_path / name).write_bytes(start + bytes(64))
    with pytest.raises(InputError, match=named):
        import_files("chess", tmp_path / name, tmp_path / "out")


def test_zstds_long_mode_is_named(tmp_path):
    text = f'{FEN} c9 "1-0";\n'.encode() * 100
    packed = subprocess.check_output([program("zstd"), "--long=31"], input=text)
    (tmp_path / "a.epd.zst").write_bytes(packed)
    with pytest.raises(InputError, match="zstd's long mode"):
        read(tmp_path / "a.epd.zst")


def test_a_tars_endless_name_is_refused_unread(tmp_path):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 3 << 30
    with pa.CompressedOutputStream(str(tmp_path / "a.tar.zst"), "zstd") as stream:
        stream.write(header.tobuf(tarfile.GNU_FORMAT) + b"a" * (1 << 20))
    with pytest.raises(InputError, match="the limit is 65,536"):
        read(tmp_path / "a.tar.zst")


def test_a_full_temporary_folder_is_not_blamed_on_the_archive(tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(FILES / "stale-castling.epd", "a.epd")

    def fill(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", fill)
    with pytest.raises(InputError, match="has no room for it; set TMPDIR"):
        read(tmp_path / "a.tar")
