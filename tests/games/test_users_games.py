import pytest

from evallearn import InputError, Limit, Model, analyse, check_game, get_game, load_plugin, perft
from tests.plugin_support import EXAMPLES, forget_user_code, forgetful  # noqa: F401
from tests.support import random_game

CONNECT_FOUR = EXAMPLES / "connect_four.py"
COUNTING = """\
from evallearn import Game, register_game
from evallearn.games import Board
from evallearn.native import Array, sized
class Pile(Board):
    left: Array[int] = sized(1)
@register_game
class Counting(Game):
    name, board_type, start = "counting", Pile, "9 0"
    def generate(board, moves):
        for take in range(1, min(board.left[0], 2) + 1):
            moves.add(take)
    def play(board, move):
        board.left[0] -= move
        board.side = 1 - board.side
        board.key = 2 * board.left[0] + board.side
    def outcome(board):
        return 2 * board.side - 1
    def read(self, text, board):
        board.left[0], board.side = map(int, text.split())
        board.key = 2 * board.left[0] + board.side
    def write(self, board):
        return f"{board.left[0]} {board.side}"
"""


def counting(tmp_path, old="", new=""):
    assert old in COUNTING
    (tmp_path / "game.py").write_text(COUNTING.replace(old, new, 1))
    load_plugin(tmp_path / "game.py")
    return get_game("counting")


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_the_built_in_games_conform(game):
    assert check_game(game, games=2) > 50


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("def outcome", "def result", 6, "must define outcome"),
        ("play(board", "play(self, board", 6, r"play\(board, move\) as a static method"),
        ('"counting"', '"chess"', 6, "built-in"),
        ('"counting"', '"../x"', 6, "needs a name"),
        ("left: Array[int] = sized(1)", "left: Board", 6, "only numbers"),
        ('"9 0"', '"nine"', 19, "ValueError.*reading 'nine'"),
        ('"9 0"', '"9 5"', 18, "side must be 0 or 1"),
        ('"9 0"', '"0 0"', 9, "start must have a move"),
        ("moves.add(take)", "moves.add(-take)", 9, "not be negative"),
        ("moves.add(take)", "moves.add(1)", 9, "listed twice"),
        ("moves.add(take)", "while True: moves.add(take)", 11, "IndexError"),
        ("moves.add(take)", "moves.add(take.bit_length())", 11, "cannot be compiled"),
        ("left[0] -= move", "left[move] -= move", 13, "IndexError"),
        ("board.left[0] -= move", "while True: move += 0", 13, "still running"),
        ("side = 1 - board.side", "side += 1", 12, "side must be 0 or 1"),
        ("board.left[0] -= move", "board.reversible = 50", 12, "reversible"),
        ("2 * board.side - 1", "100", 16, "from -1 to 1, not 100"),
        ("2 * board.left[0] + board.side", "7", 18, "same key"),
        ('f"{board.left[0]} {board.side}"', "None", 21, "must return text"),
    ],
)
def test_bad_rules_name_the_file_and_line(tmp_path, old, new, line, said):
    with pytest.raises(InputError, match=rf"game\.py, line {line}: .*{said}"):
        counting(tmp_path, old, new)
    with pytest.raises(InputError, match="unknown game"):
        get_game("counting")


@pytest.mark.parametrize(
    ("old", "fault", "rule"),
    [
        ("board.side = 1 - board.side", "board.side = 1 << 40", "play"),
        ("board.side = 1 - board.side", "board.reversible = 1 << 40", "play"),
        ("board.side = 1 - board.side", "board.side = 1 << 40; board.left[1 << 40] = 1", "play"),
        ("moves.add(take)", "moves.count = 1 << 40", "generate"),
        ("board.side = 1 - board.side", "while move: move |= 1", "play"),
    ],
)
def test_a_fault_that_vetting_missed_is_an_error_and_no_crash(tmp_path, old, fault, rule):
    indent = "\n" + " " * (8 if rule == "play" else 12)
    game = counting(tmp_path, old, f"{old}{indent}if board.left[0] == 95:{indent}    {fault}")
    for player in ("material",) if "while" in fault else ("material", "rollout"):
        with pytest.raises(
            InputError, match=rf"game\.py, line \d+: {rule} failed.*position 9\d \d"
        ):
            analyse(game, "100 0", player=player, limit=Limit(depth=8))


def test_a_game_without_features_plays_and_gets_free_ones(tmp_path, cli):
    counting(tmp_path)
    assert analyse("counting", "7 0", player="material", limit=Limit(depth=9)).move == "1"
    listed = cli("features", "counting", "--json").json["features"]
    assert [each["name"] for each in listed][:3] == ["to_move", "amounts", "items"]
    assert cli("analyse", "counting", "--player", "zero", "--position", "x").status == 2


def lines_of_four():
    for row, column, (down, right) in (
        (r, c, step)
        for r in range(6)
        for c in range(7)
        for step in ((0, 1), (1, 0), (1, 1), (1, -1))
    ):
        cells = [(row + n * down, column + n * right) for n in range(4)]
        if all(0 <= r < 6 and 0 <= c < 7 for r, c in cells):
            yield cells


def test_connect_four_against_published_counts_and_a_plain_grid():
    module = load_plugin(CONNECT_FOUR)
    assert len(CONNECT_FOUR.read_text().splitlines()) <= 150
    assert perft("connect_four", 8) == 5_673_234
    lines = list(lines_of_four())
    for position in (x for seed in range(15) for x in random_game("connect_four", seed)):
        grid = str(position).split("/")
        words = [("".join(grid[r][c] for r, c in line), line) for line in lines]
        winner = sum({"xxxx": 1, "oooo": -1}.get(word, 0) for word in {w for w, _ in words})
        assert (position.utility() or 0) == winner
        gaps = {line[w.index(".")] for w, line in words if sorted(w) == list(".xxx")}
        found = module.completing(position.board.discs[0]) & position.board.empty()
        assert found == sum(1 << 7 * column + 5 - row for row, column in gaps)


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
@pytest.mark.slow
def test_connect_four_gets_the_commands_and_learns(cli, tmp_path):
    def run(*arguments):
        return cli(*arguments, "--plugin", CONNECT_FOUR, "--json").json

    game, model = "connect_four", tmp_path / "model.json"
    run("selfplay", game, "--games", 400, "--nodes", 30, "--out", tmp_path / "games")
    run("train", tmp_path / "games", "--out", model)
    against_zero = run("match", game, model, "material", "--depth", 2, "--pairs", 40)
    assert against_zero["conclusion"] == "stronger"
    must_block = ("--position", "......./......./......./......./oo...../xxx....", "--depth", 2)
    assert run("analyse", game, "--player", model, *must_block)["move"] == "d"
    declared = [x for x in run("features", game)["features"] if "free" not in x["sets"]]
    assert len(run("explain", model)["terms"]) == len(declared)
    quick = ("--data", tmp_path / "games", "--pairs", 2, "--movetime", 0.1)
    assert run("try", game, "threats", *quick)["holdout_gain"] > 0
    assert len(run("ablate", model, *quick)["features"]) == 4
    run("report", model, "--data", tmp_path / "games", "--out", tmp_path / "report.html")
    assert "<h3>cells" in (tmp_path / "report.html").read_text(encoding="utf-8")

    forget_user_code()
    with pytest.raises(InputError, match=r"needs the game 'connect_four', from connect_four\.py"):
        Model.load(model)
