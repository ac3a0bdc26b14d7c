"""Headings in the help, and options that are given twice."""

import re

import pytest
from typer.main import get_command

from evallearn.cli.app import app

COMMANDS = get_command(app).commands


def options(command):
    return [each for each in COMMANDS[command].params if each.param_type_name == "option"]


def test_the_help_leads_with_the_three_jobs(cli):
    listed = re.findall(r"^  ([a-z]+)  +[A-Z]", cli("--help").out, re.MULTILINE)
    assert listed[:3] == ["learn", "try", "train"]
    assert sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help_lists_each_option_once(cli, command):
    text = cli(command, "--help").out
    listed = re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)
    assert sorted(listed) == sorted(each.opts[0] for each in options(command))
    assert re.findall(r"^(\w[\w ]+):$", text, re.MULTILINE)[-1] == "General options"


@pytest.mark.parametrize("command", COMMANDS)
def test_an_option_that_cannot_add_up_is_refused_the_second_time(capsys, command):
    for option in options(command):
        if not option.multiple and not (option.metavar or "").endswith(",..."):
            value = [] if option.is_flag else ["1"]
            again = (option.secondary_opts or option.opts)[-1]
            with pytest.raises(SystemExit, match="2"):
                COMMANDS[command].main([option.opts[0], *value, again, *value])
            assert f"{again} is given more than once" in capsys.readouterr().err


def test_a_group_of_options_reaches_the_command_and_has_a_heading(cli):
    shown = cli("stats", "--help").out.partition("Sequential test:")[2].partition("General")[0]
    assert re.findall(r"--[a-z-]+", shown) == ["--sprt", "--elo-model", "--alpha", "--beta"]
    found = cli("stats", "--pentanomial", "1,5,20,9,3", "--sprt", "2,9", "--beta", 0.2, "--json")
    assert [found.json["sprt"][x] for x in ("elo0", "elo1", "beta")] == [2, 9, 0.2]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_plugins(command):
    assert ["--plugin"] in [each.opts for each in options(command)]


def test_a_list_given_twice_adds_up(cli):
    flags = ["--algorithm", "minimax", "--algorithm=alphabeta,negamax"]
    solved = cli("solve", "tree", "--leaves", "1 2 3 4", *flags, "--json").json
    assert [x["algorithm"] for x in solved["algorithms"]] == ["minimax", "alphabeta", "negamax"]
