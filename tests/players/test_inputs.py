"""No output replaces a file that a player reads."""

import sys

import pytest

from evallearn import InputError, get_game, load_plugin
from evallearn.inputs import protects_inputs
from evallearn.players import as_player
from evallearn.players.bots.client import FilePlayer
from evallearn.storage import refuse_overwrite


@protects_inputs
def command(player, out):
    as_player(get_game("chess"), player)
    refuse_overwrite(out, force=True)


@pytest.mark.parametrize(
    "player",
    [
        "uci:kept/file",
        "uci:file,dir=kept",
        "uci:{python} kept/file",
        "uci:{python} 'kept/file' --fast",
        "uci:{python} --net=kept/file",
        "uci:{python},EvalFile=kept/file",
        "uci:{python},SyzygyPath=other:kept",
        "uci:not-installed-here kept/file",
        "py:kept/file",
        "random,book=kept/file",
        "random,book=kept",
        "random,tables=kept",
        "py:kept/file,book=other,tables=other",
    ],
)
def test_a_players_file_is_an_input(player, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kept, unrelated = tmp_path / "kept" / "file", tmp_path / "games.pgn"
    kept.parent.mkdir()
    kept.touch(0o755)
    unrelated.touch()
    player = player.format(python=sys.executable)
    command(player, unrelated)
    with pytest.raises(InputError, match="is an input"):
        command(player, kept)


def test_code_that_was_read_before_the_command_is_an_input(tmp_path):
    bot, plugin = tmp_path / "bot.py", tmp_path / "plugin.py"
    bot.touch()
    plugin.touch()
    load_plugin(plugin)
    player = FilePlayer(bot)
    for file in (bot, plugin):
        with pytest.raises(InputError, match="is an input"):
            command(player, file)
