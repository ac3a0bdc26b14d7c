"""Writing discovered terms as a plugin that a person can read and edit."""

import json
import textwrap
from collections.abc import Mapping, Sequence

from evallearn.games import Game
from evallearn.tools.discovery.terms import Factor, PatternTerm, Sets, SetTerm, Term

RESERVED_NAMES = ("count", "feature", "pattern", "sets", "vocabulary", "all", "default")

_WIDTH = 88
_INDENT = "    "


def plugin_source(game: Game, terms: Mapping[str, Term], sets: Sets) -> str:
    """The whole file, for terms by their features' names."""
    if not terms:
        return '"""`evallearn discover` found no feature that holds and pays for its time."""\n'
    text = (
        '"""Features that `evallearn discover` found.\n\n'
        'Each describes one side, "us"; `1 - side` is "them". The weights are in model.json:\n'
        'after changing a feature, train again.\n"""'
    )
    kinds = {type(term) for term in terms.values()}
    names = ["feature", "vocabulary"] * (SetTerm in kinds) + ["pattern"] * (PatternTerm in kinds)
    text += f"\n\nfrom evallearn import {', '.join(sorted(names))}"
    if SetTerm in kinds:
        text += "\nfrom evallearn.native.bits import count"
        text += f"\n\nsets = vocabulary({json.dumps(game.name)})"
    ordered = sorted(terms.items(), key=lambda item: isinstance(item[1], SetTerm))
    for name, term in ordered:
        text += "\n\n\n" if isinstance(term, SetTerm) else "\n\n"
        text += feature_source(game, name, term, sets)
    return text + "\n"


def feature_source(game: Game, name: str, term: Term, sets: Sets) -> str:
    if isinstance(term, PatternTerm):
        arguments = [json.dumps(text) for text in (game.name, name, " ".join(term.cells))]
        comment = textwrap.wrap(_escaped(term.sentence(sets)), _WIDTH - 2)
        call = _call("pattern", arguments + ["anywhere=True"] * term.anywhere)
        return "\n".join([*(f"# {line}" for line in comment), call])
    arguments = [json.dumps(game.name)]
    if labels := [json.dumps(label) for label in term.labels()]:
        fits = len(", ".join(labels)) + len(_INDENT) + len("[],") <= _WIDTH
        listed = ", ".join(labels) if fits else f"\n{_one_to_a_line(labels)}\n"
        arguments.append(f"[{listed}]")
    if "prepare" in game.kernels and not any(sets[each].uses_scratch for each in term.set_names):
        arguments.append("uses_scratch=False")
    body = [*_docstring(term.sentence(sets)), *_body(term, sets)]
    return "\n".join([
        _call("@feature", arguments),
        f"def {name}(board, side{', terms' if labels else ''}):",
        *(_INDENT + line for line in body),
    ])  # fmt: skip


def _escaped(text: str) -> str:
    """Text that cannot end the string or the comment that holds it."""
    return "".join(x if x.isprintable() and x not in '"\\' else json.dumps(x)[1:-1] for x in text)


def _one_to_a_line(items: Sequence[str]) -> str:
    return textwrap.indent("\n".join(f"{item}," for item in items), _INDENT)


def _call(function: str, arguments: Sequence[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    return f"{function}(\n{_one_to_a_line(arguments)}\n)"


def _docstring(sentence: str) -> list[str]:
    room = _WIDTH - len(_INDENT) - len('""""""')
    lines = textwrap.wrap(_escaped(sentence), room, break_long_words=False)
    lines[0] = f'"""{lines[0]}'
    return [f'{lines[0]}"""'] if len(lines) == 1 else [*lines, '"""']


def _reading(factor: Factor, negation: str = "~") -> str:
    side = "1 - side" if factor.is_enemy else "side"
    return f"{negation if factor.is_negated else ''}sets.{factor.name}(board, {side})"


def _body(term: SetTerm, sets: Sets) -> list[str]:
    conditions = [each for each in term.factors if sets[each.name].is_condition]
    squares = [each for each in term.factors if each not in conditions]
    lines = [f"found {'&=' if n else '='} {_reading(each)}" for n, each in enumerate(squares)]
    for each in conditions:  # unlike an early return, an assignment compiles to no branch
        failing = _reading(each._replace(is_negated=not each.is_negated), "not ")
        lines += [f"if {failing}:", _INDENT + ("found = 0" if squares else "return")]
    if term.most:
        return [*lines, f"terms.add(min(count(found), {term.most}))"]
    for entry, each in enumerate(term.members):
        lines.append(f"terms.add({entry}, count({'found & ' if squares else ''}{_reading(each)}))")
    return lines if term.members else [*lines, "return count(found)"]
