"""A user's game supplies its own notation, book and endgame table."""

import pytest

import evallearn
from evallearn import Game, GameRecord, InputError, Limit
from evallearn.games import Board
from evallearn.games.hooks import Book, Notation, Tablebase, load_hook
from evallearn.search.scores import MATE
from evallearn.selfplay.openings import draw_openings


class Pile(Board):
    stones: int


class PileNotation(Notation):
    name = "piles"
    move_pattern = "t[12]"
    opening_sets = {"both": lambda start: [[1], [2]]}  # noqa: RUF012


class ByteBook(Book):
    def __init__(self, path):
        self.move = path.read_bytes()[0]

    def weights(self, position):
        return {self.move: 1}


class Remainders(Tablebase):
    """A multiple of three is lost."""

    def __init__(self, source):
        self.most = int(source)

    def has_few_pieces(self, position):
        return position.board.stones <= self.most

    def look_up(self, position):
        rounds, left = divmod(position.board.stones, 3)
        return 2 * rounds + 2 if left else -2 * rounds - 1


class Stones(Game):
    name = "stones_with_hooks"
    board_type = Pile
    start = "5 0"
    notation_type = f"{__name__}:PileNotation"
    book_type = ByteBook
    tablebase_type = Remainders

    @staticmethod
    def generate(board, moves):
        for taken in range(1, min(board.stones, 2) + 1):
            moves.add(taken)

    @staticmethod
    def play(board, move):
        board.stones -= move
        board.side = 1 - board.side
        board.key = 2 * board.stones + board.side

    @staticmethod
    def outcome(board):
        return 1 if board.side == 1 else -1

    def read(self, text, board):
        board.stones, board.side = map(int, text.split())
        board.key = 2 * board.stones + board.side

    def write(self, board):
        return f"{board.stones} {board.side}"

    def move_text(self, board, move):
        return f"t{move}"


@pytest.fixture(scope="module")
def game():
    evallearn.register_game(Stones)
    yield evallearn.get_game(Stones.name)
    del evallearn.games.registry._games[Stones.name]


def test_its_games_are_written_imported_and_exported(game, tmp_path):
    evallearn.write_games(game, [GameRecord("5 0", [2, 1, 2], 1.0)], tmp_path / "a.piles")
    assert "1. t2 t1 2. t2 1-0" in (tmp_path / "a.piles").read_text()
    dataset = evallearn.import_files(game, tmp_path / "a.piles", tmp_path / "out").dataset
    assert [(list(each.moves), each.result) for each in dataset] == [([2, 1, 2], 1)]
    evallearn.export(dataset, tmp_path / "b.piles")
    assert (tmp_path / "b.piles").read_text() == (tmp_path / "a.piles").read_text()
    assert evallearn.open_source(tmp_path / "b.piles").game is game


def test_its_openings_book_and_table_are_used(game, tmp_path):
    assert sorted(each.moves for each in draw_openings(game, "both", 5, 0)) == [(1,), (2,)]
    assert evallearn.endgame_table(game, 9).score(game.position()) == MATE - 3
    (tmp_path / "book.bin").write_bytes(b"\x01")
    for player, move in ((f"random,tables=9,book={tmp_path}/book.bin", 1), ("random,tables=9", 2)):
        assert (
            evallearn.analyse(
                game, "50 0" if move == 1 else "8 0", player=player, limit=Limit(depth=1)
            ).move
            == f"t{move}"
        )


@pytest.mark.parametrize("declared", ["no_such_module:Thing", f"{__name__}:Absent", ByteBook])
def test_a_bad_hook_is_named(declared):
    with pytest.raises(InputError, match="the game's hook"):
        load_hook(declared, Notation)
