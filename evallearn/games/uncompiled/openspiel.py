"""OpenSpiel's games, as `openspiel:NAME`."""

import functools
import math
import random
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, unknown_name
from evallearn.games.board import CHANCE, with_priority
from evallearn.games.game import Part, Position
from evallearn.games.registry import OPENSPIEL, get_game
from evallearn.games.uncompiled.game import MOST_PARTS, OVER, Summary, UncompiledGame

_SIDES = {0: 0, 1: 1, -1: CHANCE, -4: OVER}  # by OpenSpiel's current player
_WAYS = 720_720  # of all the rolls together: every number up to 16 divides it
_SAMPLED_STATES, _SAMPLED_PLIES = 3000, 300


def _library() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise InputError(
            "OpenSpiel is not installed; in a clone, run: pip install '.[openspiel]'"
        ) from None
    return pyspiel


def load(name: str) -> Any:
    """OpenSpiel's game of this name and these parameters, if it is of our kind."""
    library, short_name = _library(), name.partition("(")[0]
    if short_name not in library.registered_names():
        raise unknown_name("OpenSpiel game", short_name, library.registered_names())
    try:
        game = library.load_game(name)
    except (library.SpielError, LookupError, ValueError) as error:
        raise InputError(f"OpenSpiel cannot load {name}: {error}") from None
    kind = game.get_type()
    reasons = {
        f"it has {game.num_players()} player(s), not two": game.num_players() != 2,
        "its players do not take turns": kind.dynamics.name != "SEQUENTIAL",
        "it has hidden information": kind.information.name != "PERFECT_INFORMATION",
        "it is not zero-sum": kind.utility.name not in ("ZERO_SUM", "CONSTANT_SUM"),
        "it does not list its chances": kind.chance_mode.name == "SAMPLED_STOCHASTIC",
    }
    if any(reasons.values()):
        found = " and ".join(reason for reason, holds in reasons.items() if holds)
        raise InputError(f"{OPENSPIEL}{name} cannot be played: {found}")
    return game


def name_of(game: Any) -> str:
    return OPENSPIEL + str(game).removesuffix("()")


def from_openspiel(state: Any) -> Position:
    """The position for one of OpenSpiel's states. `Position.action` turns a move back.

    Raises:
        InputError: Its game does not have two players, turns, a zero sum and perfect information.
    """
    game = get_game(name_of(state.get_game()))
    return game.position(" ".join([game.start, *map(str, state.history())]))


class _Observer(threading.local):
    """The first player's observation tensor, in a buffer for each thread."""

    def __init__(self, game: Any) -> None:
        self._game, self._buffer = game, None
        if game.get_type().provides_observation_tensor:
            self._buffer = _library()._Observation(game, game.make_observer({}))
            self.tensor = np.frombuffer(self._buffer, np.float32)
        else:
            self.tensor = np.zeros(0, np.float32)

    def observe(self, state: Any) -> NDArray[np.float32]:
        if self._buffer is not None:
            self._buffer.set_from(state, 0)
        return self.tensor


class OpenSpielGame(UncompiledGame):
    """A move's code is its action."""

    module = "pyspiel"

    def __init__(self, game: Any) -> None:
        self._game, self._observer = game, _Observer(game)
        half_range = (game.max_utility() - game.min_utility()) / 2
        self._middle = game.min_utility() + half_range
        most = min(math.ceil(half_range), 1000)
        self._unit = half_range / most
        has_dice = game.get_type().chance_mode.name != "DETERMINISTIC"
        vars(self).update(name=name_of(game), max_utility=most, has_dice=has_dice)
        seen = np.array([self._observer.observe(x).copy() for x in self._random_states()])
        shape = game.observation_tensor_shape() if seen.size else [0]
        self._layout = _Layout(seen, shape)
        self.lay_out(self._layout.parts, game.max_history_length() + game.max_game_length())

    def _random_states(self) -> Iterator[Any]:
        generator, state = random.Random(0), self.initial_state()
        for _ in range(_SAMPLED_STATES):
            yield state
            state = state.child(generator.choice(state.legal_actions()))
            if state.is_terminal() or state.move_number() > _SAMPLED_PLIES:
                state = self.initial_state()

    @property
    def declaration(self) -> None:
        return None

    def initial_state(self) -> Any:
        return self._game.new_initial_state()

    def moves_in(self, state: Any) -> Sequence[int]:
        if self.has_dice and state.is_chance_node():
            rolls = state.chance_outcomes()
            return [with_priority(roll, max(round(share * _WAYS), 1)) for roll, share in rolls]
        actions: list[int] = state.legal_actions()
        return actions

    def state_after(self, state: Any, move: int) -> Any:
        return state.child(move)

    def summary(self, state: Any) -> Summary:
        side = _SIDES[state.current_player()]
        if side == OVER:
            return Summary(side, b"%a" % state.history(), b"")
        tensor = self._observer.observe(state)
        # An observation may leave things out, such as the men in hand, which the ply stands for.
        identity = tensor.tobytes() or str(state).encode()
        identity += b"%d %d" % (side, state.move_number())
        return Summary(side, identity, self._layout.cells(tensor))

    def utility_in(self, state: Any) -> int:
        won = (state.returns()[0] - self._middle) / self._unit
        return int(math.copysign(max(round(abs(won)), won != 0), won))

    def move_text(self, board: Any, move: int) -> str:
        return self._texts(self.state_of(board))[move]

    @functools.lru_cache(maxsize=1)  # noqa: B019
    def _texts(self, state: Any) -> dict[int, str]:
        """OpenSpiel's own names, as single words; or the numbers, if two names are the same."""
        texts = {x: "_".join(state.action_to_string(x).split()) for x in state.legal_actions()}
        are_distinct = len(set(texts.values()) - {""}) == len(texts)
        return texts if are_distinct else {action: str(action) for action in texts}

    def moves_meant(self, board: Any, text: str, legal: Sequence[int]) -> list[int]:
        word = "_".join(text.split())
        return [move for move in legal if word in (self.move_text(board, move), str(move))]


class _Layout:
    """How an observation becomes parts, judged from those `seen` in random games.

    Planes of which at most one is set in each cell become a grid of plane numbers. Any other entry
    that varies is a number of its own.
    """

    def __init__(self, seen: NDArray[np.float32], shape: Sequence[int]) -> None:
        planes = seen.reshape(len(seen), shape[0] if len(shape) > 1 else 1, -1)
        cell_count = planes.shape[2]
        self._numbers, taken = np.zeros(planes.shape[1], np.float32), np.zeros_like(planes[:, 0])
        loose, values = np.ptp(planes, axis=0) > 0, ["none"]
        for index, plane in enumerate(planes.transpose(1, 0, 2) if len(shape) > 1 else ()):
            if (plane == plane[:, :1]).all():
                loose[index, 1:] = False
            elif np.isin(plane, (0, 1)).all() and not (taken * plane).any():
                self._numbers[index], loose[index], taken = len(values), False, taken + plane
                values.append(f"plane {index}")
        self._has_grid = len(values) > 2 and cell_count <= MOST_PARTS
        columns = shape[2] if len(shape) == 3 else math.isqrt(cell_count)
        spots = [divmod(cell, columns) for cell in range(cell_count * self._has_grid)]
        self.parts = [
            Part(f"({row},{column})", tuple(values), (row, column)) for row, column in spots
        ]
        loose = loose if self._has_grid else np.ptp(planes, axis=0) > 0
        self._loose = np.flatnonzero(loose)[: MOST_PARTS - len(self.parts)]
        steps = [np.diff(np.unique(seen[:, entry].round(6))).min() for entry in self._loose]
        self._scales = 1 / np.maximum(steps, 1e-3)
        self.parts += [Part(f"observation[{entry}]") for entry in self._loose]

    def cells(self, tensor: NDArray[np.float32]) -> bytes:
        found = b""
        if self._has_grid:
            numbers = self._numbers.dot(tensor.reshape(len(self._numbers), -1))
            found = numbers.astype(np.int32).tobytes()
        if len(self._loose):
            found += np.rint(tensor[self._loose] * self._scales).astype(np.int32).tobytes()
        return found
