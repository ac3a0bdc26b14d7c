"""Run inside GNU Backgammon: the ID of each position, and of every position that a roll reaches."""

import json
from pathlib import Path

import gnubg


def after(on_roll, waiting, move):
    on_roll, waiting = list(on_roll), list(waiting)
    for origin, target in gnubg.parsemove(move) if move else ():
        on_roll[origin - 1] -= 1
        if target:
            on_roll[target - 1] += 1
            waiting[24] += waiting[24 - target]
            waiting[24 - target] = 0
    return gnubg.positionid((on_roll, waiting))


for command in (
    "set display off",
    "set player 0 human",
    "set player 1 human",
    "set evaluation chequerplay evaluation plies 0",
    "new game",
):
    gnubg.command(command)

answers = []
for turn, on_roll, waiting, dice in json.loads(Path("questions.json").read_text()):
    identifier = gnubg.positionid((waiting, on_roll))
    gnubg.command(f"set turn {turn}")
    gnubg.command(f"set board {identifier}")
    gnubg.command("set dice {} {}".format(*dice))
    full_id = gnubg.gnubgid()
    moves = [hint["move"] for hint in (gnubg.hint(4000) or {}).get("hint", [])]
    results = {move: after(on_roll, waiting, move) for move in moves if move}
    answers.append({"id": full_id, "results": results or {"pass": after(on_roll, waiting, "")}})
Path("answers.json").write_text(json.dumps(answers))
