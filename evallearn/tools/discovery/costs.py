"""What a term would cost the search, and how much evidence it needs to pay for that."""

from collections.abc import Iterable

import numpy as np

from evallearn.features.samples import sample_boards
from evallearn.native import Kernel
from evallearn.native.clock import THREAD_CPU, python_now
from evallearn.tools.discovery.columns import SetColumns, Words, read_columns
from evallearn.tools.discovery.terms import SetTerm

# A percent of time costs about 3 Elo, and a chess term worth 40 has an evidence of about 0.001.
EVIDENCE_PER_TIME = 0.008

_TIMED_BOARDS, _TIMINGS = 512, 15
_SHARING = 3  # terms that will come to share the cost of filling the scratch fields
_USUAL_CALL = 3.0  # nanoseconds, in a game with no set to time
# In the time of one call by address, for both sides.
_PER_TERM, _PER_ENTRY, _PER_CONDITION, _PER_CELL = 0.3, 0.2, 0.3, 0.2


class Costs:
    """Nanoseconds for one position. Sets are timed; the work of counting is estimated."""

    def __init__(self, columns: SetColumns) -> None:
        self._sets, game = columns.sets, columns.game
        self._boards = sample_boards(game)[:_TIMED_BOARDS]
        prepare = game.kernels.get("prepare")
        self._prepare = self._timed(None, prepare) if prepare else 0.0  # it fills the scratch
        times = {name: self._timed(each.kernel) for name, each in self._sets.items()}
        self._call = float(np.quantile(list(times.values()), 0.25)) if times else _USUAL_CALL
        self._by_set = {name: max(time - self._call, 0) for name, time in times.items()}

    def _timed(self, kernel: Kernel[int] | None, prepare: Kernel[int] | None = None) -> float:
        readers = [(kernel, side, 0) for side in range(2)] if kernel else []
        once = np.arange(_TIMED_BOARDS)

        def least(chosen: Words) -> int:
            times = []
            for _ in range(_TIMINGS):
                began = python_now(THREAD_CPU)
                read_columns(readers, prepare, self._boards, chosen)
                times.append(python_now(THREAD_CPU) - began)
            return min(times)

        return max(least(np.tile(once, 9)) - least(once), 0) / (8 * _TIMED_BOARDS)

    def of_sets(self, term: SetTerm, shared: Iterable[str], is_prepared: bool) -> float:
        """`shared` names the sets that other terms compute anyway."""
        conditions = sum(self._sets[each.name].is_condition for each in term.factors)
        counting = _PER_TERM + _PER_ENTRY * (len(term.members) or 1) + _PER_CONDITION * conditions
        needs_scratch = any(self._sets[name].uses_scratch for name in term.set_names)
        preparing = self._prepare / _SHARING if needs_scratch and not is_prepared else 0
        reading = sum(self._by_set[name] for name in term.set_names - set(shared))
        return counting * self._call + reading + preparing

    def of_pattern(self, cells_read: int) -> float:
        return (1 + _PER_CELL * cells_read) * self._call
