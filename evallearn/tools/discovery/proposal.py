"""One search for what a model lacks, and for what it has that no longer pays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features import Feature
from evallearn.features.declaration import feature_offsets
from evallearn.features.form import Floats
from evallearn.models import Model
from evallearn.models.cost import feature_nanoseconds
from evallearn.tools.discovery.cells import CellColumns
from evallearn.tools.discovery.columns import SetColumns
from evallearn.tools.discovery.costs import EVIDENCE_PER_TIME, Costs
from evallearn.tools.discovery.pattern_search import PatternGuess, PatternSearch
from evallearn.tools.discovery.residuals import Residuals
from evallearn.tools.discovery.selection import Columns, Selection, columns_of
from evallearn.tools.discovery.set_search import SetSearch, TermValues
from evallearn.tools.discovery.terms import SetTerm, Term

NEW_RIDGE = 10.0

_MOST_NEW = 16  # in one round: the next has a refitted base, and better games
_APPEAL_PER_PART = 0.8  # of two terms that are about as good, the simpler is easier to read
_PARTS_OF_A_PATTERN = 3
_MOST_DROPPED = 4
_LEAST_SAVING = 0.01  # of a node's time: a cheaper feature of the base is left alone
_DOUBT = 2.0  # in an old feature's favour
_MOST_SLICES = 8
_CACHED_SHARE = 0.3  # of a cached feature's time, that a search spends


@dataclass(frozen=True)
class NewTerm:
    """The gain is the share of the squared error that it removes, on games that did not find it."""

    term: Term
    gain: float
    gain_error: float
    nanoseconds: float


@dataclass(frozen=True)
class Proposal:
    added: list[NewTerm]
    dropped: list[str]


class _ModelColumns:
    """A few entries that stand for a whole model: the points from each slice of each feature."""

    def __init__(self, model: Model) -> None:
        from scipy.sparse import csr_array

        self.columns: dict[Feature, Columns] = {}
        self.weights: dict[Feature, Floats] = {}  # with which the columns give the feature's points
        owners, values, self.entries = [np.zeros(0, int)], [np.zeros((0, 2))], 0
        for each in model.features:
            slices = each.shape[0] if each.axes and each.shape[0] <= _MOST_SLICES else 1
            logits, is_whole = model.weights_of(each.name) / model.form.scale, slices == each.size
            owners.append(self.entries + np.arange(each.size) * slices // each.size)
            values.append(np.ones_like(logits) if is_whole else logits)
            self.weights[each] = logits.ravel() if is_whole else np.ones(2 * slices)
            self.columns[each] = columns_of(self.entries, slices)
            self.entries += slices
        width = feature_offsets(model.features)[-1]
        places, shape = (np.arange(width), np.concatenate(owners)), (width, self.entries)
        self._sums = [csr_array((x, places), shape, np.float32) for x in np.concatenate(values).T]

    def values(self, rows: Residuals) -> NDArray[np.float32]:
        entries, shares = rows.part.block.rows.entries(), rows.shares.astype(np.float32)
        opening, endgame = ((entries @ each).toarray().T for each in self._sums)
        return np.asarray(shares[0] * opening + shares[1] * endgame)


@dataclass(frozen=True)
class Proposer:
    sets: SetColumns
    cells: CellColumns | None
    costs: Costs
    jobs: int

    def propose(
        self,
        model: Model,
        found: Mapping[str, NewTerm],
        node_nanoseconds: float,
        searched: Sequence[Residuals],
        unseen: Sequence[Residuals],
        seed: int,
    ) -> Proposal:
        """`found` has the model's earlier discoveries. It was fitted to the `searched` games."""
        known = {each.term for each in found.values()}
        terms = SetSearch(self.sets, searched, self.jobs).shortlist() if self.sets.sets else []
        terms = [each for each in terms if each not in known]
        guesses = (
            PatternSearch(self.cells, searched, self.jobs).shortlist(seed) if self.cells else []
        )
        guesses = [each for each in guesses if each.term not in known]
        old = _ModelColumns(model)
        selection, candidates = self._selection(old, terms, guesses, searched, unseen)
        rate = EVIDENCE_PER_TIME / node_nanoseconds
        listed: list[Term] = [*terms, *(each.term for each in guesses)]
        shared = {name for x in known if isinstance(x, SetTerm) for name in x.set_names}
        is_prepared = any(each.uses_scratch for each in model.features)

        def nanoseconds(index: int) -> float:
            if index >= len(terms):
                return self.costs.of_pattern(guesses[index - len(terms)].lookups)
            prepares = is_prepared or any(self.sets.sets[name].uses_scratch for name in shared)
            return self.costs.of_sets(terms[index], shared, prepares)

        added = []
        appeal = [_APPEAL_PER_PART ** (len(x.factors) + (x.size > 1)) for x in terms]
        appeal += [_APPEAL_PER_PART**_PARTS_OF_A_PATTERN] * len(guesses)
        chosen = selection.choose(candidates, appeal, lambda x: nanoseconds(x) * rate)
        for index, gain, error in chosen:
            term = listed[index]
            added.append(NewTerm(term, gain, error, nanoseconds(index)))
            shared |= term.set_names if isinstance(term, SetTerm) else set()
            if len(added) == _MOST_NEW:
                break
        prices = {
            each: time * rate
            for each, time in self._old_nanoseconds(model, found).items()
            if each.name in found or time >= _LEAST_SAVING * node_nanoseconds
        }
        return Proposal(added, _unpaid(selection, old, prices))

    def _selection(
        self,
        old: _ModelColumns,
        terms: Sequence[SetTerm],
        guesses: Sequence[PatternGuess],
        searched: Sequence[Residuals],
        unseen: Sequence[Residuals],
    ) -> tuple[Selection, list[Columns]]:
        """The selection with the model's own columns swept out, and each candidate's columns."""
        term_values = TermValues(terms, self.sets)

        def values(rows: Residuals, is_held_out: bool) -> NDArray[np.float32]:
            patterns = [each.scores(rows, is_held_out)[None] for each in guesses]
            lines: list[NDArray[Any]] = [old.values(rows), term_values(rows.part.sets), *patterns]
            return np.concatenate(lines, dtype=np.float32)

        sizes = [each.size for each in terms] + [1] * len(guesses)
        starts = old.entries + np.cumsum([0, *sizes])
        ridges = np.zeros(starts[-1])
        ridges[old.entries : starts[len(terms)]] = NEW_RIDGE
        selection = Selection(values, ridges, searched, unseen, self.jobs)
        selection.sweep(columns_of(0, old.entries))
        return selection, list(map(columns_of, starts.tolist(), sizes))

    def _old_nanoseconds(self, model: Model, found: Mapping[str, NewTerm]) -> dict[Feature, float]:
        """The time that dropping each feature would save. Material and scales are never dropped."""
        optional = [x for x in model.features if x.textbook is None and not x.scales]
        times, given = {}, [each for each in optional if each.name not in found]
        if given:
            timed = feature_nanoseconds(model.with_features(given))
            times = {x: time * (_CACHED_SHARE if x.depends_on else 1) for x, time in timed.items()}
        for each in model.features:
            if each.name in found:
                term = found[each.name].term
                others = (x.term for name, x in found.items() if name != each.name)
                shared = {name for x in others if isinstance(x, SetTerm) for name in x.set_names}
                times[each] = found[each.name].nanoseconds
                if isinstance(term, SetTerm):
                    times[each] = self.costs.of_sets(term, shared, is_prepared=True)
        return times


def _unpaid(selection: Selection, old: _ModelColumns, prices: dict[Feature, float]) -> list[str]:
    """The features that others can replace for less than their price, one after another."""
    dropped: list[Feature] = []
    while len(dropped) < min(_MOST_DROPPED, len(prices), len(old.columns) - 1):
        gone = [old.columns[each] for each in dropped]
        savings = {
            each: price - _DOUBT * selection.worth(old.columns[each], old.weights[each], gone)
            for each, price in prices.items()
            if each not in dropped
        }
        best = max(savings, key=savings.__getitem__)
        if savings[best] <= 0:
            break
        dropped.append(best)
    return [each.name for each in dropped]
