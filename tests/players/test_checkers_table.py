import contextlib
import itertools
import random

import numpy as np
import pytest

from evallearn import InputError, Limit, analyse, endgame_table, get_game, match
from evallearn.games.board import FINISHED, MoveList, Rules
from evallearn.games.checkers import endgames as checkers
from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.retrograde import Solution, index_of
from evallearn.games.checkers.rules import finish_board
from evallearn.native import Pointer, kernel
from evallearn.native.bits import squares
from evallearn.native.primitives import local, shifted
from evallearn.search.scores import MATE

CHECKERS = get_game("checkers")
TWO_KINGS_AGAINST_ONE = "B:WK1:BK29,K30"


def entry_one_move_ahead(table: Solution, rules: Rules, board: CheckersBoard) -> tuple[int, int]:
    moves, child = local(MoveList), shifted(board, rules.board_size)
    win, win_shuffle, loss, loss_shuffle, can_draw = 999, 0, 1, 0, False
    for number in range(rules.generate(board, moves)):
        rules.play(board, moves.moves[number])
        length, shuffle = table.lengths[index_of(child)], 0
        if child.reversible and child.ending != FINISHED:
            shuffle = 1 + table.shuffles[index_of(child)]
        if length == 0:
            can_draw = True
        elif length % 2 == 0:
            loss, loss_shuffle = max(loss, length + 1), max(loss_shuffle, shuffle)
        elif length + 1 < win or (length + 1 == win and shuffle < win_shuffle):
            win, win_shuffle = length + 1, shuffle
    if win < 999:
        return win, win_shuffle
    return (0, 0) if can_draw else (loss, loss_shuffle)


@kernel
def check_all(
    table: Solution, rules: Rules, board: CheckersBoard, sets: Pointer[int], count: int,
    pieces: int, tally: Pointer[int],
) -> None:  # fmt: skip
    """Tally the positions on these sets of squares, and those whose entries disagree."""
    for number in range(count):
        for code in range(2 << 2 * pieces):
            white, crowned, rest = 0, 0, code >> 1
            for square in squares(sets[number]):
                white, crowned = white | (rest & 1) << square, crowned | (rest >> 1 & 1) << square
                rest >>= 2
            board.by_side[0], board.by_side[1] = sets[number] ^ white, white
            board.crowned, board.side = crowned, code & 1
            if board.men(0) >> 28 or board.men(1) & 15:
                continue
            tally[0] += 1
            if board.all_pieces(1 - board.side):
                finish_board(board)
                length, shuffle = entry_one_move_ahead(table, rules, board)
                tally[1] += table.lengths[index_of(board)] != length
                tally[1] += length > 0 and table.shuffles[index_of(board)] != shuffle


def checked(solution, pieces):
    sets = np.array(
        [sum(1 << x for x in each) for each in itertools.combinations(range(32), pieces)]
    )
    tally, boards = np.zeros(2, np.int64), CheckersBoard.allocate(2)
    for part in np.array_split(sets, 32):  # one long call would be taken for an endless loop
        check_all(solution, CHECKERS.rules, boards, part, len(part), pieces, tally)
    return tally.tolist()


@pytest.fixture(scope="module")
def table():
    return endgame_table("checkers", 4)


@pytest.mark.parametrize(
    ("pieces", "positions"), [(1, 120), (2, 6972), (3, 261_224), (4, 7_092_774)]
)
@pytest.mark.slow
def test_every_entry_agrees_with_those_one_move_ahead(table, pieces, positions):
    assert checked(table.tablebase.solution, pieces) == [
        2 * positions,
        0,
    ]  # with either side to move


def test_that_check_sees_a_wrong_entry(table):
    lengths = table.tablebase.solution.lengths.copy()
    lengths[index_of(CHECKERS.position(TWO_KINGS_AGAINST_ONE).board)] += 2
    assert (
        checked(Solution(pieces=4, lengths=lengths, shuffles=table.tablebase.solution.shuffles), 3)[
            1
        ]
        > 0
    )


def random_positions(seed):
    generator = random.Random(seed)
    while True:
        names = [generator.choice(["", "K"]) + str(x) for x in generator.sample(range(1, 33), 4)]
        split, end = generator.choice([(1, 3), (2, 3), (1, 4), (2, 4), (2, 4), (3, 4)])
        sides = f"W{','.join(names[:split])}:B{','.join(names[split:end])}"
        with contextlib.suppress(InputError):
            yield CHECKERS.position(f"{generator.choice('BW')}:{sides}")


def is_decided_within(position, plies):
    """By trying every line: the mover wins if `plies` is odd, and loses if it is even."""
    moves = position.legal_moves()
    if plies == 0:
        return not moves
    return (any if plies % 2 else all)(
        is_decided_within(position.play(x), plies - 1) for x in moves
    )


def test_short_wins_agree_with_an_exhaustive_search(table):
    lengths = []
    for position in itertools.islice(random_positions(1), 4000):
        plies = MATE - abs(table.score(position))
        if plies <= 7 and lengths.count(plies) < 25:
            lengths.append(plies)
            assert (table.score(position) > 0) == (plies % 2 == 1)
            assert is_decided_within(position, plies)
            assert plies < 2 or not is_decided_within(position, plies - 2)
    assert set(lengths) == set(range(8))
    assert len(lengths) > 150


def test_the_search_sees_the_end_from_afar_and_keeps_to_the_count(table):
    position = next(x for x in random_positions(2) if MATE - 90 < table.score(x) < MATE - 50)
    plies = MATE - table.score(position)
    assert analyse("checkers", position, player="material,tables=4,depth=1").mate == plies
    players = "material,tables=4", "random,tables=4"
    result = match("checkers", *players, pairs=1, limit=Limit(depth=3), openings=[position])
    assert [len(record.moves) for record in result.games] == [plies, plies]


def test_no_win_is_claimed_that_the_no_progress_rule_would_cut_short(table):
    position = CHECKERS.position(TWO_KINGS_AGAINST_ONE)
    shuffle = int(table.tablebase.solution.shuffles[index_of(position.board)])

    def after(reversible):
        board = CheckersBoard.in_row(position.stack(1)[0], 0)
        board.reversible = reversible
        return type(position)(CHECKERS, board)

    assert table.score(after(80 - shuffle)) is None
    line = after(79 - shuffle)
    while not line.is_over():
        line = line.play(table.best_moves(line)[0])
    assert line.utility() == 1


def test_a_damaged_cache_is_solved_again(tmp_path, monkeypatch, capsys):
    load = checkers._load_or_solve.__wrapped__
    expected = load(2)
    checkers.solve(1)  # so that the kernels come from the usual cache
    monkeypatch.setenv("EVALLEARN_CACHE", str(tmp_path))
    load(2)
    capsys.readouterr()
    assert (load(2) == expected).all()
    assert capsys.readouterr().err == ""
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-1] + b"\x07")
    assert (load(2) == expected).all()
    assert "Solving" in capsys.readouterr().err


@pytest.mark.parametrize(("game", "source"), [("checkers", 5), ("checkers", "x"), ("nim", 3)])
def test_a_table_that_cannot_exist_is_refused(game, source):
    with pytest.raises(InputError, match="table"):
        endgame_table(game, source)
