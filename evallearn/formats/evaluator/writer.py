"""Putting an exported evaluator together: its features, its sums and its entry points."""

import functools
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evallearn.errors import InputError
from evallearn.features import Feature, form
from evallearn.features.samples import SAMPLE_SIZE, sample_boards
from evallearn.formats.c_code.calls import MATH_FUNCTIONS, add_term
from evallearn.formats.c_code.program import Dialect, Program, settled
from evallearn.formats.c_code.statements import translate_function
from evallearn.formats.c_code.text import words_in, wrapped
from evallearn.formats.c_code.values import Elements, Kind, Number, Sink, Value, literal
from evallearn.formats.evaluator import checkers, chess
from evallearn.formats.evaluator.weight_tables import WeightTable
from evallearn.games.items import FoundItems, item_finder, possible_items, seen_by_second
from evallearn.models import Model
from evallearn.models.headroom import lay_out

_GATEWAYS = {"chess": chess.GATEWAY, "checkers": checkers.GATEWAY}
_NOT_FINITE = re.compile("HUGE_VAL|NAN")
_LONGEST_ARRAY_AMONG_CODE = 24  # lines
_TEST_POSITIONS = 64
_TEMPLATES = Path(__file__).parent
_MISSING_FIELDS = ("key", "ending", "reversible", "structure_key", "part_keys")
_SMALL_FIELDS = (
    "side", "phase", "forcing", "threatened", "en_passant", "halfmove_clock", "at", "end", "mover",
    "kind_count", "place_count",
)  # fmt: skip
# What the templates define, and their variables that could hide a feature of the same name.
_TEMPLATE_NAMES = (
    "W", "FLATTENED", "ITEM_COUNT", "PLACE_COUNT", "TURN_COUNT", "PAIR_TABLE", "BLANK_PAIR_SUM",
    "SELF_TESTS", "side_total", "scaling_total", "pair_total", "cached_total", "fill_pair_table",
    "add_pair_row", "update_pair_sum", "unpack_weights", "is_ready", "board_score", "total",
    "board", "side", "terms", "item", "other", "has_move",
)  # fmt: skip


class EvaluatorFiles(NamedTuple):
    source: str
    header: str


@dataclass
class _Calls:
    """The lines of C that the templates are filled with."""

    adding: defaultdict[str | None, list[str]] = field(default_factory=lambda: defaultdict(list))
    scaling: list[str] = field(default_factory=list)
    pairs: list[str] = field(default_factory=list)
    pairs_to_move: list[str] = field(default_factory=list)
    unpacking: list[str] = field(default_factory=list)


def evaluator_files(model: Model, header_name: str) -> EvaluatorFiles:
    """The text of a model's C file, and of the header that it includes by this name.

    Raises:
        InputError: The game has no such export, or a feature's code cannot be translated.
    """
    if model.game.name not in _GATEWAYS:
        raise InputError(
            f"an evaluator can be exported for {' and '.join(_GATEWAYS)}, and not for "
            f"{model.game.name}; its weights alone go out as c, rust or csv"
        )
    for each in model.features:
        if each.uncompiled is not None:
            raise InputError(
                f"{each.place}: {each.name} runs as plain Python, which cannot be translated to C; "
                "write it as a compiled feature, of (board, side)"
            )
    writer = _Writer(model)
    program, facts = settled(writer.dialect, translate_function, writer.translate)
    _require_exact_sums(model)
    facts |= {"header_name": header_name, "tests": _self_tests(model)}
    entries = _render("entries.c.jinja", facts)
    definitions = program.needed_by(entries)
    code = _joined([each for each in definitions if not _is_long_array(each)])
    arrays = _joined([each for each in definitions if _is_long_array(each)])
    uses_math = bool(words_in(code) & {*MATH_FUNCTIONS} or _NOT_FINITE.search(code + arrays))
    facts |= {"uses_math": uses_math, "arrays": arrays, "code": code, "entries": entries}
    return EvaluatorFiles(_render("source.c.jinja", facts), _render("header.h.jinja", facts))


class _Writer:
    def __init__(self, model: Model) -> None:
        self._model, self._game = model, model.game
        self._gateway = gateway = _GATEWAYS[model.game.name]
        self._tables = {x: WeightTable(x, model.weights_of(x.name)) for x in model.features}
        # Every pass must share a closure, so that what one learns of it holds in the next.
        self._for_pairs = {x: x.pair.for_pair() for x in model.features if x.pair}
        self._item_finder = functools.cache(item_finder)
        totals = [f"{name}_total" for name in gateway.cache_keys]
        self.dialect = Dialect(
            reserved=frozenset([*_TEMPLATE_NAMES, *totals]),
            public_structs={gateway.position: "EvallearnPosition"},
            small_fields=frozenset(_SMALL_FIELDS),
            missing_fields=frozenset([*_MISSING_FIELDS, *gateway.missing_fields]),
            exact_modules=frozenset([form.__name__]),
            prologues={each: _own_attacks(each.__name__) for each in gateway.attack_functions},
        )

    def translate(self, program: Program) -> dict[str, Any]:
        """Define all that the entry points call, and return what the templates need."""
        game, gateway = self._game, self._gateway
        for each in self._tables:
            program.promise(each.pair.function if each.pair else each.function, each.name)
        sinks = {each: table.reserve(program) for each, table in self._tables.items()}

        def call(function: Any, *arguments: tuple[str, Kind]) -> str:
            return program.call(function, [Value(*each) for each in arguments]).text

        board, position = ("board", game.board_type), ("position", gateway.position)
        prepare = type(game).prepare if any(x.uses_scratch for x in self._tables) else None
        facts: dict[str, Any] = {
            "set_up": call(gateway.set_up, ("&position", gateway.position), ("&board", board[1])),
            "prepare": prepare and call(prepare, ("&board", board[1])),
        }
        calls = _Calls()
        for each, sink in sinks.items():
            calls.unpacking += filter(None, [self._tables[each].define(program, sink)])
            program.feature = each.name
            _add_feature(program, each, self._for_pairs.get(each), sink, calls)
            program.feature = ""
        facts["items"] = self._items(program) if self._for_pairs else None
        total, phase = ("total", Number.INT), ("board->phase", Number.INT)
        full_phase, scaling = (str(game.full_phase), Number.INT), ("scaling", Number.INT)
        text = Elements(np.dtype(np.uint8), Number.INT, (0,), is_constant=True)
        return facts | {
            "model": self._model,
            "gateway": gateway,
            "calls": calls,
            "board_type": program.struct_type(game.board_type),
            "blank_board": program.blank(game.board_type),
            "blank_position": program.blank(gateway.position),
            "fields": {x: program.field_kind(gateway.position, x) for x in gateway.position.fields},
            "keys": {x: call(gateway.cache_keys[x], board) for x in calls.adding if x},
            "blended": call(form.blended_units, total, phase, full_phase),
            "plain_score": call(form.packed_score, total, phase, full_phase),
            "scaled_score": call(form.scaled_score, ("unscaled", Number.INT), scaling),
            "read_text": call(
                gateway.read_text, ("(const uint8_t *)text", text), ("length", Number.INT), position
            ),
        }  # fmt: skip

    def _items(self, program: Program) -> dict[str, Any]:
        items = self._game.items
        assert items is not None
        find, word_count = self._item_finder(items)
        arguments = [Value("board", self._game.board_type), Value("&found", FoundItems)]
        is_possible = np.isin(np.arange(items.count), possible_items(items))
        return {
            "count": items.count,
            "places": len(items.places),
            "words": word_count,
            "find": program.call(find, arguments).text,
            "blank": program.blank(FoundItems),
            "type": program.struct_type(FoundItems),
            "swapped": program.constant("seen_by_second", seen_by_second(items)).text,
            "possible": program.constant("is_possible", is_possible.astype(int)).text,
        }


def _add_feature(
    program: Program, feature: Feature, add_pair: Any, sink: Sink, calls: _Calls
) -> None:
    terms = Value("&terms", sink)
    if feature.pair is not None:
        call = program.call(
            add_pair, [Value("item", Number.INT), Value("other", Number.INT), terms]
        )
        (calls.pairs_to_move if feature.pair.to_move else calls.pairs).append(f"{call.text};")
        return
    arguments = [Value("board", feature.game.board_type), Value("side", Number.INT)]
    call = program.call(feature.function, [*arguments, terms] if feature.axes else arguments)
    if not feature.axes:
        call = add_term(program, terms, literal(0), call)
    (calls.scaling if feature.scales else calls.adding[feature.depends_on]).append(f"{call.text};")


def _own_attacks(name: str) -> tuple[str, ...]:
    return (
        "#ifdef EVALLEARN_OWN_ATTACKS",
        f"    return (Bits)evallearn_{name}((int)square, (uint64_t)occupied);",
        "#endif",
    )


def _require_exact_sums(model: Model) -> None:
    layout = lay_out(model.features, form.pack_weights(model.weights))
    if layout is None:
        raise InputError(
            "this model's weights are so large that its sums could overflow an evaluator's "
            "integers; scale them down, or fit them again with a stronger ridge"
        )
    if any(each.pair and not each.is_built_in for each in model.features):
        _ = layout.pair_weights  # this refuses a user's feature that fails for some pair


def _self_tests(model: Model) -> list[tuple[str, int]]:
    """Positions from all stages of random games, and the features' examples, with their scores."""
    game = model.game
    examples = game.read_many([text for each in model.features for text in each.examples])
    boards = np.concatenate([sample_boards(game)[:: SAMPLE_SIZE // _TEST_POSITIONS], examples])
    texts = game.write_many(boards)
    return list(zip(texts, model.scores(texts).tolist(), strict=True))


def _is_long_array(definition: str) -> bool:
    return definition.endswith("};") and definition.count("\n") > _LONGEST_ARRAY_AMONG_CODE


def _joined(definitions: list[str]) -> str:
    """The definitions with blank lines between them, but for runs of constants."""
    parts = definitions[:1]
    for before, each in itertools.pairwise(definitions):
        parts += ["\n" if before[0] == each[0] == "#" else "\n\n", each]
    return "".join(parts)


def _render(template: str, facts: dict[str, Any]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["statement"] = lambda line: "\n".join(wrapped(f"    {line}"))
    return environment.get_template(template).render(facts)
