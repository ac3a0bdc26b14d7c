"""What can be tuned in a player, and the player with other values."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from evallearn.errors import InputError, argument, require_range, unknown_name
from evallearn.games import Game
from evallearn.native.threads import StopFlag
from evallearn.players import Player, SearchPlayer, UciPlayer
from evallearn.players.player import AssistedPlayer
from evallearn.players.uci.client import UciSeat
from evallearn.players.uci.options import EngineOption, find_option
from evallearn.search.margins import MARGINS, margin_values

_STEPS_IN_A_RANGE = 20
_SMALLEST_WHOLE_STEP = 0.5  # or both sides of a pair would often get the same value
_LARGEST_VALUE = 10**15
_WANTED = re.compile(r"([^=]+)(?:=([^:]+):([^:]+)(?::([^:]+))?)?")


@dataclass(frozen=True)
class Parameter:
    """A number to tune. `start` is the player's own value, which may lie outside the range."""

    name: str
    start: float
    low: float
    high: float
    step: float
    is_whole: bool = True

    def rounded(self, value: float, dither: float = 0.5) -> float:
        """A value that the player will take. Over a uniform `dither`, its mean is `value`."""
        value = min(max(value, self.low), self.high)
        return math.floor(value + dither) if self.is_whole else float(f"{value:.6g}")


def tunable(player: Player) -> SearchPlayer | UciPlayer:
    """The player itself, without any book or endgame table."""
    if isinstance(player, AssistedPlayer):
        return tunable(player.player)
    if not isinstance(player, SearchPlayer | UciPlayer):
        raise InputError(f"{player.name} has nothing to tune: name a model or a UCI engine")
    return player


def with_values(player: Player, values: Mapping[str, Any]) -> Player:
    if isinstance(player, AssistedPlayer):
        return replace(player, player=with_values(player.player, values))
    player = tunable(player)
    if isinstance(player, SearchPlayer):
        return replace(player, margins={**player.margins, **values})
    replaced = {name.lower() for name in values}
    kept = {name: value for name, value in player.options.items() if name.lower() not in replaced}
    return replace(player, options={**kept, **values})


def choose_parameters(
    game: Game, player: Player, wanted: str | Sequence[str] | None, has_clock: bool
) -> tuple[Parameter, ...]:
    """Those that `wanted` names, each as NAME[=LOW:HIGH[:STEP]]; or else the margins in use."""
    texts = wanted.split(",") if isinstance(wanted, str) else list(wanted or ())
    requests = [_parse(text) for text in texts]
    player = tunable(player)
    if isinstance(player, UciPlayer):
        chosen = _options(player, requests)
    else:
        chosen = _margins(game, player, requests, has_clock)
    names = [each.name for each in chosen]
    if len(set(names)) < len(names):
        raise InputError(f"the parameter {max(names, key=names.count)} is named twice")
    return tuple(chosen)


_Request = tuple[str, list[float]]  # a name, and any of low, high and step


def _parse(text: str) -> _Request:
    with suppress(ValueError):
        if found := _WANTED.fullmatch(text.strip()):
            return found[1].strip(), [float(x) for x in found.groups()[1:] if x is not None]
    raise InputError(f"a parameter is written NAME or NAME=LOW:HIGH[:STEP], not {text!r}")


def _ranged(
    name: str, start: float, numbers: Sequence[float], allowed: tuple[float, float], is_whole: bool
) -> Parameter:
    low, high, *given = numbers
    for end in (low, high):
        require_range(f"the range of {name}", end, *allowed)
    if is_whole:
        low, high = math.ceil(low), math.floor(high)
    if low >= high:
        raise InputError(f"{name} cannot be tuned from {low:g} to {high:g}")
    usual = max((high - low) / _STEPS_IN_A_RANGE, _SMALLEST_WHOLE_STEP if is_whole else 0)
    step = given[0] if given else usual
    require_range(f"the step of {name}", step, (high - low) / 10**6, high - low)
    return Parameter(name, start, low, high, step, is_whole)


def _margins(
    game: Game, player: SearchPlayer, requests: list[_Request], has_clock: bool
) -> list[Parameter]:
    if game.has_dice or player.exact:
        search = f"the search of {game.name}" if game.has_dice else "an exact search"
        raise InputError(f"{search} has no margins to tune")
    values, chosen = margin_values(game, player.margins), []
    for name, numbers in requests or [(name, []) for name in _margins_in_use(values, has_clock)]:
        if name not in MARGINS:
            raise unknown_name("search margin", name, MARGINS)
        margin = MARGINS[name]
        usual = [*margin.range_around(values[name]), margin.step or _SMALLEST_WHOLE_STEP]
        allowed = margin.least, margin.most
        chosen.append(_ranged(name, values[name], numbers or usual, allowed, is_whole=True))
    return chosen


def _margins_in_use(values: Mapping[str, int], has_clock: bool) -> list[str]:
    """All but the switches, and those of a technique that is off."""
    off = {margin.needs for margin in MARGINS.values() if values.get(margin.needs) == 0}
    off |= {name for name, margin in MARGINS.items() if margin.needs_clock and not has_clock}
    return [name for name, x in MARGINS.items() if x.step and off.isdisjoint((name, x.needs))]


def _options(player: UciPlayer, requests: list[_Request]) -> list[Parameter]:
    with closing(UciSeat(player, StopFlag())) as seat:
        declared = seat.declared
    if not requests:
        spins = ", ".join(option.name for option in declared.values() if option.bounds)
        raise InputError(f"name the options to tune with {argument('parameters')}, among: {spins}")
    own = {name.lower(): str(value) for name, value in player.options.items()}
    options = [(find_option(declared, name), numbers) for name, numbers in requests]
    return [_option(x, own.get(x.name.lower(), x.default), numbers) for x, numbers in options]


def _option(option: EngineOption, value: str, numbers: list[float]) -> Parameter:
    """UCI has no real numbers, so engines declare them as strings."""
    is_whole = option.kind == "spin"
    try:
        start = int(value) if is_whole else float(value)
    except ValueError:
        start = math.nan
    if option.kind not in ("spin", "string") or not math.isfinite(start):
        raise InputError(f"the option {option.name} is not a number; compare its values by matches")
    if not numbers and option.bounds is None:
        raise InputError(f"the engine gives no range for {option.name}: write NAME=LOW:HIGH")
    allowed = option.bounds or (-_LARGEST_VALUE, _LARGEST_VALUE)
    return _ranged(option.name, start, numbers or allowed, allowed, is_whole)
