"""What the commands add to typer: groups of options, headings, and a rule for repeated options.

Typer draws headings only through rich, whose import would double the time that `--help` takes.
Contexts and formatters are typed `Any` because their classes move between versions of typer.
"""

import functools
from collections import Counter
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Any, NamedTuple, TypeVar

from typer.core import TyperCommand, TyperGroup, TyperOption

Function = TypeVar("Function", bound=Callable[..., None])

_GENERAL = "--seed --jobs --scheduler --force --resume --plugin --json --help"


def headings(flags_by_heading: Mapping[str, str]) -> Callable[[Function], Function]:
    """Group a command's options in its help, as in `{"Labels": "--label --lambda"}`.

    Options that are not named come first, and those that most commands share come last.
    """

    def decorate(command: Function) -> Function:
        vars(command)["headings"] = flags_by_heading
        return command

    return decorate


class OptionGroup(NamedTuple):
    """Options that a command receives as one value: `Annotated[Limit, OptionGroup(build)]`.

    The parameters of `build`, but for those in `without`, are the options. Its result is the value.
    """

    build: Callable[..., Any]
    heading: str = ""
    without: tuple[str, ...] = ()

    def options(self) -> dict[str, Parameter]:
        declared = signature(self.build).parameters
        return {name: each for name, each in declared.items() if name not in self.without}


def flattened(command: Callable[..., None], *common: Parameter) -> Callable[..., None]:
    """Return the command as typer needs it, with each `OptionGroup` spelled out.

    It also gains the `common` options, whose values it receives only if it declares them.
    """
    declared = signature(command).parameters
    groups = {
        name: mark
        for name, each in declared.items()
        for mark in getattr(each.annotation, "__metadata__", ())
        if isinstance(mark, OptionGroup)
    }
    flat = {each.name: each for each in common}
    for name, each in declared.items():
        flat |= groups[name].options() if name in groups else {name: each}

    @functools.wraps(command)
    def call(**values: Any) -> None:
        built = {k: x.build(**{y: values[y] for y in x.options()}) for k, x in groups.items()}
        command(**{name: (values | built)[name] for name in declared})

    titled = {
        group.heading: " ".join(f"--{name.replace('_', '-')}" for name in group.options())
        for group in groups.values()
        if group.heading
    }
    keywords = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in flat.values()]
    vars(call)["__signature__"] = Signature(keywords)
    call.__annotations__ = {name: each.annotation for name, each in flat.items()}
    return headings(titled | vars(command).get("headings", {}))(call)


def _write_sections(formatter: Any, sections: Mapping[str, list[tuple[str, str]]]) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)


class Group(TyperGroup):
    """The program, whose help lists each command under its `rich_help_panel`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            row = (name.ljust(width), command.get_short_help_str(limit=200))
            sections.setdefault(vars(command)["rich_help_panel"], []).append(row)
        _write_sections(formatter, sections)


class Command(TyperCommand):
    """A command whose options are grouped, and never lose a value when they are repeated.

    An option adds up if it is a list, or if its metavar ends in `,...`, in which case its values
    are joined with commas. Any other option may be given only once.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, TyperOption)]
        joined = [each for each in options if (each.metavar or "").endswith(",...")]
        parser = self.make_parser(ctx)
        for option in joined:
            parser.add_option(obj=option, opts=option.opts, dest=option.name, action="append")
        values, _, order = parser.parse_args(list(args))
        counts = Counter(order)
        for option in options:
            if counts[option] > 1 and not option.multiple and option not in joined:
                flags = " or ".join([*option.opts, *option.secondary_opts])
                ctx.fail(f"{flags} is given more than once; give it only once.")
        rest = super().parse_args(ctx, args)
        ctx.params |= {x.name: ",".join(values[str(x.name)]) for x in joined if counts[x]}
        return rest

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = {
            max(each.opts, key=len): row
            for each in self.get_params(ctx)
            if (row := each.get_help_record(ctx))
        }
        arguments = [rows.pop(name) for name in list(rows) if not name.startswith("-")]
        named = {
            heading: [rows.pop(flag) for flag in flags.split()]
            for heading, flags in getattr(self.callback, "headings", {}).items()
        }
        general = [rows.pop(flag) for flag in _GENERAL.split() if flag in rows]
        first = {"Arguments": arguments, "Options": list(rows.values())}
        _write_sections(formatter, first | named | {"General options": general})
