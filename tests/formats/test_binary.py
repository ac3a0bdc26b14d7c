"""Binary training data and archives, against encoders written here from the specifications."""

import bz2
import gzip
import io
import random
import struct
import tarfile
import warnings
import zipfile
from pathlib import Path

import chess
import numpy as np
import pytest

from evallearn import DataWarning, InputError, export, get_game, import_files, open_source
from evallearn.datasets import NO_SCORE
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.formats.books import OpeningBook
from evallearn.formats.sources import FileSource
from evallearn.search.scores import MATE

CHESS = get_game("chess")
SAMPLES = Path(__file__).parent / "samples"
# Both castlings, an en passant capture, and promotions with and without a capture.
START = "r3k2r/1P1p4/8/4P3/8/8/6p1/R3K2R b KQkq - 3 20"
LINE = ["d7d5", "e5d6", "e8g8", "e1c1", "g2h1n", "b7b8r", "a8b8", "d1h1"]
SCORES = [5, -300, 0, 17, 2500, -31990, 40, 41]


def boards():
    board = chess.Board(START)
    for move in map(chess.Move.from_uci, LINE):
        yield board.copy(), move
        board.push(move)


def nibbles(codes):
    return sum(code << 4 * index for index, code in enumerate(codes)).to_bytes(16, "little")


def marlin_record(board, score, result=2):
    codes = [
        (6 if board.castling_rights >> square & 1 else piece.piece_type - 1) + 8 * (not piece.color)
        for square, piece in sorted(board.piece_map().items())
    ]
    state = 128 * (not board.turn) + (board.ep_square if board.has_legal_en_passant() else 64)
    counters = board.halfmove_clock, board.fullmove_number
    return struct.pack(
        "<Q16sBBHhH", board.occupied, nibbles(codes), state, *counters, score, result
    )


def bullet_record(board, score):
    own = board if board.turn else board.mirror()
    codes = [x.piece_type - 1 + 8 * (not x.color) for _, x in sorted(own.piece_map().items())]
    labels = (score, 2) if board.turn else (-score, 0)
    kings = own.king(chess.WHITE), own.king(chess.BLACK) ^ 56
    return struct.pack("<Q16shBBB3x", own.occupied, nibbles(codes), *labels, *kings)


def viri_game():
    data = marlin_record(chess.Board(START), SCORES[0])
    for (board, move), score in zip(boards(), SCORES, strict=True):
        kind = board.is_en_passant(move) + 2 * board.is_castling(move) + 3 * bool(move.promotion)
        target = (
            {chess.G8: chess.H8, chess.C1: chess.A1}[move.to_square]
            if kind == 2
            else move.to_square
        )
        word = move.from_square | target << 6 | ((move.promotion or 2) - 2) << 12 | kind << 14
        data += struct.pack("<Hh", word, score)
    return data + bytes(4)


def folded(value):
    return 2 * value if value >= 0 else -2 * value - 1


def binpack_choices(board, move):
    """The moves of the piece that moves, legal or not, in the format's order."""
    origin = move.from_square
    steps = [
        each
        for each in board.generate_pseudo_legal_moves(1 << origin)
        if not board.is_castling(each)
    ]
    steps.sort(key=lambda each: (each.to_square, each.promotion or 0))
    if board.piece_type_at(origin) == chess.KING:
        rooks = chess.SquareSet(board.castling_rights & board.occupied_co[board.turn])
        steps += [chess.Move(origin, origin + (2 if rook > origin else -2)) for rook in rooks]
    return steps


def binpack_block():
    (board, move), *rest = boards()
    special = {chess.A1: 13, chess.H1: 13, chess.A8: 14, chess.H8: 14, chess.E8: 15}
    codes = [
        special.get(square, 2 * (piece.piece_type - 1) + (not piece.color))
        for square, piece in sorted(board.piece_map().items())
    ]
    last, bits = -SCORES[0], ""
    numbers = move.from_square << 8 | move.to_square << 2, folded(last), folded(-1) << 14 | 39, 3
    stem = struct.pack(">Q16s5H", board.occupied, nibbles(codes), *numbers, len(rest))
    for (board, move), white in zip(rest, SCORES[1:], strict=True):
        own = list(chess.SquareSet(board.occupied_co[board.turn]))
        for options, chosen in ((own, move.from_square), (binpack_choices(board, move), move)):
            if len(options) > 1:
                bits += f"{options.index(chosen):0{(len(options) - 1).bit_length()}b}"
        score = white if board.turn else -white
        change, last = folded((score + last + 0x8000) % 0x10000 - 0x8000), score
        while True:
            change, group = divmod(change, 16)
            bits += f"{bool(change):d}{group:04b}"
            if not change:
                break
    bits += "0" * (-len(bits) % 8)
    body = stem + int(bits, 2).to_bytes(len(bits) // 8, "big")
    return b"BINP" + struct.pack("<I", len(body)) + body


POSITIONS = [(board, score) for (board, _), score in zip(boards(), SCORES, strict=True)]
FILES = {
    "binpack": binpack_block(),
    "bulletformat": b"".join(bullet_record(*each) for each in POSITIONS),
    "marlinformat": b"".join(marlin_record(*each) for each in POSITIONS),
    "viriformat": viri_game(),
}


def rows(source):
    """Each scored position, with White's score and result."""
    found = []
    for batch in source.batches():
        fens = CHESS.write_many(replay(CHESS, batch).boards)
        results = np.repeat(batch.results, np.diff(batch.position_offsets)).tolist()
        found += zip(fens, batch.scores.tolist(), results, strict=True)
    return [row for row in found if row[1] != NO_SCORE]


def expected_rows(name):
    if name != "bulletformat":
        placeholder = 0 if name == "binpack" else None  # it follows -300
        return [(board.fen(), score, 1) for board, score in POSITIONS if score != placeholder]
    return [
        (f"{(x if x.turn else x.mirror()).board_fen()} w - - 0 1", y if x.turn else -y, x.turn)
        for x, y in POSITIONS
    ]


@pytest.fixture
def saved(tmp_path):
    def save(data, name="data.bin"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_told_by_its_content_and_read(monkeypatch, saved, name):
    monkeypatch.setattr("evallearn.formats.binary._UNPACKED_AT_ONCE", 50)
    source = FileSource(saved(gzip.compress(FILES[name] * 2)))
    assert source.describe().startswith(f"gzip, {name};")
    assert rows(source) == expected_rows(name) * 2
    first, *later = source.chunks()
    assert [list(x.batch) for x in source.chunks(first.bookmark)] == [list(x.batch) for x in later]


@pytest.mark.parametrize(("name", "suffix"), [("bulletformat", "bf"), ("viriformat", "vf")])
def test_what_is_written_is_the_specifications_bytes(saved, tmp_path, name, suffix):
    result = export(saved(FILES["viriformat"]), tmp_path / f"out.{suffix}")
    assert (result.format, result.count, result.left_out) == (name, len(LINE), 1)
    assert result.path.read_bytes() == FILES[name]


def test_a_game_is_split_where_a_position_has_no_score(saved, tmp_path):
    pgn = saved(
        b"1. e4 {book} e5 {-0.2/9} 2. Nf3 {+0.3/9} Nc6 3. Bb5 {+0.4/9} 0-1 1. d4 {+0.1/9} *"
    )
    again = open_source(export(pgn, tmp_path / "out", "viriformat").path)
    assert [len(record.moves) for record in again] == [2, 1]
    assert rows(again) == rows(open_source(pgn))[:3]


def test_a_view_can_be_stated_and_odd_scores_are_understood(saved):
    scores = (32002, 32767, 35)
    path = saved(b"".join(marlin_record(chess.Board(START), score) for score in scores))
    assert [record.scores for record in open_source(path)] == [[NO_SCORE], [MATE], [35]]
    turned = FileSource(saved(FILES["viriformat"]), score_view="mover")
    assert [row[1] for row in rows(turned)] == [y if x.turn else -y for x, y in POSITIONS]


@pytest.mark.parametrize(("name", "moves"), [("marlinformat", b""), ("viriformat", bytes(4))])
def test_chess960_records_are_skipped_by_name(saved, name, moves):
    other = marlin_record(chess.Board.from_chess960_pos(0), 1) + moves
    with pytest.warns(DataWarning, match="at byte 0 is another variant, 'Chess960'"):
        assert rows(open_source(saved(other + FILES[name]))) == expected_rows(name)


def test_the_reference_files_have_their_counts(reference, tmp_path):
    folder, outcomes = reference / "chess" / "binary", np.zeros(3, np.int64)
    found = import_files("chess", folder / "small.binpack", tmp_path / "out")
    assert (found.positions, found.positions - found.scores) == (434_921, 10_200 + 67_858)
    for part in (x for batch in found.dataset.batches() for x in batch.split(REPLAY_POSITIONS)):
        results = np.repeat(part.results, np.diff(part.position_offsets))
        movers = np.where(replay(CHESS, part).header("side"), 1 - results, results)
        outcomes += np.bincount((2 * movers).astype(int), minlength=3)
    assert outcomes.tolist() == [133_642, 167_663, 133_616]
    again = export(folder / "batch.bf", tmp_path / "again.bf")
    assert again.count == 16_273
    assert again.path.read_bytes() == (folder / "batch.bf").read_bytes()


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_is_refused(saved, name):
    data = FILES[name]
    for length in range(1, len(data), 3):
        if length % 32 or name in ("binpack", "viriformat"):
            with pytest.raises(InputError, match="cut short"):
                rows(open_source(saved(data + data[:length], f"data.{name}")))


def archived(kind, members):
    packed = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return packed.getvalue()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), mtime=0) if kind == "tar.gz" else packed.getvalue()


@pytest.mark.parametrize("name", [*FILES, "zip", "tar.gz"])
def test_a_mutated_file_is_read_as_legal_games_or_refused(saved, name):
    sound = FILES[name] * 2 if name in FILES else archived(name, {"a": FILES["viriformat"]})
    generator, refused = random.Random(0), 0
    for _ in range(200):
        data = bytearray(sound)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(data))
            data[at : at + generator.choice([1, 1, 1, 3])] = generator.randbytes(1)
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                batches = list(open_source(saved(data), "chess").batches())
        except InputError as error:
            assert "data.bin" in str(error)
            refused += 1
        else:
            for batch in batches:
                batch.check_shape()
                replay(CHESS, batch)
    assert refused > 120


MEMBERS = {
    "README": b"1. Unpack it",
    "__MACOSX/._a": bytes(9),
    "../games/a.pgn.bz2": bz2.compress(b"1. e4 {+0.31/9} 1-0"),
    "notes.txt": b"nothing here",
    "b.data": FILES["marlinformat"],
    "c.plain": (SAMPLES / "three.plain").read_bytes(),
}


@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz"])
def test_an_archive_is_read_member_by_member(saved, kind):
    path = saved(archived(kind, MEMBERS), f"all.{kind}")
    source = FileSource(path)
    with pytest.warns(DataWarning, match=r"skipped a file of the archive: .*notes\.txt"):
        assert [row[1] for row in rows(source)] == [31, *SCORES, 40, 900, -500]
    first, *later = source.chunks()
    assert [list(x.batch) for x in source.chunks(first.bookmark)] == [list(x.batch) for x in later]
    with pytest.warns(DataWarning, match=r"notes\.txt"):
        assert len(list(OpeningBook.parse(CHESS, path).shuffled(random.Random(0)))) == 12


def test_the_sample_zip_is_imported_and_gives_openings(cli, tmp_path):
    path = SAMPLES / "book.epd.zip"
    assert cli("import", "chess", path, "--out", tmp_path / "out", "--json").json["positions"] == 3
    drawn = OpeningBook.parse(CHESS, path).shuffled(random.Random(0))
    assert {x.key for x in drawn} == {CHESS.position(x.start).key for x in open_source(path)}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (archived("tar", {"a": FILES["binpack"], "b": FILES["binpack"]})[:1100], "cut short"),
        (archived("zip", {"a": FILES["binpack"]})[:-30], "cut short"),
        (archived("zip", {"[Content_Types].xml": b""}), "is a workbook"),
        (archived("zip", {"README": b"hello"}), "holds no file of data"),
        (archived("tar", {"a.txt": b"hello"}), r"a\.txt: no position"),
    ],
    ids=range(5),
)
def test_hopeless_archives_are_refused(saved, data, cause):
    with pytest.raises(InputError, match=cause):
        list(open_source(saved(data), "chess"))
