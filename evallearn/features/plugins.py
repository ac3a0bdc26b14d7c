"""Users' code: running a plugin file, naming it in a model, and sending it to another process."""

import hashlib
import inspect
import io
import linecache
import pickle
import sys
import threading
import uuid
from dataclasses import dataclass, fields
from pathlib import Path
from types import ModuleType
from typing import Any

from evallearn.errors import InputError
from evallearn.features.registry import (
    FREE_SET,
    Feature,
    add_feature,
    declared_features,
    declared_fields,
)
from evallearn.features.square_sets import SquareSet
from evallearn.features.vocabulary import add_set, declared_sets
from evallearn.games import Game, game_names, get_game, register_game
from evallearn.games.blame import blame
from evallearn.games.registry import BUILT_IN_GAMES, has_aimas_methods, offer_game
from evallearn.inputs import note_code
from evallearn.native import Table
from evallearn.storage import PathLike, read_text

NO_FILE = "a notebook"

_MODULE_PREFIX = "evallearn_plugin_"
_THIS_PROCESS = uuid.uuid4().hex

_sources: dict[str, str] = {}  # of each plugin that has been run, by its file
_installed: dict[str, bytes] = {}  # what was last installed from each other process
_lock = threading.RLock()


def load_plugin(path: PathLike) -> ModuleType:
    """Run a Python file, so that its features and games become known.

    It is run again only if it has changed since.

    Returns:
        The file's module.

    Raises:
        InputError: The file is missing, or running it fails. The message names the line.
    """
    file = Path(path).resolve()
    if not file.is_file():
        raise InputError(f"the plugin {path} is not a Python file that exists")
    note_code(file)
    return run_source(str(file), read_text(file))


def run_source(file: str, source: str) -> ModuleType:
    """Run a plugin's text as a module, unless that has been done."""
    name = _MODULE_PREFIX + hashlib.sha256(file.encode(errors="replace")).hexdigest()[:8]
    with _lock:
        if _sources.get(file) == source:
            return sys.modules[name]
        _sources.pop(file, None)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = file
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        try:
            exec(compile(source, file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise blame(error, file) from None
        _sources[file] = source
        for each in vars(module).values():
            if inspect.isclass(each) and each.__module__ == name and has_aimas_methods(each):
                offer_game(each)
        return module


def source_file(declared: Any) -> Path | None:
    """The file that declares a function or a class; None in a notebook."""
    file = getattr(sys.modules.get(declared.__module__), "__file__", None)
    return Path(file) if file else None


def source_name(declared: Any) -> str:
    """The name of that file, without its folder."""
    file = source_file(declared)
    return file.name if file else NO_FILE


@dataclass(frozen=True)
class UserCode:
    """All that another process needs before it can unpickle users' games and features."""

    process: str
    plugins: tuple[tuple[str, str], ...]  # each one's file and source
    games: bytes  # those declared outside plugins, pickled by value
    features: bytes
    sets: bytes


def user_code() -> UserCode:
    """The plugins loaded here, and the games and features that scripts or notebooks declared."""
    kinds = [get_game(name).declaration for name in game_names() if name not in BUILT_IN_GAMES]
    games = [kind for kind in kinds if kind and not kind.__module__.startswith(_MODULE_PREFIX)]
    features = [
        declared_fields(each)
        for each in declared_features()
        if not each.function.__module__.startswith(_MODULE_PREFIX) and FREE_SET not in each.sets
    ]
    sets = [
        {field.name: getattr(each, field.name) for field in fields(each)}
        for each in declared_sets()
        if not each.function.__module__.startswith(_MODULE_PREFIX)
    ]
    pickled = _by_value(games), _by_value(features), _by_value(sets)
    return UserCode(_THIS_PROCESS, tuple(_sources.items()), *pickled)


def install_user_code(code: UserCode) -> None:
    """Declare here what `user_code` described. Repeating it costs nothing.

    It runs that code, so take it only from a process that you trust.
    """
    digest = hashlib.sha256(pickle.dumps(code)).digest()
    with _lock:
        if code.process == _THIS_PROCESS or _installed.get(code.process) == digest:
            return
        _installed.clear()  # another client's code may have the same names
        for kind in pickle.loads(code.games):
            register_game(kind)
        for file, source in code.plugins:
            _sources.pop(file, None)
            run_source(file, source)
        for values in pickle.loads(code.sets):
            add_set(SquareSet(**values))
        for values in pickle.loads(code.features):
            add_feature(Feature(**values))
        _installed[code.process] = digest


def _table(symbol: str, values: Any) -> Table:
    name = symbol.removeprefix("evallearn.table.")
    return Table.by_symbol.get(symbol) or Table(name, values, values.dtype)


def _by_value(declared: list[type[Game]] | list[dict[str, Any]]) -> bytes:
    if not declared:
        return pickle.dumps([])
    import cloudpickle

    def reduce_table(table: Table) -> Any:
        return _table, (table.symbol, table.values[: table.length])

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        dispatch_table = cloudpickle.Pickler.dispatch_table.new_child({Table: reduce_table})

    buffer = io.BytesIO()
    Pickler(buffer).dump(declared)
    return buffer.getvalue()
