"""OpenSpiel's games, as `openspiel:NAME`."""

import functools
import math
import random
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, unknown_name
from evallearn.games.board import CHANCE, with_priority
from evallearn.games.game import Part
from evallearn.games.uncompiled import OPENSPIEL
from evallearn.games.uncompiled.bridge import OVER
from evallearn.games.uncompiled.game import MOST_PARTS, UncompiledGame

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


class OpenSpielGame(UncompiledGame):
    """A move's code is its action."""

    module = "pyspiel"

    def __init__(self, game: Any) -> None:
        self._game = game
        half_range = (game.max_utility() - game.min_utility()) / 2
        self._middle = game.min_utility() + half_range
        most = min(math.ceil(half_range), 1000)
        self._unit = half_range / most
        has_dice = game.get_type().chance_mode.name != "DETERMINISTIC"
        vars(self).update(name=name_of(game), max_utility=most, has_dice=has_dice)
        numbers, observation = self.new_numbers()
        seen = np.zeros((_SAMPLED_STATES, len(numbers)), np.float32)
        for row, state in zip(seen, self._random_states(), strict=True):
            self.summarise(state, observation)
            row[:] = numbers
        shape = game.observation_tensor_shape() if observation else [0]
        longest = game.max_history_length() + game.max_game_length()
        self.lay_out(*_parts_of(seen, shape), longest)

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

    def new_numbers(self) -> tuple[NDArray[np.float32], Any]:
        """They are the first player's observation tensor."""
        if not self._game.get_type().provides_observation_tensor:
            return np.zeros(0, np.float32), None
        observation = _library()._Observation(self._game, self._game.make_observer({}))
        return np.frombuffer(observation, np.float32), observation

    def summarise(self, state: Any, source: Any) -> tuple[int, int]:
        side = _SIDES[state.current_player()]
        if side == OVER or source is None:
            return side, zlib.crc32(str(state).encode()) if side != OVER else 0
        source.set_from(state, 0)
        # An observation may leave things out, such as the men in hand, which the ply stands for.
        return side, state.move_number()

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


def _parts_of(seen: NDArray[np.float32], shape: Sequence[int]) -> tuple[list[Part], Any, Any]:
    """The parts of an observation, with each entry's target and scale, judged from those `seen`.

    Planes of which at most one is set in each cell become a grid of plane numbers. Any other entry
    that varies is a part of its own.
    """
    planes = seen.reshape(len(seen), shape[0] if len(shape) > 1 else 1, -1)
    targets, scales = np.full(planes.shape[1:], -1), np.zeros(planes.shape[1:])
    loose, taken, values = np.ptp(planes, axis=0) > 0, np.zeros_like(planes[:, 0]), ["none"]
    cell_count = planes.shape[2] if len(shape) > 1 and planes.shape[2] <= MOST_PARTS else 0
    for index, plane in enumerate(planes.transpose(1, 0, 2) if cell_count else ()):
        if (plane == plane[:, :1]).all():
            loose[index, 1:] = False
        elif np.isin(plane, (0, 1)).all() and not (taken * plane).any():
            targets[index], scales[index], loose[index] = range(cell_count), len(values), False
            taken, values = taken + plane, [*values, f"plane {index}"]
    columns = shape[2] if len(shape) == 3 else math.isqrt(cell_count)
    spots = [divmod(cell, columns) for cell in range(cell_count)]
    parts = [Part("({},{})".format(*spot), tuple(values), spot) for spot in spots]
    for entry in np.flatnonzero(loose)[: MOST_PARTS - len(parts)]:
        step = np.diff(np.unique(seen[:, entry])).min()
        targets.flat[entry], scales.flat[entry] = len(parts), 1 / max(step, 1e-3)
        parts.append(Part(f"observation[{entry}]"))
    return parts, targets.ravel(), scales.ravel()
