"""A match's file of games: what it says, when it is written, and what it may replace."""

import datetime
import gzip
import re

import chess.pgn
import pytest

from evallearn import DataWarning, InputError, Limit, Model, match, open_source, read_match
from evallearn.datasets import NO_SCORE

PLAYERS, QUICK = ("material,nodes=300", "material"), Limit(nodes=40)
SHORT = ["material", "random", "--pairs", 1, "--depth", 1]


def pgn(*games):
    """Each game is White, Black, the result, and optionally the round."""
    return "".join(
        f'[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]\n[Round "{"".join(more)}"]\n\n'
        f"1. {'abcdefgh'[number]}3 {result}\n\n"
        for number, (white, black, result, *more) in enumerate(map(str.split, games))
    )


def comment(node):
    return " ".join(node.comments) if hasattr(node, "comments") else node.comment  # by version


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    file = tmp_path_factory.mktemp("saved") / "games.pgn"
    return match("chess", *PLAYERS, pairs=6, limit=QUICK, random_moves=0.02, save_games=file), file


def test_each_move_has_its_score_depth_and_time(played):
    with played[1].open() as text:
        games = list(iter(lambda: chess.pgn.read_game(text), None))
    assert [game.headers["Round"] for game in games] == list("112233445566")
    date = datetime.datetime.strptime(games[0].headers["Date"], "%Y.%m.%d")
    assert (datetime.datetime.now() - date).days in (0, 1)
    depths = {name: [] for name in PLAYERS}
    for game in games:
        for node in (x for x in game.mainline() if comment(x)):
            found = re.match(r"[-+](?:\d+\.\d\d|M\d+)/(\d+)\s\d+\.\d{3}s", comment(node))
            depths[game.headers["Black" if node.turn() else "White"]].append(int(found[1]))
    deep, shallow = (sum(each) / len(each) for each in depths.values())
    assert deep > shallow + 0.5


def test_the_importer_reads_back_the_same_games_and_scores(played, recwarn):
    def essence(record):
        return record.start, [*record.moves], [*record.scores], [*record.explored], record.result

    assert list(map(essence, open_source(played[1]))) == list(map(essence, played[0].games))
    assert any(30_000 < abs(x) < -NO_SCORE for x in played[0].games.scores.tolist())
    assert not [x for x in recwarn if "comment" in str(x.message)]


def test_time_controls_and_book_moves_are_marked(cli, tmp_path):
    (tmp_path / "book.pgn").write_text("1. e4 e5 *")
    options = ["--openings", tmp_path / "book.pgn", "--pairs", 1, "--max-plies", 4, "--force"]
    options += ["--clock", "40/0.5+0.01", "--save-games", file := tmp_path / "games.pgn"]
    assert "40 moves in 0.5 s" in cli("match", "chess", "material", "random", *options).out
    assert file.read_text().count('[TimeControl "40/0.5+0.01"]') == 2
    assert file.read_text().count("1. e4 {book} 1... e5 {book} 2. ") == 2
    cli("tournament", "chess", "material,movetime=2", "random", *options)
    assert '[WhiteTimeControl "0.002/move"]\n[BlackTimeControl "40/0.5+0.01"]' in file.read_text()


@pytest.mark.parametrize("name", ["games.pgn", "games.pgn.gz"])
def test_the_games_so_far_outlast_a_failure(tmp_path, name):
    class Brief:
        games = 0

        def new_game(self):
            self.games += 1
            if self.games == 5:
                raise ZeroDivisionError

        def choose(self, position):
            return position.legal_moves()[0]

    file = tmp_path / name
    with pytest.raises(ZeroDivisionError):
        match("chess", Brief(), "random", pairs=3, max_plies=4, save_games=file, jobs=1)
    data = file.read_bytes()
    assert (gzip.decompress(data) if name.endswith("gz") else data).count(b"[Result") == 4


def test_each_pair_is_in_the_file_before_the_next_is_counted(tmp_path, monkeypatch):
    file, seen = tmp_path / "games.pgn", []
    monkeypatch.setattr(
        "tqdm.tqdm.update", lambda _: seen.append(file.read_text().count("[Result"))
    )
    match("chess", "material", "random", pairs=3, limit=QUICK, max_plies=4, save_games=file)
    assert seen == [2, 4, 6]


def test_stats_of_the_file_are_those_of_the_match(cli, played):
    found, expected = cli("stats", played[1], "--json").json, played[0].to_json()
    for key in ("wins", "draws", "losses", "elo", "elo_low", "los"):
        assert found[key] == expected[key]
    turned = read_match(played[1], ["material"])
    assert turned.stats.pentanomial == played[0].stats.pentanomial[::-1]


def test_games_that_ended_out_of_order_are_paired_by_their_rounds(tmp_path):
    file = tmp_path / "games.pgn"
    games = ["a b 1-0 1", "a b 0-1 2", "b a 1-0 2", "b a 0-1 1", "a b 1-0 3", "b a * 3"]
    file.write_text(pgn(*games, "c a 1-0", "a c 1/2-1/2"))
    with pytest.warns(DataWarning, match="left out 2"):
        found = read_match(file, ["a", "b"])
    assert (found.stats.pentanomial, found.wins, found.losses) == ((1, 0, 0, 0, 1), 2, 2)
    assert read_match(file, ["c"]).stats.pentanomial == (0, 0, 0, 1, 0)
    with pytest.raises(InputError, match="among: 'a', 'b', 'c'"):
        read_match(file)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (pgn("a a 1-0", "a a 0-1"), "cannot be told apart"),
        (pgn("a b 1-0", "a b 1-0"), "colours swapped"),
        (pgn("a b 1-0").replace("3 1-0", "3 0-1"), "disagree"),
        ('[Termination "decided"]\n' + pgn("a b *"), "quick match"),
    ],
)
def test_a_file_that_is_no_match_is_refused(cli, tmp_path, text, cause):
    (tmp_path / "games.pgn").write_text(text)
    done = cli("stats", tmp_path / "games.pgn")
    assert (done.status, cause in done.err) == (2, True)


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_resume_replaces_only_the_file_of_the_games_that_it_resumes(cli, tmp_path, command):
    own, other, mine = tmp_path / "own.pgn", tmp_path / "other.pgn", pgn("a b 1-0")

    def resume(file, folder="games"):
        options = ["--resume", "--save-games", file, "--out", tmp_path / folder]
        return cli(command, "chess", *SHORT, *options).status

    other.write_text(mine)
    assert cli(command, "chess", *SHORT, "--resume", "--save-games", other).status == 2
    assert (resume(other), resume(own), resume(other)) == (2, 0, 2)
    whole = own.read_text()
    assert (other.read_text(), resume(own, "new")) == (mine, 2)
    own.write_text(whole[:-100])
    assert (resume(own), own.read_text()) == (0, whole)
    own.write_text(whole + mine)
    assert (resume(own), own.read_text()) == (2, whole + mine)


@pytest.mark.parametrize("command", ["match", "tournament"])
@pytest.mark.parametrize(
    "arguments",
    [
        "material --openings book.pgn,plies=2 --save-games book.pgn",
        "material --openings book.pgn --save-games link.pgn",
        "material,book=book.pgn --save-games ./book.pgn",
        "run/model.json,depth=1 --save-games run/model.json",
        "mcts,model=run --save-games run/model.json",
        "run --out run",
        "run/model.json --out run",
    ],
)
def test_no_output_replaces_an_input(cli, tmp_path, monkeypatch, command, arguments):
    monkeypatch.chdir(tmp_path)
    Model.material("chess").save("run/model.json")
    (tmp_path / "run" / "run.json").write_text('{"format": "evallearn-run", "version": 1}')
    (tmp_path / "book.pgn").write_text("1. e4 e5 *")
    (tmp_path / "link.pgn").symlink_to("book.pgn")
    before = {x: x.read_bytes() for x in tmp_path.rglob("*.*")}
    done = cli(command, "chess", "random", *arguments.split(), "--pairs", 1, "--force")
    assert (done.status, "input" in done.err) == (2, True)
    assert {x: x.read_bytes() for x in tmp_path.rglob("*.*")} == before
