"""Running a user's file, which declares features or a game."""

import hashlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from evallearn.errors import InputError
from evallearn.storage import PathLike


def load_plugin(path: PathLike) -> ModuleType:
    """Run a Python file, once, so that its features and games become known."""
    file = Path(path).resolve()
    name = f"evallearn_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise InputError(f"the plugin {path} is not a Python file that exists")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        if isinstance(error, InputError):
            raise
        frames = [x for x in traceback.extract_tb(error.__traceback__) if x.filename == str(file)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", "?")
        raise InputError(f"{path}, line {line}: {type(error).__name__}: {error}") from None
    return module
