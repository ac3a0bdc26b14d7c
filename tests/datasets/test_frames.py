import chess
import pandas as pd
import pytest

from evallearn import Dataset, Limit, match, tournament

QUICK = Limit(nodes=30)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    return match("chess", "material", "random", pairs=3, limit=QUICK, out=folder), Dataset(folder)


def test_python_chess_replays_each_row_to_its_result(played):
    frame = played[0].games.to_pandas()
    assert list(frame["first"]) == ["material", "random"] * 3
    for row in frame.itertuples():
        board = chess.Board(row.start)
        for move in row.moves.split():
            board.push_uci(move)
        assert (board.is_checkmate(), len(board.move_stack)) == (row.result != 0.5, row.plies)
    assert frame.equals(played[1].to_pandas())


def test_games_can_be_indexed(played):
    listed = list(played[1])
    for games in (played[0].games, played[1]):
        assert [games[0], games[4], games[-1]] == [listed[0], listed[4], listed[5]]
        for outside in (6, -7):
            with pytest.raises(IndexError):
                games[outside]


def test_results_join_into_one_table(played):
    event = tournament("checkers", ["material", "zero", "random"], pairs=1, limit=QUICK)
    assert list(event.to_pandas().elo) == [each.elo for each in event.ratings]
    assert len(event.games.to_pandas()) == 6
    joined = pd.concat([x.to_pandas() for x in (played[0], *event.matches)])
    assert list(joined.b) == ["random", "zero", "random", "random"]
    assert joined.elo.iloc[0] == played[0].elo
