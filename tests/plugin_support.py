"""Writing plugins for tests, and forgetting what they declared."""

import textwrap
from pathlib import Path

import pytest

from evallearn import load_plugin, vocabulary
from evallearn.features import plugins, registry
from evallearn.features.vocabulary import declared_sets
from evallearn.games import registry as games

EXAMPLES = Path(__file__).parent.parent / "examples"
HEADER = "from evallearn import feature; from evallearn.games.chess import *\n"


def write_plugin(folder, body, name="mine.py"):
    """The body starts on line 2."""
    path = folder / name
    path.write_text(HEADER + textwrap.dedent(body).lstrip("\n"))
    return path


def declare(folder, body, name="mine.py"):
    return load_plugin(write_plugin(folder, body, name))


def forget_user_code():
    for name in set(games.game_names()) - set(games.BUILT_IN_GAMES):
        del games._games[name]
        registry._features.pop(name, None)
    for each in registry.declared_features():
        del registry._features[each.game.name][each.name]
    while registry._displaced:
        (game, name), each = registry._displaced.popitem()
        registry._features[game][name] = each
    for each in declared_sets():
        known = vocabulary(each.game)
        del known._sets[each.name]
        delattr(known, each.name)
    plugins._sources.clear()
    games._offered.clear()


@pytest.fixture(autouse=True)
def forgetful():
    """Import this into a test module to leave no user's feature or game behind."""
    yield
    forget_user_code()
