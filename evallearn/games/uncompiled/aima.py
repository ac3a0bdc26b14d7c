"""An ordinary class with the methods of a game in AIMA (Russell and Norvig), as a `Game`."""

import functools
import hashlib
import inspect
import random
import re
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.games.blame import UserCodeError, blame, place_of
from evallearn.games.uncompiled.bridge import OVER
from evallearn.games.uncompiled.game import LONGEST_LINE, MOST_PARTS, UncompiledGame
from evallearn.games.uncompiled.states import canonical, reader_for

_SAMPLED_STATES, _SAMPLED_PLIES = 2000, 300
_REMEMBERED_ACTIONS = 1 << 16


class AimaGame(UncompiledGame):
    """A move's text is its action's, and its code is a checksum of that.

    A game is won by the player with the greater utility.
    """

    def __init__(self, rules: Any) -> None:
        kind = rules if inspect.isclass(rules) else type(rules)
        self._file, self.module = place_of(kind).rpartition(", line")[0], kind.__module__
        self._rules = rules = self._asked(kind) if inspect.isclass(rules) else rules
        self._is_over: Any = getattr(rules, "terminal_test", getattr(rules, "is_terminal", None))
        missing = [x for x in ("initial", "actions", "result", "utility") if not hasattr(rules, x)]
        if missing or self._is_over is None:
            raise self._fault(f"must define {', '.join(missing or ['terminal_test'])}")
        self._mover = getattr(rules, "to_move", None) or (lambda state: state.to_move)
        self._initial = self._asked(rules.initial) if callable(rules.initial) else rules.initial
        self._remembered_code = functools.lru_cache(_REMEMBERED_ACTIONS, typed=True)(self._code_of)
        self._actions: dict[int, Any] = {}
        seen = self._asked(self._random_states)
        movers = (self._asked(self._mover, x) for x in seen if not self._is_over(x))
        self.players = tuple(dict.fromkeys(movers))
        if len(self.players) != 2:
            raise self._fault(f"needs two players, and to_move gives {self.players!r:.80}")
        name = re.sub(r"\W", "_", str(getattr(rules, "name", None) or kind.__name__))
        vars(self).update(name=name, side_names=tuple(map(str, self.players)))
        self._reader = reader_for("", seen)
        is_plain = all(repr(x) == repr(canonical(x)) for x in seen)
        self._text_of: Callable[[Any], str] = repr if is_plain else lambda x: repr(canonical(x))
        numbers = np.arange(len(self._reader.parts))
        targets = np.where(numbers < MOST_PARTS, numbers, -1)
        self.lay_out(self._reader.parts[:MOST_PARTS], targets, targets >= 0, LONGEST_LINE // 2)

    def _fault(self, problem: str) -> UserCodeError:
        kind = type(self._rules)
        return UserCodeError(f"{place_of(kind)}: {kind.__name__} {problem}")

    def _asked(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            context = f"; see the state {arguments[0]!r:.300}" if arguments else ""
            raise blame(error, self._file, context) from None

    def _random_states(self) -> list[Any]:
        generator, line = random.Random(0), [self._initial]
        seen: list[Any] = []
        if not self.moves_in(self._initial):
            raise self._fault("has no move in its initial state")
        while len(seen) < _SAMPLED_STATES:
            state, before = line[-1], repr(canonical(line[-1]))
            moves = self.moves_in(state) if len(line) < _SAMPLED_PLIES else []
            if not moves:
                seen, line = seen + line, [self._initial]
                continue
            if len(set(moves)) < len(moves):
                raise self._fault(f"has two actions with the same text in {state!r:.300}")
            line.append(self.state_after(state, generator.choice(moves)))
            if repr(canonical(state)) != before:
                raise self._fault("changes the state that `result` is given; return a new one")
        return seen

    @property
    def declaration(self) -> Any:
        return self._rules

    def initial_state(self) -> Any:
        return self._initial

    def _code_of(self, action: Any) -> int:
        code = self.code_for(_word(action))
        if _word(self._actions.setdefault(code, action)) != _word(action):
            raise self._fault(f"has actions with one checksum: {action}, {self._actions[code]}")
        return code

    def moves_in(self, state: Any) -> Sequence[int]:
        if self._asked(self._is_over, state):
            return ()
        codes: list[int] = self._asked(self._listed_codes, state)
        return codes

    def _listed_codes(self, state: Any) -> list[int]:
        """In an order of their own, since that of a set differs from one process to the next."""
        return sorted(
            self._code_of(x) if x.__hash__ is None else self._remembered_code(x)
            for x in self._rules.actions(state)
        )

    def state_after(self, state: Any, move: int) -> Any:
        return self._asked(self._rules.result, state, self._actions[move])

    def new_numbers(self) -> tuple[NDArray[np.float32], Any]:
        numbers = np.zeros(len(self._reader.parts), np.float32)
        return numbers, numbers

    def summarise(self, state: Any, source: Any) -> tuple[int, int]:
        if self._asked(self._is_over, state):
            return OVER, 0
        mover = self._asked(self._mover, state)
        if mover not in self.players:
            raise self._fault(f"needs two players, and to_move also gives {mover!r}")
        try:
            source[:] = list(self._reader.read(state))
        except (TypeError, LookupError, AttributeError, ValueError):
            problem = f"has a state of another shape than all before it: {state!r:.300}"
            raise self._fault(problem) from None
        digest = hashlib.blake2b(self._text_of(state).encode(), digest_size=8).digest()
        return self.players.index(mover), int.from_bytes(digest, signed=True)

    def utility_in(self, state: Any) -> int:
        first, second = (self._asked(self._rules.utility, state, each) for each in self.players)
        return int(first > second) - int(first < second)

    def word_for(self, move: int) -> str:
        return _word(self._actions[move])

    def code_for(self, word: str) -> int:
        return zlib.crc32(word.encode()) >> 1

    def move_text(self, board: Any, move: int) -> str:
        return self.word_for(move)

    def moves_meant(self, board: Any, text: str, legal: Sequence[int]) -> list[int]:
        return [move for move in legal if self.word_for(move) == _word(text).strip("()")]

    def action(self, move: int) -> Any:
        return self._actions[move]


def _word(action: Any) -> str:
    """Such as "2,3" for the action (2, 3)."""
    plain = canonical(action)
    text = str(plain)[1:-1] if isinstance(plain, tuple) else str(plain)
    return "".join(text.replace("'", "").split()) or "pass"
