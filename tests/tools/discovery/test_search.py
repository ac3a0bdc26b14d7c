"""What the searches find, and what they leave alone, where the truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from evallearn import GridGame, Model
from evallearn.tools.discovery.cells import CellColumns
from evallearn.tools.discovery.discover import new_proposer
from evallearn.tools.discovery.refitting import Refitter
from evallearn.tools.discovery.residuals import Residuals, read_parts
from evallearn.tools.discovery.set_search import SetSearch, TermValues
from evallearn.tools.discovery.terms import Factor, PatternTerm, SetTerm
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from tests.tools.discovery.planting import BASE, CHECKERS, pieces, scored, supported_edge_men

NODE = 200  # nanoseconds
PLANTED = SetTerm((Factor("men"), Factor("edges"), Factor("ahead_of_men")))


@pytest.fixture(scope="module")
def proposer():
    return new_proposer(CHECKERS, 1)


def residuals(proposer, games, base=BASE):
    maker = RowMaker(CHECKERS, base.features, Labelling("score"), holdout=0.4)
    parts = read_parts(maker, [games], proposer.sets, proposer.cells, 1)
    model = Refitter(base, 1).fit(base, [each.block for each in parts[0]], {})
    return model, *([Residuals.of(each, model) for each in group] for group in parts)


def propose(proposer, games, base=BASE, node=NODE):
    model, searched, unseen = residuals(proposer, games, base)
    return proposer.propose(model, {}, node, searched, unseen, 0)


@pytest.mark.slow
def test_a_planted_term_is_found_and_nothing_beside_it(proposer):
    proposal = propose(proposer, scored(25 * supported_edge_men()))
    assert [each.term for each in proposal.added] == [PLANTED]
    assert proposal.added[0].gain > 4 * proposal.added[0].gain_error > 0


def test_a_term_that_would_cost_more_than_it_brings_is_left(proposer):
    assert propose(proposer, scored(25 * supported_edge_men()), node=0.05).added == []


@pytest.mark.slow
def test_noise_is_rarely_kept_even_if_time_is_free(proposer, monkeypatch):
    monkeypatch.setattr(proposer.cells, "longest", 4)  # for speed
    kept = [bool(propose(proposer, scored(seed=x), node=1e9).added) for x in range(1, 11)]
    assert sum(kept) <= 1


def test_a_planted_arrangement_is_found_as_a_pattern(proposer):
    black, white, kings = pieces()

    def has_shape(own, enemy, number):
        holds = [(own, 10), (enemy, 19), (~(own | enemy), 15)]
        return np.all([x >> number(square) - 1 & 1 for x, square in holds], axis=0).astype(int)

    black, white = black & ~kings, white & ~kings
    extra = has_shape(black, white, lambda x: x) - has_shape(white, black, lambda x: 33 - x)
    first = propose(proposer, scored(90 * extra)).added[0].term
    assert isinstance(first, PatternTerm)
    assert any(set(first.cells) >= x for x in ({"10", "15", "19"}, {"23", "18", "14"}))


def test_no_shape_is_grown_that_lies_in_more_places_than_a_pattern_may():
    class Large(GridGame):
        name, size, symmetries = "large", (19, 19), "all"

    cells = CellColumns.of(Large())
    assert cells.can_be_declared((0, 1, 2, 3)) and not cells.can_be_declared((0, 1, 2, 19))


def test_an_old_feature_is_dropped_only_if_it_says_nothing(proposer, monkeypatch):
    monkeypatch.setattr(
        "evallearn.tools.discovery.proposal.feature_nanoseconds",
        lambda model: dict.fromkeys(model.features, 10),
    )
    base = Model.zeros(CHECKERS, "material,centre,safe_mobility")
    weights = base.weights.copy()
    weights[:4] = [[100], [150], [30], [30]]
    base = replace(base, weights=weights)
    assert propose(proposer, scored(base=base), base, node=20).dropped == ["safe_mobility"]


def test_the_compiled_sums_are_those_of_numpy(proposer):
    sets, (_, (part, *_), _) = proposer.sets, residuals(proposer, scored())
    search = SetSearch(sets, [part], 1)
    parent = Factor("men", is_enemy=True), Factor("has_king", is_negated=True)
    for factor, sums in zip(search._factors, search._sums([parent])[0], strict=True):
        first, second = (
            np.bitwise_count(sets.squares(part.part.sets, (*parent, factor), x).view(np.uint64))
            for x in range(2)
        )
        values = first.astype(int) - second
        assert sums[:2] == pytest.approx(part.shares @ (values * part.slopes), abs=1e-3)
        counted = TermValues([SetTerm((*parent, factor))], sets)(part.part.sets)
        assert counted[0].tolist() == values.tolist()
