import random
import shutil

import chess
import chess.syzygy
import pytest

from evallearn import InputError, Limit, analyse, endgame_table, get_game, match

CHESS = get_game("chess")
ROOK_ENDING = "8/8/8/3k4/8/8/8/R3K3 w - - {} 90"


@pytest.fixture
def folder(reference):
    return reference / "chess" / "syzygy"


def random_boards(count):
    generator, boards = random.Random(0), []
    while len(boards) < count:
        board = chess.Board(None)
        pieces = map(chess.Piece.from_symbol, ["K", "k", generator.choice("QRBPPqrpp")])
        board.set_piece_map(dict(zip(generator.sample(range(64), 3), pieces, strict=True)))
        board.turn = generator.random() < 0.5
        boards += [board] * (board.is_valid() and not board.is_game_over())
    return boards


def test_scores_and_best_moves_keep_the_value_that_python_chess_gives(folder):
    values = set()
    with chess.syzygy.open_tablebase(folder) as oracle, endgame_table(CHESS, folder) as table:
        for board in random_boards(40):
            position, value = CHESS.position(board.fen()), oracle.probe_wdl(board)
            values.add(value)
            assert round(table.score(position) / 10_000) == value
            assert table.best_moves(position)
            for move in table.best_moves(position):
                assert oracle.probe_wdl(chess.Board(str(position.play(move)))) == -value
    assert values == {-2, 0, 2}


@pytest.mark.filterwarnings("ignore:.*games repeat")
def test_even_a_random_player_converts_with_tables(folder):
    endings = [ROOK_ENDING.format(0), "8/8/4k3/8/4K3/8/4P3/8 w - - 0 1"]
    player = f"random,tables={folder}"
    result = match(CHESS, player, player, pairs=2, openings=endings, limit=Limit(depth=1), jobs=1)
    assert [record.result for record in result.games] == [1, 1, 1, 1]


def test_the_fifty_move_rule_is_heeded_to_the_ply(folder):
    with chess.syzygy.open_tablebase(folder) as oracle, endgame_table(CHESS, folder) as table:
        spare = 100 - oracle.probe_dtz(chess.Board(ROOK_ENDING.format(0)))
        assert table.score(CHESS.position(ROOK_ENDING.format(spare + 1))) == 0
        position = CHESS.position(ROOK_ENDING.format(spare))
        while not position.is_over():
            position = position.play(table.best_moves(position)[0])
        assert position.utility() == 1


def test_beyond_the_tables_the_player_searches(folder):
    assert analyse(CHESS, player=f"material,depth=3,tables={folder}").depth == 3


def test_missing_and_damaged_tables_are_named(folder, tmp_path):
    for source, message in ((tmp_path / "none", "not a folder"), (tmp_path, "must have both")):
        with pytest.raises(InputError, match=message):
            endgame_table(CHESS, source)
    shutil.copy(folder / "KRvK.rtbz", tmp_path)
    (tmp_path / "KRvK.rtbw").write_bytes((folder / "KRvK.rtbw").read_bytes()[:50])
    with pytest.raises(InputError, match="damaged"):
        analyse(CHESS, ROOK_ENDING.format(0), player=f"material,tables={tmp_path}")


@pytest.mark.parametrize(
    ("fen", "true", "stored"),
    [("8/8/8/8/8/1K6/2R5/k7 w - - {} 90", 1, 1), ("8/8/8/8/8/1K6/3R4/k7 b - - {} 90", -2, -1),
     ("8/8/8/8/8/K7/3R4/1k6 w - - {} 90", 5, 4)],
)  # fmt: skip
def test_a_distance_that_is_one_ply_short_claims_no_late_win(
    monkeypatch, folder, fen, true, stored
):
    with chess.syzygy.open_tablebase(folder) as oracle:
        assert oracle.probe_dtz(chess.Board(fen.format(0))) == true
    monkeypatch.setattr(chess.syzygy.Tablebase, "get_dtz", lambda *_: stored)
    with endgame_table(CHESS, folder) as table:
        assert table.score(CHESS.position(fen.format(100 - abs(true)))) * true > 0
        assert table.score(CHESS.position(fen.format(101 - abs(true)))) == 0
