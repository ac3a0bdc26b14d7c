"""Turning coefficients into labelled rows, and checking them against the engine on the way."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, argument
from evallearn.features.form import Floats
from evallearn.features.rows import FeatureRows
from evallearn.tools.coefficients.matrix import OFFSET, Coefficients
from evallearn.tools.coefficients.sources import CoefficientSource, joined_sections
from evallearn.training.labelled_rows import held_out
from evallearn.training.labels import Labelling
from evallearn.training.scale import ScaleSample, expected_at
from evallearn.training.solver.blocks import Block, Labels, Split, row_count

_ROUNDING = 2.5  # points: an engine truncates when it scales, and again when it blends
_ASSUMED_ROWS_PER_GAME = 20
_SUSPECT = 0.8  # of the squared differences, explained by one column


class CoefficientRows:
    """Reads the sources into a `Split`. `start` has the engine's pair of weights for each name.

    `lacking_note` names the columns for which the engine's source had no weight, if there are any.
    """

    def __init__(
        self,
        sources: Sequence[CoefficientSource],
        start: Floats | None,
        labelling: Labelling,
        lacking_note: str,
    ) -> None:
        self._lacking_note = lacking_note
        self._sources, self._start, self._shares = sources, start, labelling.shares()
        self.names = sources[0].names
        self.roles = {role for source in sources for role in source.roles}
        self.title = ", ".join(source.title for source in sources)
        for kind, role in {"outcome": "label", "score": "score", "rollout": "position"}.items():
            if kind in self._shares and role not in self.roles:
                raise InputError(f"the label {kind} needs a {role} for each row of {self.title}")
        self._yardstick = "score" if "score" in self.roles else "eval"  # where there is no start
        self.sample = ScaleSample()
        self.rows_per_game = 1  # that are assumed to share a result, where games cannot be told
        self.rows = self.clamped = self.unlabelled = 0
        self._scores: tuple[list[Labels], list[Labels]] = [], []  # of each block of each store

    @property
    def sampled(self) -> str:
        """What `sample` holds beside the results."""
        if self._start is not None:
            return "the starting weights' scores"
        return f"the {self._yardstick}s" if self._yardstick in self.roles else "starting weights"

    def read(self, rows: Split, holdout: float, seed: int, progress: bool) -> None:
        rows.fill(self._blocks(holdout, seed), progress)
        if self.clamped > max(self.rows / 2, 1):
            raise InputError(
                f"{self.title}: {self.clamped:,} of {self.rows:,} phases are above the full one; "
                f"give the opening's phase as {argument('full_phase')}"
            )

    def _blocks(self, holdout: float, seed: int) -> Iterator[tuple[Block, Block]]:
        offset = self.names.index(OFFSET) if OFFSET in self.names else -1
        for source, section in joined_sections(self._sources):
            block, scores = section.block(offset), section.fact(self._yardstick)
            if self._start is not None:
                scores = block.rows.scores(self._start)
                self._check_evals(source, section, block.rows, scores)
            games = len(np.unique(block.games))
            self.sample.add(scores, section.fact("label"), games)
            self.rows += len(section)
            is_unknown = "game" not in source.roles and games == len(block)
            are_results = np.isin(block.labels, (0, 0.5, 1)).all() and "score" not in self._shares
            if is_unknown and are_results:
                self.rows_per_game = _ASSUMED_ROWS_PER_GAME
            self.clamped += int((section.fact("phase") > 1).sum())
            kept_out = held_out(block.games.astype(np.int64), holdout, seed)
            parts = np.flatnonzero(~kept_out), np.flatnonzero(kept_out)
            for kept, part in zip(self._scores, parts, strict=True):
                if len(part) and "score" in self.roles:
                    kept.append(section.fact("score")[part].astype(np.float32))
            yield block.take(parts[0]), block.take(parts[1])

    def _check_evals(
        self, source: CoefficientSource, section: Coefficients, rows: FeatureRows, scores: Floats
    ) -> None:
        """Engines differ on a phase above the full one, so such a row is not checked."""
        evals = section.fact("eval")
        checked = np.isfinite(evals) & ~(section.fact("phase") > 1)
        gaps = np.where(checked, evals - scores, 0)
        wrong = np.abs(gaps) > _ROUNDING + 1e-5 * np.abs(scores)
        if not wrong.any():
            return
        assert section.lines is not None
        row = int(wrong.argmax())
        if (np.abs(evals + scores)[wrong] <= _ROUNDING).all():
            hint = "; the eval seems to be from the other side's view"
        else:
            hint = self._suspect(rows, checked, gaps)
        mismatch = (
            f"{source.title}, {source.row_word} {section.lines[row]}: the eval is {evals[row]:g}, "
            f"but the starting weights times the coefficients give {scores[row]:.1f}"
        )
        rows_wrong = f"{wrong.sum():,} of {len(wrong):,} rows checked{hint}"
        if self._lacking_note:
            raise InputError(
                f"{self._lacking_note}. That may be why the check fails at {mismatch}. If another "
                f"file declares them, give it as {argument('start')} too. If not, the trace or the "
                f"weights are wrong in {rows_wrong}"
            )
        raise InputError(f"{mismatch}. The trace or the weights are wrong in {rows_wrong}")

    def _suspect(self, rows: FeatureRows, checked: NDArray[np.bool_], gaps: Floats) -> str:
        """Advice that names the column which alone explains the differences, if one does."""
        rows, gaps = rows.take(np.flatnonzero(checked)), gaps[checked]
        matrix, width = rows.matrix().tocsc(), len(rows.form.columns)
        opening, endgame = matrix[:, ::width], matrix[:, width - 1 :: width]
        products = [(x * y).sum(axis=0) for x in (opening, endgame) for y in (opening, endgame)]
        inverses = np.linalg.pinv(np.column_stack(products).reshape(-1, 2, 2), 1e-9)
        overlaps = np.column_stack([opening.T @ gaps, endgame.T @ gaps])
        explained = np.einsum("ei,eij,ej->e", overlaps, inverses, overlaps)
        if explained.max() < _SUSPECT * (gaps @ gaps):
            return ""
        return f"; look at {self.names[int(explained.argmax())][:60]!r} first"

    def problems(self, scale: float) -> list[str]:
        problems = [self._lacking_note] if self._lacking_note else []
        problems += self.sample.problems(scale, self.sampled)
        if self._start is None and "eval" in self.roles:
            problems.append(f"the evals were not checked; give the weights as {argument('start')}")
        return problems

    def label(self, rows: Split, scale: float) -> None:
        """Blend results and scores, once their scale is known. A row that lacks a part goes."""
        stores = zip((rows.fitted, rows.held_out), self._scores, strict=True)
        for store, scores in stores if "score" in self.roles else ():
            store.relabel(partial(self._blend, scores, scale))
        self.unlabelled = self.rows - row_count(rows.fitted) - row_count(rows.held_out)

    def _blend(self, scores: list[Labels], scale: float, number: int, results: Labels) -> Labels:
        expected = expected_at(scores[number], scale)
        either = np.where(np.isnan(results), expected, results)
        parts: dict[str, Any] = {"outcome": results, "score": expected, "td": either}
        return np.asarray(sum(parts[x] * share for x, share in self._shares.items()), np.float32)
