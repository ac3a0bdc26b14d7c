"""Why a game stopped, in the words of other programs and in ours."""

import functools
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch

EXCERPT = "excerpt"  # the ending of a game that is known only up to some position
TERMINATIONS = {"rules": "normal", "adjudicated": "adjudication", "time": "time forfeit"}

_ENDINGS = {termination: ending for ending, termination in TERMINATIONS.items()}
_FORFEITS = {
    "time": r"\bon time\b|\btime[- ]?(?:forfeit|out|loss|expired)|\bout ?of ?time|\btimed out"
    r"|overstep|\bflag(?:ged| fell| fall)|exceeded (?:the )?time|^\W*(?:time|zeit)\W*$",
    "forfeit: illegal move": r"\b(?:illegal|invalid) ?(?:pv )?move",
    "forfeit: crash": r"\bdisconnect|\bconnection (?:stall|lost)|\bstalled|\bunexpectedly"
    r"|\b(?:white|black|engine) (?:has )?(?:crashed|crashes\W*$|died)|^\W*crash(?:ed)?\W*$"
    r"|\b(?:by|to) (?:a )?crash|\bnot respon|\bunresponsive|^\W*stall\W*$",
    "forfeit: abandoned": r"\babandon(?:ed|s|ment)?\W*$|\bleft the game|\baborted|\bno[- ]show"
    r"|\b(?:won|wins|lost|loses) by default|^\W*(?:death|emergency|unterminated)\W*$",
    "forfeit: rules infraction": r"\binfraction|\bcheat detected|\bfalse \w+ claim"
    r"|\binvalid result claim",
    "forfeit: no cause given": r"\bforfeit(?:s|ed)?\W*$|\bby forfeit",
}
_PATTERNS = {ending: re.compile(pattern, re.IGNORECASE) for ending, pattern in _FORFEITS.items()}
_WINNERS_NAME = re.compile(r"^\S+ (?=won )")


@functools.lru_cache(maxsize=1024)
def is_forfeit(ending: str) -> bool:
    """Whether a stored ending means that the result was not decided on the board.

    Older imports kept the Termination tag as it was written, so it is read again.
    """
    ending = read_ending(_WINNERS_NAME.sub("", ending))
    return ending == "time" or ending.startswith("forfeit")


def read_ending(termination: str, remarks: Iterable[str] = (), players: Iterable[str] = ()) -> str:
    """A game's `ending`, from its Termination tag and whatever else is said of its end.

    A loss on time is "time", and any other forfeit is "forfeit: CAUSE".
    """
    if termination.startswith("forfeit: "):
        return termination
    for text in filter(None, (termination, *remarks)):
        for name in players:  # chess.com writes "NAME won by resignation"
            text = text.strip().removeprefix(f"{name} won ")
        for ending, pattern in _PATTERNS.items():
            if pattern.search(text):
                return ending
    return _ENDINGS.get(termination.lower(), termination)


def forfeited(batch: GameBatch) -> NDArray[np.bool_]:
    """Whether each game was decided off the board: by the clock, a crash, or the like."""
    endings = set(filter(is_forfeit, set(batch.endings)))
    if not endings:
        return np.zeros(len(batch), bool)
    return np.array([ending in endings for ending in batch.endings])


def earned_results(batch: GameBatch) -> NDArray[np.float32]:
    """Each game's result; NaN for a forfeit, which says nothing of the positions before it."""
    return np.where(forfeited(batch), np.float32("nan"), batch.results)
