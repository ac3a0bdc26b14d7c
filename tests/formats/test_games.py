"""PGN and PDN, against python-chess and pydraughts."""

import csv
import io
import random

import chess.pgn
import pytest

from evallearn import GameRecord, InputError, get_game, open_source, write_games
from evallearn.datasets import NO_SCORE
from evallearn.formats.movetext import MAX_NESTING
from evallearn.formats.sources import FileSource
from evallearn.formats.text import MAX_LINE
from evallearn.games.board import MAX_GAME_PLIES
from evallearn.search.scores import MATE
from tests.support import random_game

SUFFIXES = {"chess": "pgn", "checkers": "pdn"}
GOOD = '[Event "good"]\n[Result "1-0"]\n\n1. e4 e5 1-0\n\n'
# The man on 2 can reach 18 through 9 or through 11.
FORK = '[FEN "B:W6,7,14,15,32:B2"]\n'


def read(path, game=None, **options):
    chunks = list(FileSource(path, game, **options).chunks())
    records = [record for chunk in chunks for record in chunk.batch]
    problems = [problem for chunk in chunks for problem in chunk.problems]
    return records, problems, sum(chunk.plies for chunk in chunks)


@pytest.fixture
def parse(tmp_path):
    def parse_text(text, game="chess", **options):
        (tmp_path / "games").write_text(text, encoding="utf-8")
        return read(tmp_path / "games", game, **options)[:2]

    return parse_text


def words(game, record):
    return get_game(game).position(record.start).line_text(record.moves)


def random_record(game, seed, plies=60, begin=None):
    generator, line = random.Random(seed), random_game(game, seed, plies)
    line = line[generator.choice([0, generator.randrange(len(line))]) if begin is None else begin :]
    scores = [NO_SCORE, 0, -7, 1234, MATE, MATE - 3, MATE - 4, 5 - MATE, 6 - MATE]
    return GameRecord(
        start=str(line[0]),
        moves=[position.last_move for position in line[1:]],
        result=generator.choice([0.0, 0.5, 1.0, 0.75, None]),
        scores=[generator.choice(scores) for _ in line],
        explored=[generator.random() < 0.1 for _ in line[1:]],
        ending=generator.choice(["", "rules", "time", "too long"]),
        tags={"players": ['a "b"] \\', "Петров"], "headers": {"Round": "3"}},
    )


def test_every_reference_pgn_has_its_counts(reference):
    folder = reference / "chess" / "pgn"
    rows = list(csv.DictReader((folder / "counts.tsv").read_text().splitlines(), delimiter="\t"))
    assert {row["file"] for row in rows} == {path.name for path in folder.glob("*.pgn")}
    causes = []
    for row in rows:
        records, problems, plies = read(folder / row["file"])
        assert len(records) + len(problems) == int(row["games"]), row
        assert plies == int(row["mainline_plies"]), row
        causes += [problem.cause for problem in problems]
    assert sum("another variant" in cause for cause in causes) == 6
    assert [cause for cause in causes if "variant" not in cause and "null move" not in cause] == []


@pytest.mark.parametrize("name", ["chesslib-variations", "fishtest", "lichess-export"])
def test_main_lines_are_those_of_python_chess(reference, name):
    path = reference / "chess" / "pgn" / f"{name}.pgn"
    with path.open() as file:
        games = iter(lambda: chess.pgn.read_game(file), None)
        theirs = [[move.uci() for move in game.mainline_moves()] for game in games]
    assert [words("chess", record) for record in open_source(path)] == theirs


def test_tinsleys_one_bad_game_is_named(reference):
    records, [problem], _ = read(reference / "checkers" / "pdn" / "raven_tinsley.pdn")
    assert "Petal 1981, game 18" in problem.cause
    assert problem.line == 5588
    results = [record.result for record in records]
    assert [results.count(result) for result in (1, 0.5, 0)] == [66, 533, 125 - 1]


@pytest.mark.parametrize(
    ("name", "kept", "skipped"),
    [("Tricks_traps_and_shots", 91, 0), ("beginner", 57, 1), ("goulds", 261, 1),
     ("example_gametype21", 1, 0)],
)  # fmt: skip
def test_reference_pdn_counts(reference, name, kept, skipped):
    records, problems, _ = read(reference / "checkers" / "pdn" / f"pdn3_{name}.pdn")
    assert (len(records), len(problems)) == (kept, skipped)
    assert all("uncrowned" in problem.cause for problem in problems)


@pytest.mark.parametrize("game", SUFFIXES)
@pytest.mark.parametrize("seed", range(0, 30, 2))
def test_games_come_back_as_they_were_written(tmp_path, game, seed):
    path = tmp_path / f"round-trip.{SUFFIXES[game]}"
    records = [random_record(game, seed), random_record(game, seed + 1)]
    write_games(game, records, path)
    assert read(path)[:2] == (records, [])


@pytest.mark.parametrize("seed", range(0, 30, 2))
def test_python_chess_reads_our_pgn(tmp_path, seed):
    path, record = tmp_path / "ours.pgn", random_record("chess", seed, 150)
    write_games("chess", [record], path)
    theirs = chess.pgn.read_game(io.StringIO(path.read_text(encoding="utf-8")))
    assert not theirs.errors
    assert theirs.board().fen() == record.start
    assert [move.uci() for move in theirs.mainline_moves()] == words("chess", record)
    for node, score in zip(theirs.mainline(), record.scores[1:], strict=True):
        if abs(score) < 2000:
            assert node.eval().white().score() == score


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_pydraughts_reads_our_pdn(tmp_path, seed):
    import draughts
    from draughts.PDN import PDNReader

    path = tmp_path / "ours.pdn"
    # Its reader doubles the first move of any game whose FEN has Black to move.
    begins = (7, 0) if seed % 4 else (0, 7)
    records = [random_record("checkers", seed + begin, 40, begin) for begin in begins]
    write_games("checkers", records, path)
    games = PDNReader(filename=str(path)).games
    assert [game.moves for game in games] == [words("checkers", record) for record in records]
    board = draughts.Board("english", games[0].tags.get("FEN", "startpos"))
    for move in games[0].moves:
        board.push(draughts.Move(board, pdn_move=move))
    end = get_game("checkers").position(records[0].start).play_all(records[0].moves)
    assert get_game("checkers").position(board.fen).key == end.key


@pytest.mark.parametrize(("reply", "route"), [("15-11", "2x9x18"), ("14-10", "2x11x18")])
def test_a_later_move_settles_a_short_capture(parse, reply, route):
    [record], _ = parse(f"{FORK}1. 2x18 32-28 2. 18-22 {reply} *", "checkers")
    assert words("checkers", record)[0] == route


def test_a_capture_that_nothing_settles_is_not_guessed(parse):
    records, [problem] = parse(f"{FORK}1. 2x18 32-28 *", "checkers")
    assert not records
    assert "'2x18' at ply 1 could be several captures" in problem.cause


def test_pdn_as_people_write_it(parse):
    text = '[Result "1-0"]\n1. 11x15 22 - 18! 2.15-22Redthought (2. 9-14 {)}) 25x18* *'
    [record], _ = parse(text, "checkers")
    assert (words("checkers", record), record.result) == (["11-15", "22-18", "15x22", "25x18"], 1)


def test_pgn_as_people_write_it(parse):
    text = 'My games of 2024\n[White "A \\"B\\""] [Black "C"]\n% aside\n'
    text += "1.e2-e4 e5!? 2.♘f3 $1 +- Nf6 ; 3. d4\n3.Bc4 {two\n[%clk 1] lines} 3...Bc5 4.0-0 ½-½"
    [record], _ = parse(text)
    assert " ".join(words("chess", record)) == "e2e4 e7e5 g1f3 g8f6 f1c4 f8c5 e1g1"
    assert (record.result, record.tags) == (0.5, {"players": ['A "B"', "C"]})


def test_a_tag_need_not_be_escaped(parse):
    [record], _ = parse('[White "Bob "the rook" Ng"]\n[Black "C:\\"]\n*')
    assert record.tags["players"] == ['Bob "the rook" Ng', "C:\\"]


def test_records_of_tags_alone_are_told_apart(parse):
    records, _ = parse('[Event "a"]\n[Result "0-1"]\n\n' + GOOD)
    assert [(len(record.moves), record.result) for record in records] == [(0, 0), (2, 1)]


def test_a_search_score_is_the_movers_and_belongs_before_the_move(parse):
    text = "1. e4 {+0.31/12 0.1s} e5 {+0.20/9} 2. Nf3 {book} Nc6 {-M4/20} 3. d4 {2/3 of games} *"
    [record], _ = parse(text)
    assert record.scores == [31, -20, NO_SCORE, MATE - 4, NO_SCORE, NO_SCORE]
    assert record.explored == [False, False, True, False, False]
    assert parse(text, score_view="white")[0][0].scores[:2] == [31, 20]


def test_an_eval_is_whites_and_belongs_after_the_move(parse):
    [record], _ = parse("1. e4 {[%eval 0.3]} e5 { [%clk 1] [%eval -1.05,20] } 2. f3 {[%eval #-2]}")
    assert record.scores == [NO_SCORE, 30, -105, 3 - MATE]


@pytest.mark.parametrize(
    ("moves", "line", "cause"),
    [
        ("1. e4 e5\n2. Ke3 *", 3, "'Ke3' at ply 3 is illegal"),
        ("1. e4 Sf9 *", 2, "is not a move"),
        ("1. e4 -- *", 2, "null move"),
        ("1. d4 d5 2. Nf3 e6 3. Nd2 *", 2, "ambiguous"),
        ("1. e4 { e5 *", 1, "comment is never closed"),
        ("1. e4 ( e5 *", 1, "variation is never closed"),
        ("1. e4 " + "(" * (MAX_NESTING + 1) + ")" * (MAX_NESTING + 1) + " *", 2, "nested at most"),
        ('[Result "0-1"] 1. e4 1-0', 1, "yet it ends in 1-0"),
        ('[FEN "8/8/8/8/8/8/8/8 w - -"] *', 1, "king"),
        ("Nf3 Nf6 Ng1 Ng8 " * (MAX_GAME_PLIES // 4 + 1) + "*", 2, "at most 8,192 plies"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_game_is_named_and_spoils_no_other(parse, moves, line, cause):
    records, [problem] = parse(f'[Event "bad"]\n{moves}\n\n{GOOD}')
    assert [record.tags["headers"]["Event"] for record in records] == ["good"]
    assert problem.line == line
    assert problem.cause.startswith('"bad"')
    assert cause in problem.cause


def test_a_game_of_1000_moves_and_the_deepest_variation_are_read(parse):
    nested = "(1. d4 " * MAX_NESTING + ")" * MAX_NESTING
    [record], _ = parse(f"1. Nf3 {nested} Nf6 Ng1 Ng8 " + "Nf3 Nf6 Ng1 Ng8 " * 499 + "*")
    assert len(record.moves) == 2000


def test_an_endless_line_is_refused(parse):
    with pytest.raises(InputError, match="line 6: a line may have at most 1,048,576 characters"):
        parse(GOOD + "x" * (MAX_LINE + 1))


def test_other_games_are_refused(parse):
    with pytest.raises(InputError, match="holds chess, not checkers"):
        parse(GOOD, "checkers")
    assert "GameType 20" in parse('[GameType "20"]\n1. 32-28 *', "checkers")[1][0].cause
