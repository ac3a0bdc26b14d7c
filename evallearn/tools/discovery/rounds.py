"""One round after another: play, search, refit, and test against the round before."""

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evallearn.errors import DataWarning, InputError
from evallearn.execution import Execution
from evallearn.features import Feature, list_features
from evallearn.features.plugins import run_source, source_file
from evallearn.features.registry import add_feature, get_feature
from evallearn.matches.sprt import Sprt
from evallearn.models import Model
from evallearn.native.random import combine
from evallearn.players import SearchPlayer
from evallearn.selfplay.series import sound_shards
from evallearn.tools.discovery.folder import DiscoveryFolder, Round, found_after
from evallearn.tools.discovery.games import Window, planned_nodes, play_round
from evallearn.tools.discovery.plugin_source import RESERVED_NAMES
from evallearn.tools.discovery.proposal import NewTerm, Proposal, Proposer
from evallearn.tools.discovery.refitting import Refitter
from evallearn.tools.discovery.residuals import Residuals, read_parts
from evallearn.tools.discovery.selection import FEWEST_CLUSTERS
from evallearn.tools.discovery.terms import Term, name_for
from evallearn.tools.workbench.net_gain import GainTest, Interval
from evallearn.tools.workbench.time_cost import node_nanoseconds
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from evallearn.training.solver.blocks import Block

_TD_LAMBDA = 0.88
_HOLDOUT = 0.4
_TEST = Sprt(-10, 10)  # it only guards against a round that does harm
_TEST_SHARE, _TIMING_SHARE = 0.08, 0.03  # of the round's time before its test


@dataclass
class Discoverer:
    base: Model
    window: Window
    proposer: Proposer
    folder: DiscoveryFolder
    label: str
    execution: Execution

    def __post_init__(self) -> None:
        self.model = self.base
        self.rounds: list[Round] = []
        self._refitter = Refitter(self.base, self.execution.threads)
        # Each is compiled once, however often the plugin is written.
        self._features: dict[tuple[str, Term], Feature] = {}

    @property
    def found(self) -> dict[str, NewTerm]:
        return found_after(self.rounds)

    @property
    def seconds_spent(self) -> float:
        return sum(each.seconds for each in self.rounds)

    def restore(self) -> None:
        self.rounds = self.folder.finished_rounds()
        self._declare(self.found)
        for number in range(len(self.rounds)):
            self.window.add(batch for _, batch in sound_shards(self.folder.round(number)))
        if kept := [number for number, each in enumerate(self.rounds) if each.is_kept]:
            self.model = Model.load(self.folder.round_model_file(kept[-1]), self.base.game)

    def step(
        self, has_enough: Callable[[int, int], bool] | None, announce: Callable[[str], None]
    ) -> None:
        """Run the next round, and store it. Without `has_enough`, it plays no new games."""
        number, began = len(self.rounds), time.monotonic()
        seed = combine(self.execution.seed, number)
        if has_enough is not None:
            announce("playing")
            folder = self.folder.round(number)
            self.window.add(play_round(self.model, folder, number, self.execution, has_enough))
        played = time.monotonic()
        announce("searching")
        refitted, ridges, proposal = self._search(seed)
        announce("compiling")
        added = self._named(proposal.added)
        found = {name: x for name, x in self.found.items() if name not in proposal.dropped} | added
        declared = self._declare(self.found | added)  # the test needs the dropped ones too
        kept = [each for each in refitted.features if each.name not in proposal.dropped]
        features = [*kept, *(declared[name] for name in added)]
        model = refitted.with_features(features) if features else refitted
        model.bind()
        announce("fitting")
        blocks = self._all_rows(model)
        origin = {"made_by": "discover", **self.folder.settings, "rounds": number + 1}
        model = replace(self._refitter.fit(model, blocks, ridges), provenance=origin)
        errors = self._refitter.errors(model, [declared[name] for name in found], blocks)
        rows, blocks = sum(map(len, blocks)), []
        announce("testing")
        gain = self._test(model, seed, time.monotonic() - began)
        # A round is undone if it loses by more than a standard error.
        # What a user's games teach is reported whatever it is worth: the verdict will say.
        is_kept = gain.elo + gain.high >= 0 or has_enough is None
        if is_kept:
            self.model = model
            model.save(self.folder.round_model_file(number))
        net_gain = [x if math.isfinite(x) else None for x in vars(gain).values()]
        nodes = None if has_enough is None else planned_nodes(number)
        finished = Round(
            sum(map(len, self.window.batches)), rows, nodes, time.monotonic() - began,
            played - began, added, proposal.dropped, ridges, errors, net_gain, is_kept,
        )  # fmt: skip
        self.rounds.append(finished)
        self._declare(self.found)
        self.folder.save(self.rounds, self.model)

    def _row_maker(self, model: Model, holdout: float) -> RowMaker:
        labelling = Labelling(self.label, _TD_LAMBDA, seed=self.execution.seed)
        return RowMaker(
            model.game, model.features, labelling, holdout=holdout, seed=self.execution.seed
        )

    def _all_rows(self, model: Model) -> list[Block]:
        made = make_blocks(self._row_maker(model, 0), self.window.batches, self.execution.threads)
        return [block for block, _ in made if len(block)]

    def _search(self, seed: int) -> tuple[Model, dict[str, float], Proposal]:
        """The model is first refitted, so that no term gets the credit for mending old weights."""
        proposer, maker = self.proposer, self._row_maker(self.model, _HOLDOUT)
        parts = read_parts(maker, self.window.batches, proposer.sets, proposer.cells, proposer.jobs)
        if not all(parts):
            raise InputError(
                f"{sum(map(len, self.window.batches)):,} games give too few rows with the label "
                f"{self.label!r} to search some and hold out others"
            )
        searched, unseen = ([each.block for each in group] for group in parts)
        if (held_out := sum(len(np.unique(each.games)) for each in unseen)) < FEWEST_CLUSTERS:
            problem = (
                f"nothing can be found in so few games: {held_out} are held out, and a term needs "
                f"at least {FEWEST_CLUSTERS} to be judged on"
            )
            warnings.warn(problem, DataWarning, stacklevel=1)
        last = self.rounds[-1].ridges if self.rounds else {}
        model, ridges = self._refitter.fit_with_better_ridges(self.model, searched, unseen, last)
        first, second = ([Residuals.of(each, model) for each in group] for group in parts)
        pace = node_nanoseconds(self.model)
        return model, ridges, proposer.propose(model, self.found, pace, first, second, seed)

    def _named(self, added: Sequence[NewTerm]) -> dict[str, NewTerm]:
        """The name of a feature that this folder's plugin no longer has is free again."""
        plugin, in_use = self.folder.plugin_name, self.model.features
        known = list_features(self.base.game)
        known = [x for x in known if x in in_use or source_file(x.function) != plugin]
        known += self.base.features
        taken = {*RESERVED_NAMES, *(name for each in known for name in (each.name, *each.sets))}
        named: dict[str, NewTerm] = {}
        for each in added:
            named[name_for(each.term, self.proposer.sets.sets, taken | set(named))] = each
        return named

    def _declare(self, found: Mapping[str, NewTerm]) -> dict[str, Feature]:
        """Run the plugin's text. Features that have been compiled take their places again."""
        run_source(str(self.folder.plugin_name), self.folder.source(found))
        declared = {
            name: self._features.setdefault((name, x.term), get_feature(self.base.game, name))
            for name, x in found.items()
        }
        for each in declared.values():
            add_feature(each)
        return declared

    def _test(self, model: Model, seed: int, seconds: float) -> Interval:
        """Quick games at equal nodes, less the time cost."""
        test = GainTest(sprt=_TEST, execution=replace(self.execution, seed=seed, progress=False))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # the last verdict warns of repeats
            (cost,) = test.time_costs([(model, self.model)], _TIMING_SHARE * seconds)
            players = SearchPlayer(model), SearchPlayer(self.model)
            return test.run(players, cost, _TEST_SHARE * seconds).interval
