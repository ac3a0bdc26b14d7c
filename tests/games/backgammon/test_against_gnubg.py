"""GNU Backgammon as the oracle for position IDs, legal moves and notation."""

import functools
import json
import os
import random
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from evallearn import get_game
from evallearn.games.backgammon import BAR, BLACK, WHITE
from evallearn.games.backgammon.game import side_counts
from evallearn.games.backgammon.notation import move_steps
from tests.support import program, random_game

ROLLS = 2000
SHARE = 250  # for each copy of gnubg, which spends most of its time waiting


def played_boards(count):
    """Half of the cases come from random games."""
    positions = (
        each for seed in range(count) for each in random_game("backgammon", seed, 600)[2::6]
    )
    for position, _ in zip((x for x in positions if not x.is_over()), range(count), strict=False):
        board = position.board
        yield side_counts(board, board.turn)[1:], side_counts(board, 1 - board.turn)[1:]


def scattered_board(generator):
    """The rest are made to be awkward: few checkers, near home or barred, among enemy points."""
    on_roll, waiting = [0] * 25, [0] * 25
    reach = generator.choice([4, 6, 6, 8, 12, 25, 25])
    spots = generator.sample(range(reach), generator.randint(1, 4))
    for _ in range(generator.choice([1, 2, 3, 5, 15])):
        on_roll[generator.choice(spots)] += 1
    free = [23 - point for point in range(min(reach + 4, 24)) if not on_roll[point]]
    for point in generator.sample(free, min(len(free), generator.randint(1, 7))):
        waiting[point] = generator.choice([1, 2, 2])
    return on_roll, waiting


def ask(gnubg, folder, questions):
    (folder / "questions.json").write_text(json.dumps(questions))
    # It cannot open a script whose path has a space or an accent.
    shutil.copy(Path(__file__).with_name("gnubg_script.py"), folder)
    subprocess.run(
        [gnubg, "-t", "-q", "-r", "-p", "gnubg_script.py"],
        cwd=folder, env=os.environ | {"HOME": str(folder)}, stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL, check=True, timeout=600,
    )  # fmt: skip
    return json.loads((folder / "answers.json").read_text())


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    gnubg, generator = program("gnubg"), random.Random(0)
    boards = [*played_boards(ROLLS // 2), *(scattered_board(generator) for _ in range(ROLLS // 2))]
    questions = [
        (generator.randrange(2), *board, generator.choices(range(1, 7), k=2)) for board in boards
    ]
    shares = [questions[start : start + SHARE] for start in range(0, ROLLS, SHARE)]
    folders = [tmp_path_factory.mktemp("gnubg") for _ in shares]
    with ThreadPoolExecutor(len(shares)) as pool:
        parts = pool.map(functools.partial(ask, gnubg), folders, shares)
    answers = [answer for part in parts for answer in part]
    assert len(answers) == ROLLS
    return [
        (question, get_game("backgammon").position(answer["id"]), answer)
        for question, answer in zip(questions, answers, strict=True)
    ]


def position_id(position):
    return str(position).split()[0]


def test_its_ids_are_read_and_written(cases):
    for (turn, on_roll, waiting, dice), position, answer in cases:
        board = position.board
        assert position.side == (BLACK, WHITE)[turn]
        assert side_counts(board, board.side)[1:] == on_roll
        assert side_counts(board, 1 - board.side)[1:] == waiting
        assert [board.low_die, board.high_die] == sorted(dice)
        assert position_id(position) == answer["id"].split(":")[0]


def test_each_roll_reaches_the_same_positions_once_each(cases):
    for _, position, answer in cases:
        reached = [position_id(position.play(move)) for move in position.legal_moves()]
        assert sorted(reached) == sorted(answer["results"].values()), position


def test_its_notation_is_understood(cases):
    for _, position, answer in cases:
        legal = position.legal_moves()
        for text, result in list(answer["results"].items())[:3]:
            if text != "pass":
                (move,) = position.game.moves_meant(position.board, text, legal)
                assert position_id(position.play(move)) == result, (position, text)


def test_the_cases_include_the_awkward_rules(cases):
    seen = Counter()
    for (_, _, _, dice), position, _ in cases:
        moves = [move_steps(move) for move in position.legal_moves()]
        steps = [step for move in moves for step in move]
        seen["bar entry"] += any(origin == BAR for origin, _ in steps)
        seen["bearing off"] += any(target == 0 for _, target in steps)
        seen["no move"] += not steps
        seen["part of a double"] += dice[0] == dice[1] and 0 < len(moves[0]) < 4
        if dice[0] != dice[1] and len(moves[0]) == 1 and position.legal_moves()[0] & 7 == max(dice):
            low_only = position.game.position(f"{str(position)[:-2]}{min(dice)}{min(dice)}")
            seen["larger die"] += low_only.legal_moves() != [0]
    assert len(seen) == 5 and min(seen.values()) >= 15, seen
