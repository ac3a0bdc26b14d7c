"""What a feature's checks cost the search: a plugin's copy against the built-in original."""

import argparse
import inspect
import statistics
import sys
import tempfile
import time
from pathlib import Path

import evallearn
from evallearn import Limit, Model
from evallearn.models.opening import open_model
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.built_in import SearchPlayer

CASES = (("chess", "mobility"), ("chess", "piece_square"), ("checkers", "runaway_men"))
LIMIT = Limit(nodes=4000)


def copy_of(original, folder):
    """The feature's module is run as a plugin, with its features renamed."""
    source = inspect.getsource(sys.modules[original.function.__module__])
    for each in evallearn.list_features(original.game):
        source = source.replace(f"\ndef {each.name}(", f"\ndef copied_{each.name}(")
    plugin = folder / f"{original.name}.py"
    plugin.write_text(source)
    return getattr(evallearn.load_plugin(plugin), f"copied_{original.name}")


def time_ratio(models, rounds):
    """The second model's CPU time over the first's, for the same trees, in one round."""
    game = models[0].game
    seats = [SearchPlayer(model).seat(game, LIMIT, StopFlag(), Random()) for model in models]
    position, ratios = game.position(), []
    for number in range(rounds):
        seconds = [0.0, 0.0]
        for index in (0, 1) if number % 2 else (1, 0):
            seats[index].new_game()
            began = time.thread_time()
            move = seats[index].choose(position, LIMIT).move
            seconds[index] = time.thread_time() - began
        ratios.append(seconds[1] / seconds[0])
        position = position.play(move)
        if position.is_over() or position.ply == 60:
            position = game.position()
    return statistics.median(ratios)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=120)
    rounds = parser.parse_args().rounds
    for game, name in CASES:
        (original,) = Model.zeros(game, name).features
        with tempfile.TemporaryDirectory() as folder:
            copy = copy_of(original, Path(folder))
        shipped = open_model("default", original.game)
        material = [each for each in shipped.features if each.textbook is not None]
        others = [each for each in shipped.features if each is not original]
        for title, rest in (("material", material), ("the shipped model", others)):
            built_in = shipped.with_features([*rest, original])
            copied = Model(built_in.game, (*rest, copy), built_in.weights)
            # Each run allocates afresh, since where a table lies changes its speed.
            runs = sorted(time_ratio([built_in, copied], rounds) - 1 for _ in range(5))
            spread = f"{runs[0]:+.1%} to {runs[-1]:+.1%}"
            print(f"{game} {name} beside {title}: the copy takes {runs[2]:+.1%} ({spread})")


if __name__ == "__main__":
    main()
