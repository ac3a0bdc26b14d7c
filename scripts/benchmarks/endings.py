"""How often the shipped models win elementary endings, from random positions."""

import argparse
import itertools
import random

import chess

from evallearn import InputError, Limit, analyse, get_game, match


def bare_king(piece, generator):
    board = chess.Board(None)
    for symbol, square in zip(f"K{piece}k", generator.sample(range(64), 3), strict=True):
        board.set_piece_at(square, chess.Piece.from_symbol(symbol))
    return board.fen()


def two_kings_against_one(generator):
    return "B:WK{}:BK{},K{}".format(*generator.sample(range(1, 33), 3))


def is_winnable(game, fen):
    """Legal, and the defender does not win a piece by force at once."""
    try:
        position = get_game(game).position(fen)
    except InputError:
        return False
    return analyse(game, position, player="material,exact=true", limit=Limit(depth=6)).score > 100


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--positions", type=int, default=100)
parser.add_argument("--movetime", type=float, default=20)
parser.add_argument("--chess", default="default", help="the chess player")
parser.add_argument("--checkers", default="default", help="the checkers player")
options = parser.parse_args()

generator = random.Random(0)
for name, game, make in (
    ("queen against bare king", "chess", lambda: bare_king("Q", generator)),
    ("rook against bare king", "chess", lambda: bare_king("R", generator)),
    ("two kings against one", "checkers", lambda: two_kings_against_one(generator)),
):
    candidates = dict.fromkeys(make() for _ in range(10 * options.positions))
    fens = list(
        itertools.islice((x for x in candidates if is_winnable(game, x)), options.positions)
    )
    player = getattr(options, game)
    played = match(
        game, player, player, pairs=len(fens), openings=fens, limit=Limit(movetime=options.movetime)
    )
    games = list(played.games)[::2]
    wins = [len(each.moves) for each in games if each.result == 1]
    print(f"{name}: {len(wins)} of {len(games)} won, in at most {max(wins, default=0)} plies")
