import struct
import zipfile
from collections import Counter

import chess
import chess.polyglot
import pytest

from evallearn import Dataset, InputError, Limit, analyse, get_game, self_play
from evallearn.players import as_player
from evallearn.players.books import open_book

CHESS = get_game("chess")
CAN_CASTLE = "4k3/8/8/8/8/8/8/4K2R w K - 0 1"


def chosen(game, player, position=None, seed=0):
    return analyse(game, position, player=player, limit=Limit(depth=1), seed=seed)


@pytest.fixture
def polyglot(tmp_path):
    start = chess.STARTING_FEN
    listed = [(start, "e2e4", 3), (start, "h2h4", 1), (start, "a2a3", 0), (start, "a1a8", 9)]
    entries = []
    for fen, text, weight in [*listed, (CAN_CASTLE, "e1h1", 1)]:
        move, key = chess.Move.from_uci(text), chess.polyglot.zobrist_hash(chess.Board(fen))
        entries.append(struct.pack(">QHHI", key, move.from_square << 6 | move.to_square, weight, 0))
    (tmp_path / "book.bin").write_bytes(b"".join(sorted(entries)))
    return tmp_path / "book.bin"


def test_polyglot_moves_are_drawn_by_weight(polyglot):
    moves = Counter(chosen(CHESS, f"random,book={polyglot}", seed=n).move for n in range(200))
    assert set(moves) == {"e2e4", "h2h4"}
    assert 30 < moves["h2h4"] < 70
    best = f"random,book={polyglot},book_best=true"
    assert {chosen(CHESS, best, seed=n).move for n in range(20)} == {"e2e4"}
    assert chosen(CHESS, best, CAN_CASTLE).move == "e1g1"


def test_the_one_polyglot_book_of_an_archive_is_followed(polyglot, tmp_path):
    with zipfile.ZipFile(tmp_path / "books.zip", "w") as archive:
        archive.write(polyglot, "book.bin")
        archive.writestr("notes.txt", "Sound lines only.")
    start = CHESS.position()
    weights = {start.parse_move("e2e4"): 3, start.parse_move("h2h4"): 1}
    assert open_book(CHESS, tmp_path / "books.zip").weights(start) == weights
    with zipfile.ZipFile(tmp_path / "books.zip", "a") as archive:
        archive.write(polyglot, "other.bin")
    with pytest.raises(InputError, match="holds 2 books"):
        open_book(CHESS, tmp_path / "books.zip")


def test_a_collection_is_followed_through_transpositions_and_no_further(tmp_path):
    (tmp_path / "book.pgn").write_text("1. Nf3 d5 2. d4 h5 *\n")
    player, start = f"material,book={tmp_path / 'book.pgn'}", CHESS.position()
    transposed = start.play_all(["d2d4", "d7d5", "g1f3"])
    assert chosen(CHESS, player, transposed).move == "h7h5"
    assert chosen(CHESS, player, transposed.play("h7h5")).depth == 1
    assert chosen(CHESS, f"{player},book_plies=3", transposed).depth == 1


def test_self_play_follows_a_pdn_book_whatever_the_jobs(tmp_path):
    (tmp_path / "book.pdn").write_text("1. 11-15 23-19 2. 8-11 *\n\n1. 9-14 22-18 2. 5-9 *\n")
    settings = {"player": f"material,depth=1,book={tmp_path / 'book.pdn'}", "max_plies": 3}
    one, two = (
        self_play(
            "checkers", 20, tmp_path / str(n), random_plies=0, exploration=0, jobs=n, **settings
        )
        for n in (1, 2)
    )
    start = get_game("checkers").position()
    lines = {" ".join(start.line_text(record.moves)) for record in Dataset(one.path)}
    assert lines == {"11-15 23-19 8-11", "9-14 22-18 5-9"}
    assert one.digest == two.digest


def test_an_edited_book_is_read_again_and_described_differently(tmp_path):
    path, seen = tmp_path / "book.pgn", []
    for text in ("1. a4 *", "1. Nh3 *"):
        path.write_text(text)
        player = as_player(CHESS, f"random,book={path}")
        seen.append((chosen(CHESS, player).move, player.describe()))
    assert (seen[0][0], seen[1][0]) == ("a2a4", "g1h3")
    assert seen[0][1] != seen[1][1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bin", b"", "not a Polyglot"),
        ("a.bin", b"x" * 17, "not a Polyglot"),
        ("a.bin", b"z" * 16 + b"a" * 16, "not a Polyglot"),
        ("a.pgn", b'[Event "?"]\n\n*\n', "no moves"),
        ("a.pdn", b"1. 11-15 23-19 2. 8-11 22-17 *", "checkers"),
    ],
)
def test_a_file_that_is_no_book_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        chosen(CHESS, f"random,book={tmp_path / name}")


def test_a_polyglot_key_counts_a_pinned_en_passant_capturer(tmp_path):
    before = "8/2p5/8/KP5r/8/8/8/4k3 b - - 0 1"
    board = chess.Board(before)
    board.push_uci("c7c5")
    assert board.has_pseudo_legal_en_passant()
    assert not board.has_legal_en_passant()
    entry = struct.pack(">QHHI", chess.polyglot.zobrist_hash(board), chess.B5 << 6 | chess.B6, 7, 0)
    (tmp_path / "book.bin").write_bytes(entry)
    game = get_game("chess")
    for position in (
        game.position(before).play("c7c5"),
        game.position(board.fen(en_passant="fen")),
    ):
        weights = open_book(game, tmp_path / "book.bin").weights(position)
        assert weights == {position.parse_move("b5b6"): 7}
