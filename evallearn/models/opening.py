"""The model that a user means by a name, a file or a run folder."""

import functools
from pathlib import Path

import numpy as np

from evallearn.errors import InputError
from evallearn.games import Game, get_game
from evallearn.games.registry import BUILT_IN_GAMES
from evallearn.models.model import Model
from evallearn.storage import PathLike, shipped_path

MODEL_NAMES = ("default", "material", "zero")


def shipped_model_file(game: Game) -> Path | None:
    """The file of the game's `default` model, if it has one."""
    path = shipped_path(f"models/{game.name}.json")
    return path if path.is_file() else None


def is_model_name(path: PathLike) -> bool:
    """Whether a path that might also be a dataset's means a model such as `default`.

    A file or folder of that name comes first.
    """
    return str(path) in MODEL_NAMES and not Path(path).exists()


def open_model(model: Model | PathLike, game: str | Game | None = None) -> Model:
    """A `Model` as it is, or the one meant by a name in `MODEL_NAMES`, a file or a run folder.

    With `game`, another game's model is refused. Without it, a name means chess's model.
    """
    if isinstance(model, Model):
        if game is not None and model.game is not get_game(game):
            raise InputError(f"this is a model of {model.game.name}, not of {get_game(game).name}")
        return model
    if str(model) not in MODEL_NAMES:
        return Model.load(model, game)
    game = get_game(game or BUILT_IN_GAMES[0])
    if str(model) == "material":
        return Model.material(game)
    if str(model) == "zero":
        return Model(game, (), np.zeros((0, 2)))
    return _shipped_model(game)


@functools.cache
def _shipped_model(game: Game) -> Model:
    """It is read once, since that takes longer than most searches."""
    if shipped := shipped_model_file(game):
        return Model.load(shipped, game)
    raise InputError(f"no {game.name} model is shipped; name `material`, or learn one")


def open_base_model(model: Model | PathLike | None, game: Game) -> Model:
    """Like `open_model`. None means the shipped model, or `material` in a game that has none."""
    if model is None:
        model = "default" if shipped_model_file(game) else "material"
    return open_model(model, game)
