import chess
import pytest

from evallearn import DataWarning, InputError, Model, analyse, feature, list_features, load_plugin
from evallearn.search.limit import Limit
from tests.plugin_support import EXAMPLES, declare, forgetful  # noqa: F401
from tests.support import random_game, random_model

# The decorator's arguments, the body (from line 4), the line blamed, and what is said.
FAULTS = {
    "exception": ("", "n = 0\nreturn 1 // n", 5, "ZeroDivisionError"),
    "misspelt": ("", "return count(board.piecs(side, ROOK))", 4, "piecs"),
    "board index": ("", "return board.kind_at(64 + side)", 4, "index 64 is outside"),
    "table index": (", 4", "terms.add(file_of(board.king(side)))", 4, "outside its table of 4"),
    "real index": (", 4", "terms.add(0.5)", 4, "TypeError"),
    "no value": ("", "count(board.occupied())", 2, "not None"),
    "nan": (", 1", "terms.add(0, float('nan'))", 4, "not nan"),
    "huge": ("", "return board.all_pieces(side)", 2, "must be a number within"),
    "writes": ("", "board.side = 0\nreturn 1", 4, "read-only"),
    "endless": ("", "while True: side += 0", 4, "still running"),
    "library": ("", "n = 1\nreturn len(Chess().write(board)) * side", 5, "cannot be compiled"),
    "method": ("", "n = 1\nreturn board.king(side).bit_length()", 5, "compiled: .*bit_length"),
    "zero": ("", "return board.pieces(side, KING) == 0", 2, "is zero in all"),
    "cancels": ("", "return count(board.occupied())", 2, "same for both sides"),
    "mirror": ("", "return rank_of(board.king(side))", 2, "colour mirror"),
    "wraps": ("", "return (2 + side << 63) > 0 and board.side == side", 2, "once compiled"),
    "false cache": (
        ", depends_on='pawns'", "return count(board.pieces(side, ROOK))", 2, "'pawns' alone",
    ),
    "false scratch": (
        ", uses_scratch=False", "return count(board.all_attacks(side))", 2, "reads scratch",
    ),
    "rare index": (
        ", 3", "terms.add(3 * (count(board.pieces(side, QUEEN)) > 1))", 4, "outside its table",
    ),
    "bad example": (", examples=['x']", "return board.side == side", 2, "bad example"),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_the_file_and_line(tmp_path, name):
    arguments, body, line, said = FAULTS[name]
    parameters = "board, side, terms" if "terms" in body else "board, side"
    source = f"@feature('chess'{arguments})\ndef mine({parameters}):\n    "
    declare(tmp_path, source + body.replace("\n", "\n    "))
    with pytest.raises(InputError, match=rf"mine\.py, line {line}: .*{said}") as caught:
        Model.zeros("chess", "mine").score(chess.STARTING_FEN)
    assert "\n" not in str(caught.value)


def test_a_fault_in_a_helper_names_the_helpers_line(tmp_path):
    source = """
        def helper(n):
            return (1, 2)[n]
        @feature("chess")
        def mine(board, side):
            return helper(count(board.pieces(side, PAWN)))
    """
    with pytest.raises(InputError, match="line 3: mine failed: IndexError"):
        declare(tmp_path, source).mine.vet()


def test_the_example_agrees_with_python_chess():
    load_plugin(EXAMPLES / "rook_on_seventh.py")
    model = Model(list_features("chess")[0].game, (list_features("chess")[-1],), [[10, 10]])
    scores = set()
    for position in (x for seed in range(4) for x in random_game("chess", seed)):
        board = chess.Board(str(position))
        white = len(board.pieces(chess.ROOK, chess.WHITE) & chess.BB_RANK_7)
        black = len(board.pieces(chess.ROOK, chess.BLACK) & chess.BB_RANK_2)
        assert model.score(position) == 10 * (white - black)
        scores.add(white - black)
    assert len(scores) > 1


def test_a_copy_of_a_cached_built_in_searches_the_same_tree():
    original = next(x for x in list_features("chess") if x.name == "pawn_structure")
    function = original.function

    @feature("chess", *original.axes, depends_on="pawns", uses_scratch=False)
    def copied(board, side, terms):
        function(board, side, terms)

    built_in = random_model("chess", "material,pawn_structure", seed=1)
    mine = Model(built_in.game, (built_in.features[0], copied), built_in.weights)
    one, other = (analyse("chess", player=x, limit=Limit(depth=5)) for x in (built_in, mine))
    assert (one.score, one.nodes, one.pv) == (other.score, other.nodes, other.pv)


NINE_QUEENS = "6nk/6pp/8/8/8/8/QQQQQ3/QQQQK1N1 b - - 0 1"


def test_an_example_vouches_for_a_rare_feature(tmp_path):
    source = f"""
        @feature("chess", examples=["{NINE_QUEENS}"])
        def mine(board, side):
            return count(board.pieces(side, QUEEN)) == 9
    """
    mine = declare(tmp_path, source).mine
    assert Model(mine.game, (mine,), [[7, 7]]).score(NINE_QUEENS) == 7


def test_a_fault_that_vetting_missed_stops_the_search_with_a_message(tmp_path):
    source = """
        @feature("chess", 9)
        def mine(board, side, terms):
            terms.add(count(board.pieces(side, QUEEN)))
    """
    model = Model.zeros("chess", declare(tmp_path, source).mine)
    model.score(chess.STARTING_FEN)
    with pytest.raises(InputError, match=r"mine\.py, line 4: mine failed: IndexError.*QQQQQ"):
        analyse("chess", NINE_QUEENS, player=model, limit=Limit(depth=2))


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("@feature\ndef f(board, side): pass", "name the game"),
        ("@feature('ches')\ndef f(board, side): pass", "Did you mean 'chess'"),
        ("@feature('chess')\ndef f(board, side, terms): pass", r"must take \(board, side\)"),
        ("@feature('chess', 3)\ndef f(board, side): pass", "as a table"),
        ("@feature('chess', 0)\ndef f(board, side, terms): pass", "from 1 to"),
        ("@feature('chess', 2.5)\ndef f(board, side, terms): pass", "each axis"),
        ("@feature('chess', ['a', 'a'])\ndef f(board, side, terms): pass", "same name"),
        ("@feature('chess', depends_on='pawn')\ndef f(board, side): pass", "'pawns'"),
        ("@feature('chess')\ndef mobility(board, side): pass", "built-in"),
        ("def f(:", "SyntaxError"),
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
    ],
)
def test_a_bad_declaration_is_refused_as_the_plugin_loads(tmp_path, source, said):
    with pytest.raises(InputError, match=rf"mine\.py, line 2: .*{said}"):
        declare(tmp_path, source)


def test_one_label_is_that_of_the_list():
    for each in list_features("chess"):
        assert [each.label(entry) for entry in range(each.size)] == each.labels()


def test_a_tuple_indexes_a_table_and_a_loose_pair_is_warned_of(tmp_path):
    source = """
        @feature("chess", 9, 8)
        def paired(board, side, terms):
            terms.add((file_of(board.king(side)), count(board.pieces(side, QUEEN))), 2)
        @feature("chess", 9, 8)
        def loose(board, side, terms):
            terms.add(file_of(board.king(side)), count(board.pieces(side, QUEEN)))
    """
    module = declare(tmp_path, source)
    model = Model(module.paired.game, (module.paired,), [[n, n] for n in range(72)])
    assert model.score("k7/8/8/8/8/8/8/2QQK3 w - - 0 1") == 2 * (4 * 8 + 2)
    with pytest.raises(InputError, match=r"line 4: .*index 9 is outside axis 2"):
        model.score(NINE_QUEENS)
    with pytest.warns(DataWarning, match=r"line 5: loose calls terms\.add\(i, j\)"):
        module.loose.vet()
