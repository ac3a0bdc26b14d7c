"""Labelled positions, in every spelling and encoding."""

import bz2
import gzip
import lzma

import pyarrow as pa
import pytest

from evallearn import DataWarning, InputError
from evallearn.datasets import NO_SCORE
from evallearn.formats import text as text_module
from evallearn.formats.sources import FileSource
from evallearn.search.scores import MATE

TRICKY = "8/4r1k1/2p5/8/8/8/3K4/8 b - -"  # it has "1/2" in it
BLACK_UP = "4k3/3q4/8/8/8/8/8/4K3 {} - - 0 1"
WHITE_UP = "4k3/8/8/8/8/8/3Q4/4K3 {} - - 0 1"


@pytest.fixture
def parse(tmp_path):
    def parse_data(data, game="chess", **options):
        (tmp_path / "data").write_bytes(data.encode() if isinstance(data, str) else data)
        chunks = list(FileSource(tmp_path / "data", game, **options).chunks())
        records = [(x.start, x.result, x.scores[0]) for each in chunks for x in each.batch]
        return records, [(x.line, x.cause) for each in chunks for x in each.problems]

    return parse_data


@pytest.mark.parametrize("fen", [TRICKY, f"{TRICKY} 3 40"])
@pytest.mark.parametrize(
    ("tail", "result", "score"),
    [
        (' c9 "1/2-1/2";', 0.5, NO_SCORE),
        (" c9 1-0", 1, NO_SCORE),
        (" c9 ; 0-1", 0, NO_SCORE),
        (' id "a; c9 1-0"; ce 35; c9 "0-1";', 0, -35),
        (' c2 "0.5";', 0.5, NO_SCORE),
        (" [0.5]", 0.5, NO_SCORE),
        (" [0,5];", 0.5, NO_SCORE),
        (" [draw]", 0.5, NO_SCORE),
        (" [0.0] -154", 0, -154),
        ("; [1-0]", 1, NO_SCORE),
        ("; [0.625]", 0.625, NO_SCORE),
        ("; 1.0", 1, NO_SCORE),
        (" 0-1", 0, NO_SCORE),
        (" | 35 | 1.0", 1, 35),
        (" | 1.05 | 0.0", 0, 105),
        (" | 0.5", 0.5, NO_SCORE),
        (" : 1 : 20 : 15 : 7 : e2e4", 1, 20),
        (",35,2", 0, -35),
        (";35;1", 0.5, -35),
        (",35,0.5", 0.5, 35),
        (",1-0", 1, NO_SCORE),
        ("\t35\t0.5", 0.5, 35),
        (" ; 35 ; 0.5", 0.5, 35),
        (" | 35 | 0.5 |", 0.5, 35),
        ("; d2b3 - pgn=1.0 len=173", 0, NO_SCORE),
        (' bm Qg6; id "WAC.001";', None, NO_SCORE),
        ("", None, NO_SCORE),
    ],
)
def test_spellings(parse, fen, tail, result, score):
    assert "1/2" in fen
    assert parse(f"{fen}{tail}\n\n{fen}{tail}") == ([(fen, result, score)] * 2, [])


@pytest.mark.parametrize(
    ("text", "result", "score"),
    [
        ("fen,result\n{},1-0", 1, NO_SCORE),
        ("FEN,Evaluation\n{},+56", None, 56),
        ("FEN,Evaluation\n{},#-3", None, 5 - MATE),
        ("FEN,Evaluation\n{},#+3", None, MATE - 6),
        ('My data\n\nid;Score;"FEN";Result\n;;;\n7;-0,35;"{}";0,5\n', 0.5, -35),
        ("fen\twinner\n{}\tblack", 0, NO_SCORE),
        ("fen,result\n{},-1", 0, NO_SCORE),
        ("fen,result,score\n{},1", 1, NO_SCORE),
    ],
)
def test_tables(parse, text, result, score):
    assert parse(text.format(TRICKY)) == ([(TRICKY, result, score)], [])


def test_ones_are_wins_in_a_long_file_with_no_twos(parse):
    records, _ = parse(f"{WHITE_UP.format('b')},900,1\n{BLACK_UP.format('w')},-900,0\n" * 50)
    assert [record[1:] for record in records[:2]] == [(1, 900), (0, -900)]


def test_checkers_positions(parse):
    fen = "W:W18,K22:B1-3,5"
    for text in (f"{fen} [1.0]", f'fen,result\n"{fen}",1-0', f"{fen},1.0"):
        assert parse(text, None) == ([(fen, 1, NO_SCORE)], [])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: gzip.compress(text[:50].encode()) + gzip.compress(text[50:].encode()),
        lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode("utf-16")),
    ],
)
@pytest.mark.parametrize("block", [7, 1 << 19])
def test_a_file_reads_the_same_however_it_was_saved(parse, monkeypatch, save, block):
    monkeypatch.setattr(text_module, "_BLOCK", block)
    text = f"Données\n{TRICKY} [1.0]\n\n{TRICKY} [é]\n{TRICKY} [0.5]\n"
    records, problems = parse(save(text))
    assert records == [(TRICKY, 1, NO_SCORE), (TRICKY, 0.5, NO_SCORE)]
    assert problems == [(4, "'[é]' is not a label")]


def test_bad_lines_are_named_and_the_rest_kept(parse):
    lines = ["8/8/8/8/8 w - - [1.0]", f"{TRICKY} | 1.05", TRICKY, "nonsense", "# a remark"]
    records, problems = parse("\n".join([*lines, f"{TRICKY} | 0.5"]))
    assert records == [(TRICKY, 0.5, NO_SCORE)]
    expected = ["8 ranks", "'1.05' is not a result", "no label", "does not begin with a position"]
    assert [line for line, _ in problems] == [1, 2, 3, 4]
    assert all(part in cause for part, (_, cause) in zip(expected, problems, strict=True))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"hello\n", "no position"),
        (b"\x7fELF" + bytes(100), "not a text file"),
        (gzip.compress(TRICKY.encode() * 9, mtime=0)[:-9], "cut short"),
        (pa.compress(TRICKY.encode() * 9, "zstd", asbytes=True)[:-9], "cut short"),
        (f"{TRICKY} <<1>>", "no known spelling"),
    ],
)
def test_hopeless_files_are_refused(parse, data, cause):
    with pytest.raises(InputError, match=cause):
        parse(data)


def lopsided(spell):
    """Lines in which the side that is a queen up wins. `spell` is given White's and the mover's."""
    cases = [(WHITE_UP, 1), (BLACK_UP, 0)]
    lines = [
        fen.format(side) + spell(white, white if side == "w" else 1 - white)
        for fen, white in cases
        for side in "wb"
    ]
    return "\n".join(lines * 10)


@pytest.mark.parametrize(
    ("spell", "view", "owner"),
    [
        (lambda white, mover: f"; {mover}.0", "mover", "the side to move"),
        (lambda white, mover: f"; {1 - white}.0", "black", "Black"),
        (lambda white, mover: f"; e2e4 - pgn={white}.0", "white", "White"),
    ],
)
def test_a_view_that_contradicts_material_is_refused_until_it_is_set(parse, spell, view, owner):
    with pytest.raises(InputError, match=f"less material; they seem to be for {owner}"):
        parse(lopsided(spell))
    assert [result for _, result, _ in parse(lopsided(spell), view=view)[0]] == [1, 1, 0, 0] * 10


def test_a_stated_view_is_obeyed_with_a_warning(parse):
    with pytest.warns(DataWarning, match="they seem to be for White"):
        records, _ = parse(lopsided(lambda white, mover: f" [{white}]"), view="black")
    assert records[0][1] == 0


def test_scores_are_checked_apart_from_results(parse):
    text = lopsided(lambda white, mover: f" | {1800 * mover - 900} | {white}")
    with pytest.raises(InputError, match=r"scores with Black to move.*score_view"):
        parse(text)
    assert [x[2] for x in parse(text, score_view="mover")[0][:4]] == [900, 900, -900, -900]


@pytest.mark.parametrize("whose", [0, 1])
def test_an_undocumented_view_is_inferred(parse, whose):
    text = lopsided(lambda *views: f" [{views[0]}.0] {1800 * views[whose] - 900}")
    assert [score for *_, score in parse(text)[0][:4]] == [900, 900, -900, -900]


@pytest.mark.parametrize(
    ("name", "count", "marks"),
    [
        ("lichess-big3-64k.book", 64_000, ("[1.0]", "[0.5]")),
        ("zurichess-1000.epd", 1000, ('"1-0"', '"1/2-1/2"')),
    ],
)
def test_reference_files(reference, parse, name, count, marks):
    text = (reference / "chess" / "labelled" / name).read_text()
    records, problems = parse(text)
    assert (len(records), problems) == (count, [])
    assert sum(x[1] for x in records) == text.count(marks[0]) + text.count(marks[1]) / 2


def test_scores_that_fit_no_view_are_doubted(reference, parse):
    with pytest.warns(DataWarning, match="fit material in no view"):
        records, problems = parse((reference / "chess/labelled/ethereal-100.book").read_text())
    assert (len(records), problems) == (100, [])
