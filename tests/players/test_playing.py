import io
import itertools

import chess.pgn
import pytest

from evallearn import InputError, Limit, get_game, play


def sit(game, typed, player="material", **settings):
    said, typed = [], itertools.chain(typed, ["quit"])
    settings = {"limit": Limit(depth=2), "seed": 1, "say": said.append} | settings
    return play(game, player, ask=lambda _: next(typed), **settings), "\n".join(said)


def test_moves_are_taken_in_either_notation_and_mistakes_are_survived():
    position, said = sit("chess", ["e2e5", "", "\x00?", "Nf3", "b1c3"])
    texts = get_game("chess").position().line_text(position.history()[1])
    assert (texts[::2], len(texts)) == (["g1f3", "b1c3"], 4)
    assert "'e2e5' is illegal" in said
    assert position.draw() in said


def test_a_hint_finds_the_mate_and_the_winner_is_named():
    fen = "r3k3/8/8/8/8/8/6PP/7K b - - 0 1"
    position, said = sit("chess", ["hint", "Ra1#"], side="Black", position=fen)
    assert "Try Ra1# (wins in 1 plies)" in said
    assert (position.utility(), said.splitlines()[-1]) == (-1, "Black wins.")


def test_a_take_back_undoes_both_moves_and_stops_at_the_start():
    position, said = sit("checkers", ["11-15", "undo", "undo"])
    assert position.ply == 0
    assert said.count("no move to take back") == 1


def test_a_take_back_does_not_change_the_dice():
    def first_move(position):
        return position.move_text(min(position.legal_moves()))

    start = sit("backgammon", [])[0]
    onward = sit("backgammon", [first_move(start)])[0]
    assert (onward.side, onward.ply) == (0, start.ply + 4)
    assert sit("backgammon", [first_move(start), "undo"])[0].history() == start.history()
    again = sit("backgammon", [first_move(start), "undo", first_move(start)])[0]
    assert again.history() == onward.history()


@pytest.mark.parametrize("game", ["tictactoe", "nim", "checkers", "backgammon"])
def test_a_whole_game_can_be_played_by_the_hints(game):
    said = []

    def follow(prompt):
        return said[-1].split()[1].rstrip(".") if said[-1].startswith("Try") else "hint"

    assert play(game, "random", side="second", seed=2, ask=follow, say=said.append).is_over()
    assert said[-1].endswith(("wins.", "points.", "drawn."))


def test_the_command_ends_quietly_with_its_input(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("b2\n"))
    finished = cli("play", "tictactoe", "--player", "random")
    assert (finished.status, finished.out.count(" plays ")) == (0, 1)
    assert cli("play", "tictactoe", "--player", "random", "--side", "white").status == 2


def test_a_game_is_saved_without_the_moves_taken_back(tmp_path):
    typed, file = iter(["d4", "undo", "e4", "resign"]), tmp_path / "game.pgn"
    options = {"limit": Limit(depth=1), "save_games": file, "say": lambda _: None}
    play("chess", "material", ask=lambda _: next(typed), **options)
    with file.open() as text:
        game = chess.pgn.read_game(text)
    assert [game.headers[x] for x in ("White", "Black", "Result")] == ["You", "material", "0-1"]
    assert (game.next().san(), game.end().ply()) == ("e4", 2)
    with pytest.raises(InputError, match="already exists"):
        play("chess", "material", **options)
