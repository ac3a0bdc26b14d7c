"""Other programs' scores and results: each is read right, or its loss is said."""

import json
import warnings
from pathlib import Path

import chess
import pytest

from evallearn import DataWarning, InputError, import_files, open_source
from evallearn.datasets import NO_SCORE
from evallearn.formats.sources import FileSource
from evallearn.games.chess.chess960 import find_chess960
from evallearn.search.scores import MATE

SAMPLES = Path(__file__).parent / "samples"
RUY_LOPEZ = [31, 28, 35, 30, 42, 38]
FEN = "4k3/8/8/8/8/8/3PP3/R3K3 b - -"
N = NO_SCORE

pytestmark = pytest.mark.filterwarnings("error::evallearn.errors.DataWarning")


def scores(records):
    return [score for record in records for score in record.scores]


@pytest.fixture
def parse(tmp_path):
    def parse_text(text, game="chess", **options):
        (tmp_path / "data").write_text(text, encoding="utf-8")
        return list(FileSource(tmp_path / "data", game, **options))

    return parse_text


def commented(*comments):
    moves = ["1. e4", "e5", "2. Nf3", "Nc6", "3. Bb5", "a6"]
    return (
        " ".join(f"{move} {{{text}}}" for move, text in zip(moves, comments, strict=False)) + " *"
    )


@pytest.mark.parametrize(
    ("name", "expected", "results"),
    [
        ("eval-centipawns.pgn", [N, *RUY_LOPEZ], [1]),
        ("openbench-comments.pgn", [*RUY_LOPEZ, N], [1]),
        ("openbench-compact.pgn", [*RUY_LOPEZ, N], [1]),
        ("wv-comments.pgn", [*RUY_LOPEZ, N], [1]),
        ("eval-m-mate.pgn", [N, -30, -20, 1 - MATE, N], [0]),
        ("scores-as-results.csv", [4, 90, -50], [None] * 3),
        ("cp-and-mate.csv", [40, MATE - 28, -500], [None] * 3),
        ("evals.jsonl", [40, MATE - 28, -500], [None] * 3),
        ("three.plain", [40, 900, -500], [0.5, 1, 0]),
        ("score-none.txt", [N, 900, -500], [0.5, 1, 0]),
        ("mate-scores.epd", [MATE - 1, MATE - 3], [None] * 2),
        ("c1-result.epd", [N] * 3, [0.5, 1, 0]),
        ("c9-moves.epd", [N] * 2, [None] * 2),
        ("clock-remark.epd", [N] * 2, [None] * 2),
        ("nul-ended.epd", [N] * 3, [None] * 3),
    ],
)
def test_samples(tmp_path, name, expected, results):
    found = import_files("chess", SAMPLES / name, tmp_path / "out")
    assert scores(found.dataset) == expected
    assert [record.result for record in found.dataset] == results
    counts = len(expected) - expected.count(N), len(results) - results.count(None)
    assert (found.to_json()["scores"], found.to_json()["results"]) == counts


@pytest.mark.parametrize(("name", "plies"), [("no-tags.pgn", [3, 3]), ("spellings.pdn", [2, 2, 3])])
def test_games_with_no_terminator_are_told_apart(name, plies):
    assert [len(record.moves) for record in open_source(SAMPLES / name)] == plies


def test_a_first_move_number_may_be_repeated_within_a_game(parse):
    for text in ("1. e4 {a}\n\n1... e5 *", "1. e4 {a}\n\n1. ... e5 *", "1. e4 e5 (1. d4) *"):
        assert [len(record.moves) for record in parse(text)] == [2]


@pytest.mark.parametrize(
    ("comments", "options", "expected"),
    [
        (["[%eval 31]", "[%eval -5]"], {}, [N, 31, -5]),
        (["[%eval 1]", "[%eval 0.5]"], {}, [N, 100, 50]),
        (["[%eval 1]", "[%eval 2]"], {"score_unit": "centipawns"}, [N, 1, 2]),
        (["[%eval 0,31]", "[%eval -0,28]"], {}, [N, 31, -28]),
        (["[%eval 0,31]", "[%eval 0,28]"], {"score_unit": "pawns"}, [N, 31, 28]),
        (["[%eval 0,31]", "[%eval 0,28]"], {"score_unit": "centipawns"}, [N, 0, 0]),
        (["[%eval 32765,9]", "[%eval -32766,9]"], {}, [N, MATE - 2, 1 - MATE]),
        (["[%clk 0:01:00] +0.31/12", "(e7e5 g1f3) -0.28/12 3"], {}, [31, 28, N]),
        (["+M5 14/22 310 9", "-M4 14/22 310 9"], {}, [MATE - 5, MATE - 4, N]),
        (["d=9, wv=M5,", "d=9, wv=-M4,"], {}, [MATE - 5, 4 - MATE, N]),
        (["+31/12", "-28/12"], {}, [31, 28, N]),
        (["31/12", "-28/12"], {"score_unit": "centipawns"}, [31, 28, N]),
        (["+0.31", "+0.28"], {}, [N, 31, 28]),
        (["+0.31", "+0.28"], {"score_view": "mover"}, [31, -28, N]),
        (["0.52s", "a win by 6.5 to 3.5, in 1.e4 openings"], {}, [N, N, N]),
    ],
)
def test_scores_in_comments(parse, comments, options, expected):
    assert scores(parse(commented(*comments), **options)) == expected


@pytest.mark.parametrize(
    "comments",
    [
        ["+0.31"],
        ["Stockfish: 20:+0.31", "Stockfish: 20:+0.28"],
        ["eval=31", "eval=28"],
        ["31/12", "28/12"],
        ["[%evp 0,2,19,31,28]"],
        ["[%eval 0,31]", "[%eval 0,28]"],
    ],
)
def test_comments_that_look_like_scores_are_warned_of(parse, comments):
    with pytest.warns(DataWarning, match="look like scores and were not read"):
        assert set(scores(parse(commented(*comments)))) == {N}


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ("0,4,19,31,\n-28,32767,-29997", [19, 31, -28, N, 3 - MATE]),
        ("1,3,31,28,30000", [N, 31, 28, MATE, N]),
    ],
)
def test_chessbase_s_profile_scores_each_position(parse, profile, expected):
    game = f'[Event "?"]\n{{[%evp {profile}]}} 1. e4 e5 2. Nf3 Nc6'
    assert scores(parse(game + " *")) == expected
    assert scores(parse(game + " {[%eval 45,20]} *")) == [*expected[:-1], 45]


@pytest.mark.parametrize("profile", ["0,2,19,31", "0,3,19,31,28,35", "0,2,19,31,0.5"])
def test_a_profile_that_does_not_fit_its_game_is_warned_of(parse, profile):
    with pytest.warns(DataWarning, match="evp.* look like scores and were not read"):
        assert scores(parse(f'[Event "?"]\n{{[%evp {profile}]}} 1. e4 e5 *')) == [N] * 3


def test_real_files_raise_no_false_alarm(reference):
    patterns = ("chess/pgn/*.pgn", "checkers/pdn/pdn3*", "chess/suites/*", "chess/perft/*.epd")
    for path in (path for pattern in patterns for path in reference.glob(pattern)):
        source = FileSource(path)
        with warnings.catch_warnings(action="ignore"):
            assert next(source.chunks()).bookmark
        assert "unread" not in source.doubts


@pytest.mark.parametrize(
    ("termination", "last", "ending"),
    [
        ("Time forfeit", "1-0", "time"),
        ("Crash won on time", "1-0", "time"),
        ("Crash won - game abandoned", "1-0", "forfeit: abandoned"),
        ("Crash won by resignation", "1-0", "Crash won by resignation"),
        ("Abandoned", "1-0", "forfeit: abandoned"),
        ("stalled connection", "1-0", "forfeit: crash"),
        ("illegal move", "1-0", "forfeit: illegal move"),
        ("Rules infraction", "1-0", "forfeit: rules infraction"),
        ("forfeit: it died", "1-0", "forfeit: it died"),
        ("Normal", "{Black resigns.} 1-0", "rules"),
        ("", "{+0.1/9 0.1s, Black loses on time} 1-0", "time"),
        ("", "{Black loses on time (12ms overrun)} 1-0", "time"),
        ("", "1-0 {Black forfeits on time}", "time"),
        ("", "{White wins on time.} 1-0", "time"),
        ("", "Blackoversteppedthetimecontrol 1-0", "time"),
        ("", "{Black disconnects} 1-0", "forfeit: crash"),
        ("", "{Black's connection stalls} 1-0", "forfeit: crash"),
        ("", "{Black makes an illegal move: e7e4} 1-0", "forfeit: illegal move"),
        ("", "{Black left the game.} 1-0", "forfeit: abandoned"),
        ("", "{just in time, the attack crashes through} 1-0", ""),
    ],
)
def test_forfeits_are_recorded(parse, termination, last, ending):
    tags = f'[White "Crash"]\n[Termination "{termination}"]\n'
    assert parse(f"{tags}1. e4 {{once lost on time}} e5 2. d4 {last}")[0].ending == ending


def test_the_sample_time_forfeit_is_recorded():
    assert [record.ending for record in open_source(SAMPLES / "time-forfeit.pgn")] == ["time"]


def test_a_column_is_named_or_warned_of(cli, tmp_path):
    command = "import", "chess", SAMPLES / "unknown-score-column.csv", "--out", tmp_path / "out"
    with warnings.catch_warnings(action="always"):
        [warning] = cli(*command, "--json").json["warnings"]
    assert "--columns score=stockfish_eval" in warning
    named = cli(*command, "--force", "--columns", "score=stockfish_eval")
    assert "read 3 scores and 0 results" in named.out
    assert scores(open_source(tmp_path / "out")) == [40, 900, -500]
    for columns, cause in (("score=x", "has no column 'x'"), ("scor=x", "Did you mean 'score'")):
        assert cause in cli(*command, "--force", "--columns", columns).err


def test_scores_never_pass_for_results(parse):
    rows = f"{FEN},0.04\n{FEN},0.9\n"
    for text in (
        f"board,y\n{rows}",
        f"board,y\n,pawns\n{rows}",
        f"{rows}{FEN},-0.5",
        f"fen,label\n{FEN},35\n{FEN},-80\n{FEN},0",
    ):
        with pytest.raises(InputError, match="columns='score="):
            parse(text)
    assert scores(parse(f"board,y\n{rows}", columns={"score": "y"})) == [4, 90]
    assert scores(parse(f"fen,label\n{rows}", columns="score=label")) == [4, 90]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (f"fen,result,static_eval\n{FEN},1,35", "not read: static_eval"),
        (f"fen,id,y\n{FEN},1,35", "not read: y"),
        (f"{FEN} bm Kd7; eval 35;", "label that was not read"),
        (f"{FEN} e8d7 35 1.0", "label that was not read"),
        (json.dumps({"fen": FEN, "sf_eval": 35}), "not read: sf_eval"),
        (f"{FEN} | 0 | 1.0\n" * 10, "all 0, and are taken as none"),
    ],
)
def test_labels_that_are_not_read_are_warned_of(parse, text, warning):
    with pytest.warns(DataWarning, match=warning):
        assert set(scores(parse(text))) == {N}


def test_a_suite_keeps_every_position_and_its_few_labels(parse):
    tails = [' bm Kd7; c0 "a; b', ' c2 "10"; 00:03', " dm 2;", " ce -35;"] + [" bm Kd7;"] * 30
    assert scores(parse("\n".join(FEN + tail for tail in tails))) == [N, N, 3 - MATE, 35] + [N] * 30


def test_lichess_s_deepest_evaluation_is_taken(parse):
    evals = [{"pvs": [{"cp": cp}, {"cp": 0}], "depth": depth} for cp, depth in ((5, 9), (7, 30))]
    line = json.dumps({"fen": FEN, "evals": evals})
    with pytest.warns(DataWarning, match="line 2: .* is not a sound JSON record"):
        assert scores(parse(f"{line}\n{line[:-9]}")) == [7]


def test_a_plain_file_resumes_between_records_and_names_a_cut(monkeypatch, tmp_path):
    monkeypatch.setattr("evallearn.formats.text._BLOCK", 50)
    (tmp_path / "cut").write_text((SAMPLES / "three.plain").read_text().removesuffix("e\n"))
    chunks = list(FileSource(tmp_path / "cut").chunks())
    assert [(x.line, x.cause) for x in chunks[-1].problems] == [(13, "the record is cut short")]
    for index, chunk in enumerate(chunks):
        later = [*chunks[: index + 1], *FileSource(tmp_path / "cut").chunks(chunk.bookmark)]
        assert scores(record for each in later for record in each.batch) == [40, 900]


def test_chess960_is_refused_by_name(cli, parse, tmp_path):
    sample = SAMPLES / "chess960.epd"
    for command in (
        ("import", "chess", sample, "--out", tmp_path / "out"),
        ("match", "chess", "random", "random", "--openings", sample),
    ):
        refused = cli(*command)
        assert (refused.status, "another variant, 'Chess960'" in refused.err) == (2, True)
    with pytest.warns(DataWarning, match="Chess960"):
        assert not parse(f'[FEN "{sample.read_text().splitlines()[0]}"]\n1. e4 *')


def test_chess960_is_told_as_python_chess_tells_it():
    boards = [chess.Board.from_chess960_pos(number) for number in range(960)]
    unusual = [n for n, board in enumerate(boards) if board.has_chess960_castling_rights()]
    assert find_chess960([board.fen() for board in boards]) == unusual
    assert len(find_chess960([board.shredder_fen() for board in boards])) == 960
    assert find_chess960(["r4rk1/8/8/8/8/8/8/R4RK1 w KQkq -", "", "x", "a\nb"]) == []
