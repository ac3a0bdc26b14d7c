"""A kernel as the compiler sees it: a function, and the shapes that its annotations give."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from evallearn.native.memory import Shape, Struct

R = TypeVar("R")

LARGEST_SUBJECT = 1 << 14  # bytes that are kept of a failed kernel's first argument


def is_built_in(function: Callable[..., Any]) -> bool:
    return (function.__module__ or "").startswith("evallearn.")


class KernelSource(Generic[R]):
    """`origin` is what people would call this code's source, where `function` only wraps it.

    `narrowed` replaces struct classes in the wrapper's annotations.
    """

    _users_kernels: ClassVar[list["KernelSource[Any]"]] = []

    def __init__(
        self,
        function: Callable[..., R],
        origin: Callable[..., Any] | None = None,
        narrowed: Mapping[type, type] | None = None,
    ) -> None:
        self.function = function
        self.origin = origin or function
        self.name = f"{self.origin.__module__}.{self.origin.__name__}"
        if origin is not None:
            self.name += f".{function.__name__}"
        self.is_checked = not is_built_in(self.origin)
        self.number = 0
        if self.is_checked:
            self._users_kernels.append(self)
            self.number = len(self._users_kernels)
        annotations = inspect.get_annotations(function, eval_str=True)
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        missing = [name for name in names if name not in annotations]
        if missing:
            raise TypeError(f"{self.name}: annotate {', '.join(missing)} to compile it")
        kinds = [annotations[name] for name in names]
        self.parameters = [Shape.of((narrowed or {}).get(kind, kind)) for kind in kinds]
        self.result = Shape.of(annotations.get("return", int))
        self.__doc__ = function.__doc__
        self.symbol = f"{self.name}.{self.number}"

    @property
    def subject_type(self) -> type[Struct] | None:
        """The struct that it takes first, if any: for a rule or a feature, the board."""
        first = self.parameters[0] if self.parameters else None
        if first is None or first.is_indexed or not isinstance(first.element, type):
            return None
        return first.element if first.element.itemsize <= LARGEST_SUBJECT else None
