"""A Python file as a player: the process in which the file runs."""

import base64
import json
import os
import pickle
import queue
import random
import signal
import sys
import threading
from pathlib import Path
from typing import IO, Any

import numpy as np

from evallearn.errors import InputError
from evallearn.features.plugins import UserCode, install_user_code, run_source
from evallearn.games import get_game
from evallearn.games.blame import blame
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.bots.client import ANSWER
from evallearn.players.functions import FunctionPlayer
from evallearn.players.objects import ObjectPlayer
from evallearn.players.player import ForfeitError, Player
from evallearn.search.limit import Limit

_LONGEST_CAUSE = 500  # characters


class _Bot:
    """Each method is a request that the other process may make."""

    file = ""

    def prepare(self, code: UserCode, game: str) -> None:
        """Do all that may take long, and is no fault of the file's."""
        install_user_code(code)
        self._game = get_game(game)
        self._position = self._game.position()
        FunctionPlayer(lambda _: 0).seat(
            self._game, Limit(depth=1), StopFlag(), Random()
        ).new_game()

    def load(self, file: str, source: str, search: dict[str, Any], limit: Limit) -> None:
        self.file = file
        sys.path.append(str(Path(file).resolve().parent))  # for modules beside it
        module: Any = run_source(file, source)
        player: Player
        if callable(getattr(module, "choose", None)):
            player = ObjectPlayer(module)
        elif callable(getattr(module, "evaluate", None)):
            player = FunctionPlayer(module.evaluate, **search)
        else:
            raise InputError("it defines neither choose(position, limit) nor evaluate(position)")
        self._seat = player.seat(self._game, limit, StopFlag(), Random())

    def new_game(self, seed: int) -> None:
        random.seed(seed)  # so that a match's seed repeats a bot's random choices too
        np.random.seed(seed % 2**32)
        self._seat.new_game()

    def choose(self, start: str, moves: list[int], limit: Limit) -> list[Any]:
        known_start, known = self._position.history()
        if known_start != start or known != moves[: len(known)]:
            self._position, known = self._game.position(start), []
        self._position = self._position.play_all(moves[len(known) :])
        choice = self._seat.choose(self._position, limit)
        score = None if choice.score is None else int(choice.score)
        line = [int(move) for move in choice.line]
        return [int(choice.move), score, line, int(choice.depth), int(choice.nodes)]


def _take_standard_streams() -> tuple[IO[str], IO[str]]:
    """Keep the pipes for requests and answers. The file reads nothing, and prints to nowhere."""
    pipes = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    return pipes


def _relay(pipe: IO[str], requests: "queue.SimpleQueue[str]") -> None:
    """When the other process has gone, however it went, end this one and all that it started."""
    for line in pipe:
        requests.put(line)
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def serve() -> None:
    (incoming, answers), bot = _take_standard_streams(), _Bot()
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_relay, args=(incoming, requests), daemon=True).start()
    while True:
        request, arguments = pickle.loads(base64.b64decode(requests.get()))
        try:
            reply = ["", getattr(bot, request)(*arguments)]
        except BaseException as error:
            cause = error if isinstance(error, ForfeitError) else blame(error, bot.file)
            reply = [" ".join(str(cause).split())[:_LONGEST_CAUSE], None]
        print(ANSWER, json.dumps(reply), file=answers, flush=True)


if __name__ == "__main__":
    serve()
