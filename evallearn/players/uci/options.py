"""The options that an engine declares, and the values that each will take."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from evallearn.errors import InputError, require_range, unknown_name

OptionValue = str | int | float | bool

_DECLARATION = re.compile(r"option\s+name\s+(.+?)\s+type\s+(\w+)(.*)")
_RANGE = re.compile(r"\bmin\s+(-?\d{1,18})\s+max\s+(-?\d{1,18})")
_DEFAULT = re.compile(r"\bdefault\s+(\S+)")
_SETTING = re.compile(r"setoption\s+name\s+(.+?)(?:\s+value(?:\s+(.*))?)?", re.IGNORECASE)


@dataclass(frozen=True)
class EngineOption:
    name: str
    kind: str  # check, spin, combo, button or string
    details: str  # the rest of its declaration: the default, and the range or the choices

    def __str__(self) -> str:
        return f"option name {self.name} type {self.kind} {self.details}"

    @property
    def default(self) -> str:
        """The first word of its default value."""
        found = _DEFAULT.search(self.details)
        return found[1] if found else ""

    @property
    def bounds(self) -> tuple[int, int] | None:
        found = _RANGE.search(self.details)
        return (int(found[1]), int(found[2])) if found and self.kind == "spin" else None

    def checked(self, value: OptionValue) -> str:
        """The value as UCI writes it. Engines pass over a bad one in silence, so it is refused."""
        text = str(value)
        if not text.isprintable():
            raise InputError(f"the option {self.name} cannot take {text!r}")
        if self.kind == "spin":
            if not re.fullmatch(r"-?[0-9]{1,18}", text):
                raise InputError(f"the option {self.name} takes a whole number, not {text!r}")
            if self.bounds:
                require_range(f"the option {self.name}", int(text), *self.bounds)
        elif self.kind in ("check", "combo"):
            listed = re.split(r"\s+var\s+", f" {self.details}")[1:]
            choices = {
                x.lower(): x for x in (listed if self.kind == "combo" else ["true", "false"])
            }
            if text.lower() not in choices:
                raise unknown_name(f"value of {self.name}", text, choices.values())
            return choices[text.lower()]
        return text

    def command(self, value: OptionValue) -> str:
        setting = "" if self.kind == "button" else f" value {self.checked(value)}"
        return f"setoption name {self.name}{setting}"


def read_declarations(lines: Iterable[str]) -> dict[str, EngineOption]:
    """The options among an engine's lines, by their names in lower case."""
    found = filter(None, map(_DECLARATION.match, lines))
    return {x[1].lower(): EngineOption(x[1], x[2], x[3].strip()) for x in found}


def find_option(declared: Mapping[str, EngineOption], name: str) -> EngineOption:
    if name.lower() not in declared:
        raise unknown_name("engine option", name, (option.name for option in declared.values()))
    return declared[name.lower()]


def read_setting(line: str) -> tuple[str, str]:
    """The name and the value in a `setoption` command."""
    found = _SETTING.fullmatch(line.strip())
    if found is None:
        raise InputError("write: setoption name NAME value VALUE")
    return found[1], found[2] or ""
