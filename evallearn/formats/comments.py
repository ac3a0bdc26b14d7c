"""The scores that engines and their interfaces write in the comments of PGN and PDN."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from evallearn.datasets import NO_SCORE
from evallearn.formats.movetext import GameText
from evallearn.formats.values import PAWN, mate_score, negated_if, read_number, read_score
from evallearn.formats.views import FIRST, MOVER, is_turned

_MATE = r"[-+]?[#M][-+]?[0-9]{1,4}"
_PAWNS = r"[-+]?[0-9]{1,6}[.,][0-9]{1,9}"
_EVAL = re.compile(
    rf"\[%eval\s+({_MATE}|[-+]?[0-9]{{0,6}}\.?[0-9]{{1,9}})\s*(?:[,/]\s*([0-9]+))?(?=[\s,\]]|$)"
)
# ChessBase's profile of a game: its first and last ply, and each position's centipawns.
_PROFILE = re.compile(r"\[%evp\s+([0-9]{1,5}(?:\s*,\s*-?[0-9]{1,5}){2,})\s*\]")
_PROFILE_NONE, _PROFILE_MATE, _PROFILE_LEAST_MATE = 32_767, 30_000, 29_000
_COMMAND = re.compile(r"\[%[^\]]*\]")
# An expected line, then a score and a depth: cutechess's +0.31/12, or OpenBench's +0.31 12/20.
_SEARCH = re.compile(
    rf"\s*(?:\([^()]*\)\s*)?({_PAWNS}|{_MATE}|[-+]?[0-9]{{1,6}})(?:/|\s+[0-9]+/)[0-9]"
)
_TCEC = re.compile(rf"\bwv=({_MATE}|[-+]?[0-9]{{1,6}}(?:\.[0-9]+)?)")
_BARE = re.compile(rf"\s*({_PAWNS}|{_MATE})\s*(?:$|, )")
_SCORE_LIKE = re.compile(
    r"(?<![\w.,:/-])(?:[-+]?[0-9]+\.[0-9]{2}|[-+][0-9]+[.,][0-9]|[-+][#M][0-9]+)(?![\w:-]|\.[0-9])"
    r"|\b(?:ev|eval|evaluation|score|cp)\s*[=:]?\s*[-+]?[0-9]|^\s*[-+]?[0-9]+(?:/[0-9]|\s*$)"
)
_SMALL = 15  # whole numbers that all stay below this are pawns
_LARGEST_WEIGHED = 3.0  # pawns, when the view of bare numbers is inferred


class _Written(NamedTuple):
    ply: int  # of the position that was judged
    text: str
    view: str
    counts_plies: bool = False  # in a mate such as M5; or else it counts moves
    depth: str = ""  # after a comma


def bare_number_view(games: Iterable[GameText]) -> str | None:
    """Whose comments such as {+0.31} are: the mover's change sign at each move. None if unclear."""
    agreement = 0.0
    for game in games:
        found = (_BARE.match(game.comments.get(ply + 1, "")) for ply in range(len(game.moves)))
        numbers = [(each and read_number(each[1])) or 0.0 for each in found]
        clipped = [max(-_LARGEST_WEIGHED, min(each, _LARGEST_WEIGHED)) for each in numbers]
        agreement += sum(first * second for first, second in itertools.pairwise(clipped))
    if not agreement:
        return None
    return FIRST if agreement > 0 else MOVER


class ScoreReader:
    """Reads games' scores, and keeps the first comment that looked like one and was not read."""

    def __init__(
        self, view: str | None = None, unit: int | None = None, bare_view: str | None = None
    ) -> None:
        self._view, self._unit, self._bare_view = view, unit, view or bare_view
        self.unread: tuple[int, str] | None = None  # its game's line, and its text

    def scores(self, game: GameText, first_side: int) -> list[int]:
        """The first player's score for each position, or NO_SCORE."""
        scores, comments = [NO_SCORE] * (len(game.moves) + 1), game.comments
        if profile := _read_profile(game):
            comments = comments | {0: _PROFILE.sub("", comments[0], count=1)}
            for ply, score in profile.items():
                turned = is_turned(self._view or FIRST, (first_side + ply) % 2)
                scores[ply] = negated_if(turned, score)
        found = {ply: self._find(ply, comment) for ply, comment in comments.items()}
        written = self._settle_commas(game, [each for each in found.values() if each])
        if _mates_count_moves(game, written):
            written = [each._replace(counts_plies=False) for each in written]
        unit = self._unit or _likeliest_unit([each.text for each in written if not each.depth])
        for each in written:
            side = (first_side + each.ply) % 2
            own_unit = (self._unit or (PAWN if "." in each.text else 1)) if each.depth else unit
            scores[each.ply] = self._value(each, side, own_unit)
        if self.unread is None:
            self._note_unread(game, [comments[ply] for ply in found if not found[ply]])
        return scores

    def _find(self, ply: int, comment: str) -> _Written | None:
        """[%eval] judges the position after its move; a search, the position before."""
        if "[%" in comment:
            if found := _EVAL.search(comment):
                return _Written(ply, found[1], FIRST, depth=found[2] or "")
            comment = _COMMAND.sub("", comment)
        if not ply:
            return None
        # {2/3 of games} is no score, so a whole number needs a sign or a stated unit.
        if (found := _SEARCH.match(comment)) and (self._unit or not found[1].isdigit()):
            return _Written(ply - 1, found[1], MOVER, counts_plies=True)
        if found := _TCEC.search(comment):
            return _Written(ply - 1, found[1], FIRST, counts_plies=True)
        if self._bare_view and (found := _BARE.match(comment)):
            is_search = self._bare_view == MOVER
            return _Written(ply - is_search, found[1], self._bare_view, counts_plies=is_search)
        return None

    def _settle_commas(self, game: GameText, written: list[_Written]) -> list[_Written]:
        """[%eval 31,18] is ChessBase's centipawns and depth, but [%eval -0,31] is in pawns."""
        pairs = [each for each in written if each.depth and each.text.lstrip("+-").isdigit()]
        if not pairs or self._unit == 1:
            return written
        are_small = all(abs(int(each.text)) < _SMALL for each in pairs)
        is_telling = any(x.text == "-0" or (x.depth[0] == "0" and x.depth[1:]) for x in pairs)
        others = [each for each in written if each not in pairs]
        if is_telling or (are_small and self._unit == PAWN):
            return others + [x._replace(text=f"{x.text}.{x.depth}", depth="") for x in pairs]
        if are_small and len({each.depth for each in pairs}) > len({x.text for x in pairs}):
            self.unread = self.unread or (game.line, game.comments[pairs[0].ply])
            return others
        return written

    def _value(self, written: _Written, side: int, unit: int) -> int:
        turned = is_turned(self._view or written.view, side)
        if written.counts_plies and "M" in written.text:
            score = mate_score(int(written.text.strip("+-M")), "-" not in written.text)
        else:
            score = read_score(written.text, unit, viewer_moves=side == turned)
        return negated_if(turned, score)

    def _note_unread(self, game: GameText, comments: list[str]) -> None:
        """A lone number in prose is let pass."""
        plain = (_COMMAND.sub("", comment) for comment in comments)
        alike = [comment for comment in plain if _SCORE_LIKE.search(comment)]
        sure = [x for x in comments if "[%ev" in x or _BARE.match(x)]
        if sure or len(alike) > 1:
            self.unread = game.line, (sure or alike)[0]


def _mates_count_moves(game: GameText, written: list[_Written]) -> bool:
    """Whether a game's M2 is two moves, as Arena writes it after the expected line.

    In plies, the mover wins after an odd number and loses after an even one.
    """
    for each in written:
        if each.counts_plies and each.view == MOVER and "M" in each.text:
            is_odd, is_lost = int(each.text.strip("+-M")) % 2, "-" in each.text
            if is_odd == is_lost and each.text.strip("+-M0"):
                return True
            if game.comments[each.ply + 1].lstrip().startswith("("):
                return True
    return False


def _read_profile(game: GameText) -> dict[int, int]:
    """The scores of an [%evp], by ply. One that does not fit the game was made for other moves."""
    found = _PROFILE.search(game.comments.get(0, ""))
    if not found:
        return {}
    first, last, *numbers = map(int, found[1].split(","))
    if len(numbers) != last - first + 1 or last > len(game.moves):
        return {}
    return {ply: _profile_score(number) for ply, number in enumerate(numbers, first)}


def _profile_score(number: int) -> int:
    if abs(number) >= _PROFILE_NONE:
        return NO_SCORE
    if abs(number) >= _PROFILE_LEAST_MATE:
        return mate_score(max(_PROFILE_MATE - abs(number), 0), number > 0)
    return number


def _likeliest_unit(texts: list[str]) -> int:
    sizes = [abs(number) for text in texts if (number := read_number(text)) is not None]
    has_fractions = any("." in text or "," in text for text in texts)
    return PAWN if has_fractions or max(sizes, default=0) < _SMALL else 1
