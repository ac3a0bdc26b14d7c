"""Openings from files, books and named sets."""

import gzip
import struct
import tarfile
import tempfile
import zipfile

import chess
import chess.polyglot
import pytest

from evallearn import DataWarning, InputError, export, get_game
from evallearn.selfplay.openings import describe_openings, draw_openings
from tests.support import random_game

CHESS, CHECKERS = get_game("chess"), get_game("checkers")
LINES = [
    "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1",
    "e2e4 c7c5",
    "d2d4 d7d5 g1f3 g8f6",
    "g1f3 d7d5 d2d4 g8f6",  # it transposes to the line above
]


def fens(game, source, count=1000, seed=0):
    return [str(opening.position(game)) for opening in draw_openings(game, source, count, seed)]


def keys(game, texts):
    return sorted(game.position(text).key for text in texts)


@pytest.fixture
def polyglot(tmp_path):
    entries = set()
    for line in LINES:
        board = chess.Board()
        for word in line.split():
            move = chess.Move.from_uci(word.replace("e1g1", "e1h1"))  # as Polyglot castles
            entries.add(
                (chess.polyglot.zobrist_hash(board), move.from_square << 6 | move.to_square)
            )
            board.push_uci(word)
    data = b"".join(struct.pack(">QHHI", key, move, 1, 0) for key, move in sorted(entries))
    (tmp_path / "book.bin").write_bytes(data)
    return tmp_path / "book.bin"


def test_a_polyglot_book_gives_each_of_its_ends_once(polyglot):
    ends = [str(CHESS.position().play_all(line.split())) for line in LINES[:3]]
    assert keys(CHESS, fens(CHESS, polyglot)) == keys(CHESS, ends)
    assert len(fens(CHESS, f"{polyglot},plies=2")) == 4


def test_a_polyglot_book_may_be_packed(polyglot, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "book.bin.gz").write_bytes(gzip.compress(polyglot.read_bytes()))
    with tarfile.open(tmp_path / "book.tgz", "w:gz") as archive:
        archive.add(polyglot, "books/book.bin")
    for name in ("book.bin.gz", "book.tgz"):
        assert fens(CHESS, tmp_path / name) == fens(CHESS, polyglot)
    with zipfile.ZipFile(tmp_path / "mixed.zip", "w") as archive:
        archive.write(polyglot, "book.bin")
        archive.writestr("start.epd", CHESS.start)
    both = [CHESS.start, *fens(CHESS, polyglot)]
    assert sorted(fens(CHESS, tmp_path / "mixed.zip")) == sorted(both)
    assert not any(scratch.iterdir())
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr("odd.bin", b"x" * 17)
    with pytest.raises(InputError, match=r"Polyglot book .*bad\.zip.odd\.bin"):
        fens(CHESS, tmp_path / "bad.zip")


def test_positions_in_a_bin_file_are_not_taken_for_a_book(tmp_path):
    fen = "4k3/8/8/8/8/8/3PP3/R3K3 w - - 0 1"
    (tmp_path / "one.txt").write_text(f"{fen} | 35 | 1.0\n")
    export(tmp_path / "one.txt", tmp_path / "one.bf")
    assert fens(CHESS, (tmp_path / "one.bf").rename(tmp_path / "one.bin")) == [fen]


def test_the_three_move_sets_are_the_federations(reference):
    path = reference / "checkers" / "acf_3move_ballots.tsv"
    rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    assert sorted(fens(CHECKERS, "three-move-all")) == sorted(row[5] for row in rows)
    assert sorted(fens(CHECKERS, path)) == sorted(row[5] for row in rows)
    assert sorted(fens(CHECKERS, "three-move")) == sorted(x[5] for x in rows if x[2] != "barred")


@pytest.mark.parametrize("name", ["books/2moves_v2.pgn", "books/noob_2moves.epd", "suites/wac.epd"])
def test_real_books_give_distinct_openings(reference, name):
    assert len(set(keys(CHESS, fens(CHESS, reference / "chess" / name, 100)))) == 100


@pytest.mark.parametrize("source", [None, "three-move"])
def test_a_longer_draw_only_adds_to_a_shorter(source):
    longer = fens(CHECKERS, source, 40)
    assert fens(CHECKERS, source, 10) == longer[:10] != fens(CHECKERS, source, 10, seed=1)
    assert len(set(longer)) == 40


def test_games_as_openings(tmp_path):
    long = "1. a3 a6 b3 b6 c3 c6 d3 d6 e3 e6 f3 f6 g3 g6 h3 h6 a4 a5"
    path = tmp_path / "book.pgn"
    path.write_text(f"{long} *\n{long} 1-0\n1. f3 e5 2. g4 Qh4# 0-1\n1. e5 *\n1. e4 *\n1. e4 *\n")
    with pytest.warns(DataWarning, match="line 4"):
        assert sorted(len(each.moves) for each in draw_openings(CHESS, path, 9, 0)) == [1, 16, 18]


@pytest.mark.parametrize("name", ["chess", "checkers", "tictactoe", "nim", "backgammon"])
def test_any_game_reads_a_position_from_each_line(tmp_path, name):
    texts = [str(position) for position in random_game(name, 0, 1)]
    (tmp_path / "book").write_text("# mine\n" + "\n\n".join(texts))
    assert sorted(fens(get_game(name), tmp_path / "book")) == sorted(texts)


def test_the_description_follows_the_content(tmp_path):
    for name, text in (("a", "1. 11-15 *"), ("b", "1. 11-15 *"), ("c", "1. 11-16 *")):
        (tmp_path / name).write_text(text)
    a, b, c, cut = (describe_openings(CHECKERS, tmp_path / x) for x in ("a", "b", "c", "a,plies=1"))
    assert a == b
    assert len({a, c, cut}) == 3


def test_refusals(tmp_path, polyglot):
    (tmp_path / "bad.epd").write_text(f"{CHESS.start}\n\n8/8/8/8/8/8/8/8 w - -\n")
    (tmp_path / "odd.bin").write_bytes(b"abc")
    (tmp_path / "empty.bin").write_bytes(b"")
    for game, source, cause in (
        (CHESS, tmp_path / "bad.epd", "line 3: bad FEN"),
        (CHESS, tmp_path / "odd.bin", "cannot read the Polyglot book"),
        (CHESS, tmp_path / "empty.bin", "no move for the first position"),
        (CHESS, ["7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"], "no playable position"),
        (CHECKERS, polyglot, "checkers has none"),
        (CHECKERS, "3-move", "the sets for checkers are three-move"),
    ):
        with pytest.raises(InputError, match=cause):
            draw_openings(game, source, 5, 0)
