import sys
from pathlib import Path

import chess
import chess.engine
import numpy as np
import pytest

from evallearn import (
    Choice,
    Dataset,
    DataWarning,
    InputError,
    Limit,
    endgame_table,
    label,
    self_play,
)
from evallearn.datasets import NO_SCORE
from evallearn.players.player import ForfeitError
from evallearn.training.labels import td_returns
from tests.support import program


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    return Dataset(self_play("checkers", 12, folder, player="random", adjudicate=False).path)


def positions(dataset):
    for record in dataset:
        position = dataset.game.position(record.start)
        for move, score in zip([*record.moves, None], record.scores, strict=True):
            yield position, score
            position = position if move is None else position.play(move)


class Counter:
    """Scores a position by its mover's number of moves, and breaks down to order."""

    def __init__(self, failing_calls=(), error=ForfeitError):
        self.calls, self.failing_calls, self.error = 0, failing_calls, error

    def choose(self, position):
        self.calls += 1
        if self.calls in self.failing_calls:
            raise self.error("it broke")
        return Choice(position.legal_moves()[0], len(position.legal_moves()))


def test_every_position_gets_the_teachers_score_from_the_first_players_view(games, tmp_path):
    result = label(games, tmp_path, teacher=Counter())
    assert [(x.moves, x.result) for x in Dataset(tmp_path)] == [(x.moves, x.result) for x in games]
    for position, score in positions(Dataset(tmp_path)):
        expected = len(position.legal_moves()) * (1 - 2 * position.side)
        assert score == (NO_SCORE if position.is_over() else expected)
    assert result.scored == result.positions - result.games


def test_labels_do_not_depend_on_the_jobs(games, tmp_path):
    for jobs in (1, 3):
        label(games, tmp_path / str(jobs), teacher="material,nodes=100", jobs=jobs)
    assert list(Dataset(tmp_path / "1")) == list(Dataset(tmp_path / "3"))


def test_stockfish_labels_a_file(cli, tmp_path):
    path, fen = program("stockfish"), "4k3/3qp3/8/8/8/8/3PP3/4K3 b - - 0 1"
    (tmp_path / "one.epd").write_text(f"{fen} [0.0]\n")
    command = ["label", tmp_path / "one.epd", "--teacher", f"uci:{path}", "--depth", 5]
    assert cli(*command, "--out", tmp_path / "out", "--json").json["scored"] == 1
    with chess.engine.SimpleEngine.popen_uci(path) as engine:
        found = engine.play(
            chess.Board(fen), chess.engine.Limit(depth=5), info=chess.engine.INFO_SCORE
        )
    assert [x.scores for x in Dataset(tmp_path / "out")] == [[found.info["score"].white().score()]]


def test_a_table_makes_the_td_labels_exact_even_in_badly_played_games(games, tmp_path):
    result, table = label(games, tmp_path, tables=4), endgame_table("checkers", 4)
    returns = np.concatenate([td_returns(batch, 0.85) for batch in Dataset(tmp_path).batches()])
    exact = [
        (found, 0.5 + np.sign(table.score(position)) * (0.5 - position.side))
        for (position, _), found in zip(positions(games), returns, strict=True)
        if table.score(position) is not None
    ]
    assert len(exact) == result.exact > 50
    assert [found for found, _ in exact] == pytest.approx([value for _, value in exact])


def test_syzygy_corrects_a_positions_result(reference, tmp_path):
    lines = [
        "8/8/8/3k4/8/8/8/R3K3 b - - [0.5]",
        "k7/8/8/8/8/8/P7/K7 w - - [1.0]",
        f"{chess.STARTING_FEN} [0.0]",
    ]
    (tmp_path / "in.epd").write_text("\n".join(lines))
    label(tmp_path / "in.epd", tmp_path / "out", tables=reference / "chess" / "syzygy")
    assert [record.result for record in Dataset(tmp_path / "out")] == [1, 0.5, 0]


def test_a_teachers_failure_costs_one_position(games, tmp_path):
    with pytest.warns(DataWarning, match="no score for 1 positions.*it broke"):
        result = label(games, tmp_path, teacher=Counter([7]))
    assert (result.unscored, result.scored) == (1, result.positions - result.games - 1)


def test_an_interrupted_run_resumes(games, tmp_path):
    whole = label(games, tmp_path / "whole", teacher=Counter())
    with pytest.raises(OSError, match="broke"):
        label(games, tmp_path / "out", teacher=Counter([500], OSError), jobs=1)
    assert 0 < label(games, tmp_path / "out", teacher=Counter(), resume=True).scored < whole.scored
    assert list(Dataset(tmp_path / "out")) == list(Dataset(tmp_path / "whole"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give a teacher"),
        ({"teacher": "random"}, "gives no scores"),
        ({"teacher": "material", "limit": Limit(clock=1)}, "a teacher's limit"),
    ],
)
def test_a_useless_request_is_refused(games, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        label(games, tmp_path, **settings)


def test_a_teacher_that_scores_for_white_is_refused_and_nothing_is_kept(tmp_path):
    self_play("chess", 20, tmp_path / "games", player="random", adjudicate=False)
    script = Path(__file__).with_name("white_view_teacher.py")
    teacher = f'uci:"{sys.executable}" "{script}"'
    with pytest.raises(InputError, match=r"backward scores.*side to move"):
        label(tmp_path / "games", tmp_path / "labelled", teacher=teacher, jobs=1)
    assert not (tmp_path / "labelled").exists()


def test_the_source_is_never_overwritten(games):
    with pytest.raises(InputError, match="is an input of this command"):
        label(games, games.path, teacher="material", force=True)
    assert games.summary().games == 12
