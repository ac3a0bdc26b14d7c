"""What docs/limits.md promises: the extremes that work, and the refusals just beyond."""

import random

import chess
import chess.pgn
import pytest

from evallearn import Dataset, InputError, Limit, analyse, feature, get_game, match, self_play
from evallearn.formats.game_writing import write_games
from evallearn.players import Choice, Player
from evallearn.players.player import Seat
from tests.support import random_model

CHESS = get_game("chess")
MOST_MOVES = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"


def test_the_218_move_position(tmp_path):
    position = CHESS.position(MOST_MOVES)
    texts = sorted(map(position.move_text, position.legal_moves()))
    assert texts == sorted(move.uci() for move in chess.Board(MOST_MOVES).legal_moves)
    assert len(texts) == 218
    for player in ("material", random_model("chess", "material,mobility,king_safety", 0)):
        assert analyse("chess", position, player=player, limit=Limit(depth=4)).mate == 1
    self_play("chess", 4, tmp_path, openings=[MOST_MOVES], limit=Limit(depth=2), exploration=0)
    assert Dataset(tmp_path).summary().mean_result == 1


class DawdlingSeat(Seat):
    """Gives no check, takes nothing, and moves a pawn only to stave off the fifty-move rule."""

    def __init__(self):
        self._generator = random.Random(0)

    def choose(self, position, limit):
        def haste(move):
            after, before = position.play(move), position.board
            takes = after.board.occupied().bit_count() != before.occupied().bit_count()
            is_untimely = (after.board.halfmove_clock == 0) != (before.halfmove_clock >= 85)
            return 4 * after.is_over() + 2 * (takes or after.board.forcing) + is_untimely

        moves = sorted(position.legal_moves())
        self._generator.shuffle(moves)
        calm = next((move for move in moves if haste(move) == 0), None)
        return Choice(min(moves, key=haste) if calm is None else calm)


class Dawdler(Player):
    def seat(self, game, limit, stop, random):
        return DawdlingSeat()


def test_a_game_of_1000_moves_is_played_stored_written_and_continued(tmp_path):
    options = {"random_plies": 0, "exploration": 0, "max_plies": 2000}
    assert self_play("chess", 1, tmp_path / "long", player=Dawdler(), **options).positions == 2001
    (record,) = Dataset(tmp_path / "long")
    end = CHESS.position().play_all(record.moves)
    write_games("chess", [record], tmp_path / "long.pgn")
    with (tmp_path / "long.pgn").open() as text:
        board = chess.Board()
        for move in chess.pgn.read_game(text).mainline_moves():
            board.push(move)
    assert (board.board_fen(), board.fullmove_number) == (str(end).split()[0], 1001)
    result = match("chess", "material", "random", pairs=1, limit=Limit(depth=3), openings=[end])
    assert [(len(x.moves) > 2000, x.ending) for x in result.games] == [(True, "rules")] * 2


def test_a_game_beyond_the_limit_is_refused():
    there_and_back = CHESS.position().play_all(["g1f3", "g8f6", "f3g1", "f6g8"]).history()[1]
    longest = CHESS.position().play_all(there_and_back * 2048)
    with pytest.raises(InputError, match="at most 8,192 plies"):
        longest.play("e2e4")


def test_a_table_beyond_the_limit_is_refused():
    def vast(board, side, terms):
        terms.add(0, 1)

    with pytest.raises(InputError, match="8,388,608"):
        feature("chess", 8_388_609)(vast)


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("analyse chess --player material --depth 101", "to 100,"),
        ("analyse chess --player material,hash=65537", "65,536"),
        ("perft chess 65", "to 64,"),
        ("match chess material random --pairs 1000001", "1,000,000,"),
        ("match chess material random --jobs 4097", "4,096"),
        ("selfplay chess --out x --games 1000000001", "1,000,000,000"),
        ("selfplay chess --out x --games 1 --max-plies 8193", "8,192"),
    ],
)
def test_an_option_beyond_its_limit_is_refused(cli, command, limit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli(*command.split())
    assert (done.status, limit in done.err) == (2, True), done.err
