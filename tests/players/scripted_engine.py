"""A tic-tac-toe UCI engine that misbehaves to order: `scripted_engine.py FAULT LOG`."""

import random
import sys
import time
from pathlib import Path

fault, log = sys.argv[1], Path(sys.argv[2])
DECLARED = """option name Threads type spin default 4 min 1 max 8
option name Ponder type check default true
option name OwnBook type check default true
option name Playing Style type combo default Solid var Solid var Very Risky
option name Care type spin default 9 min 0 max 9
option name Mood type string default 0.25
uciok"""
played, care = [], 9

for line in sys.stdin:
    with log.open("a") as file:
        file.write(line)
    command, *words = line.split()
    if command == "uci":
        print(DECLARED)
    elif command == "isready":
        print("readyok")
    elif command == "position":
        played = words[words.index("moves") + 1 :] if "moves" in words else []
    elif command == "setoption" and words[1] == "Care":
        care = int(words[3])
    elif command == "quit":
        break
    elif command == "go" and fault == "die":
        sys.exit("out of cheese")
    elif command == "go" and fault == "hang":
        time.sleep(60)
    elif command == "go" and fault == "babble":
        while True:
            print("info depth 1 " + "x" * 100)
    elif command == "go":
        time.sleep(0.3 * (fault == "slow"))
        free = [x + y for x in "abc" for y in "123" if x + y not in played]
        if fault == "care":  # the more of it, the more often it takes the best square that is free
            generator = random.Random(f"{played} {care}")
            free.sort(key=lambda square: (square != "b2", square[0] == "b" or square[1] == "2"))
            free = free if generator.randrange(9) < care else free[::-1]
        print(f"info depth 2 score cp 17 nodes 5 pv {free[0]}")
        print("bestmove", "z9" if fault == "illegal" else free[0])
    sys.stdout.flush()
