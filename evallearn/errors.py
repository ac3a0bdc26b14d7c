"""The errors and warnings that evallearn raises on purpose."""

import difflib
from collections.abc import Callable, Iterable
from contextvars import ContextVar


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause."""


class DataWarning(UserWarning):
    """The work went ahead, but its result may mislead."""


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


# The command line sets its own, so that its messages name flags.
ARGUMENT_SPELLING: ContextVar[Callable[[str, object], str]] = ContextVar(
    "argument_spelling", default=_as_keyword
)


def argument(name: str, value: object = None) -> str:
    """A public function's argument as its caller would write it: `force=True`, or `--force`."""
    return ARGUMENT_SPELLING.get()(name, value)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}")


def require_range(name: str, value: float, low: float, high: float = float("inf")) -> None:
    """Refuse a number outside `low` to `high`, or one that is not finite."""
    if not low <= value <= high or value == float("inf"):
        allowed = f"at least {low:,}" if high == float("inf") else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be {allowed}, not {value}")
