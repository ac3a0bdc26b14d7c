"""Labelled positions. Each becomes a game with no moves.

Speed comes from two things: positions are checked in bulk, and a label is parsed only the first
time that its text is seen.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.batch import GAME_TAG
from evallearn.errors import InputError, argument
from evallearn.formats.columns import advice_on_unread
from evallearn.formats.notation import position_problems
from evallearn.formats.position_lines import Rows
from evallearn.formats.reading import Chunk, Problem, Reader, Reading
from evallearn.formats.records import open_rows
from evallearn.formats.spellings import SPELLINGS, UNLABELLED, Label, Spelling, likeliest_spelling
from evallearn.formats.text import TextFile
from evallearn.formats.values import PAWN, UNKNOWN, game_result, negated_if, read_number, read_score
from evallearn.formats.views import FIRST, MOVER, MaterialCheck, describe_view, is_turned
from evallearn.games import Game

_SAMPLE = 1000  # lines that decide the spelling and the units
_DOUBTFUL = 15  # scores against material, before they are doubted
_FEWEST_SCORES = 10  # before they are said to look like results
_REMEMBERED = 1 << 15  # distinct labels
_WORDS = {"win": 1.0, "won": 1.0, "draw": 0.5, "drawn": 0.5, "loss": 0.0, "lost": 0.0, "lose": 0.0}
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]?[.,][0-9]{3}")

# A label's results and then its scores, each with the first and with the second player to move.
_Values = tuple[float, float, int, int]
_NO_VALUES: _Values = (math.nan, math.nan, NO_SCORE, NO_SCORE)


def _result_range(results: list[str]) -> tuple[int, int]:
    """A loss and a win: 0 and 1, unless the results are plainly -1, 0, 1 or 0, 1, 2."""
    numbers = [number for text in results if (number := read_number(text)) is not None]
    for low, high, telling in ((-1, 1, -1), (0, 2, 2)):
        if 0.5 not in numbers and 10 * numbers.count(telling) > len(numbers):
            return low, high
    return 0, 1


def _score_unit(scores: list[str]) -> int:
    """Pawns if the scores have fractions and are mostly small, and else centipawns."""
    plain = (text for text in scores if not _THOUSANDS.fullmatch(text))
    sizes = [abs(number) for text in plain if (number := read_number(text))]
    return PAWN if any(size % 1 for size in sizes) and np.median(sizes) < 15 else 1


class LabelledReader(Reader):
    has_moves = False

    def __init__(self, file: TextFile, game: Game, reading: Reading, head: str) -> None:
        super().__init__(file, game, reading)
        self._rows = open_rows(file, game, head, reading.columns)
        self._values: dict[Any, _Values] = {}
        self._causes: dict[Any, str] = {}
        self._counters: dict[Any, str] = {}
        self._endings: dict[Any, str] = {}
        sample = self._sample()
        self._spelling = self._choose_spelling(sample)
        labels = [found[1] for tail in sample.tails if (found := self._label(tail))]
        results = [x.result for x in labels if x.result]
        scores = [x.score for x in labels if x.score]
        self._has = {"results": bool(results), "scores": bool(scores)}
        self._range = self._spelling.result_range or _result_range(results)
        numbers = {read_number(text) for text in results}
        self._counts_wins = self._range != (0, 1) or numbers == {0, 1}
        self._counts_wins &= numbers <= {-1, 0, 1, 2}
        self._check_kinds(results, scores)
        self._unit = reading.score_unit or _score_unit(scores)
        score_view = reading.score_view or reading.view or self._spelling.score_view
        self.views = {"results": reading.view or self._spelling.view, "scores": score_view or FIRST}
        if score_view is None and scores:
            self._infer_score_view(sample)

    def _sample(self) -> Rows:
        """The first records, which decide how all are read."""
        lines: list[int] = []
        positions: list[str] = []
        tails: list[Any] = []
        problem = ""
        for rows in self._rows.blocks():
            lines, positions = lines + rows.lines, positions + rows.positions
            tails += rows.tails
            if rows.problems and not problem:
                problem = "; line {}: {}".format(*rows.problems[0])
            if len(lines) >= _SAMPLE:
                break
        if not lines:
            raise InputError(f"{self.file.path} has no positions{problem}")
        return Rows(lines[:_SAMPLE], positions[:_SAMPLE], tails[:_SAMPLE], [], 0)

    def _check_kinds(self, results: list[str], scores: list[str]) -> None:
        """Refuse scores that would pass for results, and note the labels that are in doubt."""
        low, high = self._range
        numbers = [number for text in results if (number := read_number(text)) is not None]
        outside = [number for number in numbers if not low <= number <= high]
        are_varied = len(set(outside)) > 1 or any(x < 0 and x % 1 for x in outside)
        if are_varied and 10 * len(outside) > len(results):
            raise InputError(
                f"{self.file.path}: its results include {outside[0]:g}, and look like scores. Give "
                f"it a header such as fen,score, or pass {argument('columns', 'score=NAME')}"
            )
        values = {read_number(text) for text in scores}
        if len(scores) >= _FEWEST_SCORES and {0, 1} <= values <= {0, 0.5, 1}:
            self.doubts["kinds"] = (
                "its scores are all 0, 0.5 or 1. If they are results, pass "
                f"{argument('columns', 'result=NAME')}"
            )
        if unread := self._rows.unread:
            if not (self._rows.is_header_known or results or scores):
                raise InputError(f"{self.file.path}: {advice_on_unread(unread)}")
            if self.reading.columns.keys().isdisjoint({"result", "score"}):
                self.doubts["unread"] = advice_on_unread(unread)

    def _choose_spelling(self, sample: Rows) -> Spelling:
        if self._rows.spelling:
            return self._rows.spelling
        spelling = likeliest_spelling(map(str, sample.tails))
        if spelling is None:
            raise InputError(
                f"{self.file.path}, line {sample.lines[0]}: {sample.tails[0][:80]!r} is no known "
                "spelling of a label; a CSV with the header fen,result,score always works"
            )
        return spelling

    def _infer_score_view(self, sample: Rows) -> None:
        """Leave White's view only for one that fits material plainly better."""
        tallies = {}
        for view in (MOVER, FIRST):
            self.views["scores"], check = view, MaterialCheck(self.game)
            check.add(self._chunk(sample).batch)
            tallies[view] = check.tally("scores")
            self._values.clear()
        view = MOVER if 2 * tallies[MOVER][1] < tallies[FIRST][1] else FIRST
        self.views["scores"], (agreed, opposed) = view, tallies[view]
        if opposed >= _DOUBTFUL and 2 * opposed > agreed:
            self.doubts["scores"] = (
                f"its scores fit material in no view ({agreed} agree and {opposed} do not), so "
                f"train on it with {argument('label', 'outcome')}"
            )

    def describe(self) -> str:
        if self._rows.description:
            parts = [self._rows.description]
        elif self._spelling is UNLABELLED and any(self._has.values()):
            parts = ["EPD"]
        else:
            example = self._spelling.example
            if not self._has["scores"]:
                example = example.replace("SCORE | ", "").removesuffix(" SCORE")
            parts = [f"lines like `{example}`"]
        units = {
            "results": "from {} to {}".format(*self._range),
            "scores": "in pawns" if self._unit == PAWN else "in centipawns",
        }
        for kind, view in self.views.items():
            if self._has[kind]:
                parts.append(f"{kind} {units[kind]}, for {describe_view(self.game, view)}")
        return "; ".join(parts if len(parts) > 1 else [*parts, "no labels"])

    def chunks(self, bookmark: int = 0) -> Iterator[Chunk]:
        return map(self._chunk, self._rows.blocks(bookmark))

    def _label(self, tail: str | Label) -> tuple[Spelling, Label] | None:
        """A file may mix spellings, so long as their results take the same view."""
        if isinstance(tail, Label):
            return self._spelling, tail
        akin = (each for each in SPELLINGS if each.view == self._spelling.view == FIRST)
        for spelling in (self._spelling, *akin):
            if (label := spelling.read(tail)) is not None:
                return spelling, label
        return None

    def _results(self, text: str) -> tuple[float, float]:
        word = text.lower()
        sides = [name.lower() for name in self.game.side_names]
        if word in sides:
            return (self.game.plain_result(float(word == sides[0])),) * 2
        result = _WORDS.get(word, math.nan if word in UNKNOWN else game_result(text))
        is_plain = result is not None or self._counts_wins
        if result is None:
            (low, high), number = self._range, read_number(text)
            if number is None or not low <= number <= high:
                raise InputError(f"{text[:40]!r} is not a result: 1-0, or {low} to {high}")
            result = (number - low) / (high - low)
        view, result = self.views["results"], self.game.plain_result(result) if is_plain else result
        first, second = (1 - result if is_turned(view, side) else result for side in range(2))
        return first, second

    def _score(self, text: str, view: str, side: int) -> int:
        if text.lower() in UNKNOWN:
            return NO_SCORE
        if self._unit == 1 and _THOUSANDS.fullmatch(text) and self.reading.score_unit is None:
            raise InputError(f"the score {text} may be in thousands or in pawns; write it plainly")
        turned = is_turned(view, side)
        return negated_if(turned, read_score(text, self._unit, viewer_moves=side == turned))

    def _parse(self, tail: str | Label) -> _Values:
        found = self._label(tail)
        if found is None or not (found[1].result or found[1].score or found[0] is UNLABELLED):
            said = "" if isinstance(tail, Label) else tail.strip()
            raise InputError(f"{said[:80]!r} is not a label" if said else "it has no label")
        spelling, label = found
        if label.counters:
            self._counters[tail] = label.counters
        if label.ending:
            self._endings[tail] = label.ending
        if label.has_unread:
            said = f"{str(tail).strip()[:80]!r} seems to hold a label that was not read"
            self.doubts.setdefault("unread", f"{said}; EPD has `ce` for a score, `c9` for a result")
        view = self.views["scores"]
        if spelling is not self._spelling and not (self.reading.view or self.reading.score_view):
            view = spelling.score_view or FIRST
        scores = self._score(label.score, view, 0), self._score(label.score, view, 1)
        return (*self._results(label.result), *scores)

    def _learn(self, tails: list[Any]) -> None:
        if len(self._values) > _REMEMBERED:
            self._values, self._causes, self._counters, self._endings = {}, {}, {}, {}
        for tail in tails:
            if tail not in self._values:
                try:
                    self._values[tail] = self._parse(tail)
                except InputError as error:
                    self._values[tail], self._causes[tail] = _NO_VALUES, str(error)

    def _chunk(self, rows: Rows) -> Chunk:
        distinct = {tail: index for index, tail in enumerate(dict.fromkeys(rows.tails))}
        self._learn(list(distinct))
        table = np.array([self._values[tail] for tail in distinct]).reshape(-1, 4)
        values = table[np.fromiter(map(distinct.get, rows.tails), np.int64, len(rows.tails))]
        starts = rows.positions
        if self._counters:
            starts = [
                start + self._counters.get(tail, "") if start.count(" ") == 3 else start
                for start, tail in zip(starts, rows.tails, strict=True)
            ]
        bad: dict[int, str] = {}
        if not self._causes.keys().isdisjoint(distinct):
            bad = {n: self._causes[x] for n, x in enumerate(rows.tails) if x in self._causes}
        bad |= position_problems(self.game, starts)
        endings = [""] * len(starts)
        if self._endings:
            endings = [self._endings.get(tail, "") for tail in rows.tails]
        tag_of = {name: name and json.dumps({GAME_TAG: name}) for name in set(rows.games)}
        tags = [tag_of[name] for name in rows.games] or [""] * len(starts)
        if bad:
            starts, endings, tags = (
                [each for index, each in enumerate(column) if index not in bad]
                for column in (starts, endings, tags)
            )
            values = np.delete(values, list(bad), axis=0)
        causes = sorted([*rows.problems, *((rows.lines[n], cause) for n, cause in bad.items())])
        problems = [Problem(str(self.file.path), line, cause) for line, cause in causes]
        return Chunk(self._batch(starts, values, endings, tags), rows.last_line, problems=problems)

    def _batch(
        self, starts: list[str], values: Any, endings: list[str], tags: list[str]
    ) -> GameBatch:
        total = len(starts)
        second = np.zeros(total, np.bool_)
        if not np.array_equal(values[:, ::2], values[:, 1::2], equal_nan=True):
            words = self.game.read_many(starts).view(np.int64)
            fields = self.game.board_type.fields  # before a roll, `side` is chance
            second = words[:, fields.get("turn", fields["side"]).offset // 8] == 1
        return GameBatch(
            starts=starts,
            offsets=np.zeros(total + 1, np.int64),
            moves=np.zeros(0, np.uint32),
            explored=np.zeros(0, np.bool_),
            scores=np.where(second, values[:, 3], values[:, 2]).astype(np.int16),
            results=np.where(second, values[:, 1], values[:, 0]).astype(np.float32),
            endings=endings,
            tags=tags,
        )
