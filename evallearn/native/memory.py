"""Memory that Python and compiled code share: structs, arrays, pointers and constant tables.

Every integer is read as a signed 64-bit number and every real as a double, whatever its stored
width, so compiled arithmetic never mixes signed with unsigned.
"""

import ctypes
import inspect
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")

Int8 = Annotated[int, np.int8]
UInt8 = Annotated[int, np.uint8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
UInt32 = Annotated[int, np.uint32]
Float32 = Annotated[float, np.float32]

WORD = 8
_CACHE_LINE, _HUGE_PAGE = 64, 2 << 20


class Pointer(Generic[T]):
    """The address of elements of type T. From Python, pass a NumPy array; None is null."""

    def __getitem__(self, index: int) -> T:
        raise NotImplementedError("a Pointer is read only by compiled code")

    def __setitem__(self, index: int, value: T) -> None:
        raise NotImplementedError("a Pointer is written only by compiled code")


class Array(Pointer[T]):
    """Elements stored inside a struct: `squares: Array[Int8] = sized(64)`."""


def sized(length: int, *inner: int) -> Any:
    """The length of an `Array` field; or its rows and columns, as in `sized(6, 7)`."""
    return (length, *inner) if inner else length


@dataclass(frozen=True)
class Shape:
    """What an annotation means in memory."""

    element: "np.dtype[Any] | type[Struct]"
    is_address: bool = False  # a Pointer, or a reference to one struct
    is_indexed: bool = False  # a Pointer or an Array
    length: int = 0  # of an Array
    inner: tuple[int, ...] = ()  # the lengths of an Array's further axes

    @staticmethod
    def of(annotation: Any, length: int | tuple[int, ...] = 0) -> "Shape":
        origin = get_origin(annotation)
        if origin in (Pointer, Array):
            element = Shape.of(get_args(annotation)[0]).element
            first, *inner = length if isinstance(length, tuple) else (length,)
            return Shape(element, origin is Pointer, True, first, tuple(inner))
        if origin is Annotated:
            return Shape(np.dtype(get_args(annotation)[1]))
        if isinstance(annotation, StructMeta) and issubclass(annotation, Struct):
            return Shape(annotation, is_address=True)
        if annotation in (int, bool, None):
            return Shape(np.dtype(np.int64))
        if annotation is float:
            return Shape(np.dtype(np.float64))
        raise TypeError(f"compiled code cannot hold {annotation!r}")

    @property
    def element_size(self) -> int:
        """The bytes in one element; or in one row, where there are further axes."""
        return self.element.itemsize * math.prod(self.inner)

    @property
    def size(self) -> int:
        return WORD if self.is_address else self.element_size * max(self.length, 1)

    def address_of(self, value: Any) -> int:
        """The address of a Python value, after checking that it holds this shape's elements."""
        if value is None:
            return 0
        if isinstance(self.element, np.dtype):
            if value.dtype != self.element or not value.flags.c_contiguous:
                raise TypeError(f"expected a contiguous array of {self.element}, not {value.dtype}")
        elif isinstance(value, self.element):
            return value._address
        elif not isinstance(value, np.ndarray):
            raise TypeError(f"expected {self.element.__name__}, not {type(value).__name__}")
        return int(value.ctypes.data)


class Elements(Sequence[Any]):
    """An `Array` field seen from Python. It refuses the indices that checked code refuses."""

    def __init__(
        self, owner: "Struct", field: "Field", start: int, lengths: tuple[int, ...]
    ) -> None:
        self._owner, self._field, self._start, self._lengths = owner, field, start, lengths

    def __len__(self) -> int:
        return self._lengths[0]

    def _address(self, indices: tuple[int, ...]) -> int:
        if len(indices) > len(self._lengths):
            raise IndexError(f"{self._field.name} does not take {len(indices)} indices")
        place = 0
        for index, length in zip(indices, self._lengths, strict=False):
            if not 0 <= index < length:
                raise IndexError(f"index {index} is outside {self._field.name}[0..{length - 1}]")
            place = place * length + int(index)
        if len(indices) < len(self._lengths):
            place *= math.prod(self._lengths[len(indices) :])
        return self._start + place * self._field.shape.element.itemsize

    def __getitem__(self, index: Any) -> Any:
        field = self._field
        if field.is_list_of_numbers and type(index) is int and 0 <= index < field.shape.length:
            return field.ctype.from_address(self._start + index * field.stride).value
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        indices = index if isinstance(index, tuple) else (index,)
        address, element = self._address(indices), self._field.shape.element
        if len(indices) < len(self._lengths):
            return Elements(self._owner, self._field, address, self._lengths[len(indices) :])
        if isinstance(element, np.dtype):
            return self._field.ctype.from_address(address).value
        return element._at(address, self._owner)

    def __setitem__(self, index: int | tuple[int, ...] | slice, value: Any) -> None:
        self._owner._require_writable()
        field = self._field
        if field.is_list_of_numbers and type(index) is int and 0 <= index < field.shape.length:
            field.ctype.from_address(self._start + index * field.stride).value = value
            return
        if isinstance(index, slice):
            for place, item in zip(range(len(self))[index], list(value), strict=True):
                self[place] = item
            return
        indices = index if isinstance(index, tuple) else (index,)
        if len(indices) < len(self._lengths):
            self[indices].assign(value)
        else:
            self._field.ctype.from_address(self._address(indices)).value = value

    def assign(self, values: Any) -> None:
        """Set the first elements, or rows, to these."""
        for index, value in enumerate(values):
            self[index] = value

    def to_numpy(self) -> NDArray[Any]:
        """A copy of the elements."""
        memory = (self._field.ctype * math.prod(self._lengths)).from_address(self._start)
        return np.array(memory).reshape(self._lengths)

    def __repr__(self) -> str:
        return repr(list(self))


class Field:
    """One member of a struct, and the descriptor through which Python reaches it."""

    def __init__(self, name: str, shape: Shape, offset: int) -> None:
        self.name, self.shape, self.offset = name, shape, offset
        self._lengths = shape.length, *shape.inner
        # Such a field's elements are reached by a short cut, which is several times as fast.
        self.is_list_of_numbers = isinstance(shape.element, np.dtype) and not shape.inner
        self.stride = shape.element.itemsize
        self.ctype: Any = ctypes.c_int64
        if isinstance(shape.element, np.dtype) and not shape.is_address:
            self.ctype = np.ctypeslib.as_ctypes_type(shape.element)

    def __get__(self, struct: "Struct | None", owner: type | None = None) -> Any:
        if struct is None:
            return self
        if self.shape.is_address:
            return struct._referents.get(self.name)
        if self.offset >= struct._unfilled_from:
            struct._fill()
        if self.shape.is_indexed:
            return Elements(struct, self, struct._address + self.offset, self._lengths)
        return self.ctype.from_address(struct._address + self.offset).value

    def __set__(self, struct: "Struct", value: Any) -> None:
        struct._require_writable()
        if self.shape.is_address:
            struct._referents[self.name] = value  # the memory must outlive the pointer
            value = self.shape.address_of(value)
        elif self.shape.is_indexed:
            self.__get__(struct).assign(value)
            return
        self.ctype.from_address(struct._address + self.offset).value = value


class StructMeta(type):
    """Lets the compiler recognise a struct class that is used as a value."""


class Struct(metaclass=StructMeta):
    """A C struct declared by annotations, whose methods run compiled or as plain Python.

    A subclass appends its fields, so it can stand wherever its base is expected. A field
    annotated with a struct class refers to such a struct; it does not contain one.
    """

    fields: ClassVar[dict[str, Field]] = {}
    itemsize: ClassVar[int] = 0
    _unfilled_from = sys.maxsize

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        offset = cls.itemsize
        for name, annotation in inspect.get_annotations(cls, eval_str=True).items():
            shape = Shape.of(annotation, cls.__dict__.get(name, 0))
            if shape.is_indexed and not shape.is_address and min((shape.length, *shape.inner)) < 1:
                raise TypeError(f"{cls.__name__}.{name} needs a length: `= sized(N)`")
            offset += -offset % (WORD if shape.is_address else min(shape.element.itemsize, WORD))
            cls.fields[name] = Field(name, shape, offset)
            setattr(cls, name, cls.fields[name])
            offset += shape.size
        cls.itemsize = offset + -offset % WORD

    def __init__(self, **values: Any) -> None:
        memory = (ctypes.c_int64 * (self.itemsize // WORD))()
        self._attach(ctypes.addressof(memory), memory)
        for name, value in values.items():
            self.fields[name].__set__(self, value)

    def _attach(self, address: int, owner: object) -> None:
        self._address = address
        self._owner = owner
        self._referents: dict[str, Any] = {}
        self._writable = True

    @classmethod
    def _at(cls, address: int, owner: object) -> Self:
        struct = cls.__new__(cls)
        struct._attach(address, owner)
        return struct

    @classmethod
    def allocate(cls, count: int) -> NDArray[np.uint8]:
        """Zeroed memory for `count` structs, one to a row."""
        return np.zeros((count, cls.itemsize), np.uint8)

    @classmethod
    def allocate_for_random_access(cls, count: int) -> NDArray[np.uint8]:
        """Like `allocate`, but on a cache line; if large, where the system can use huge pages."""
        size = count * cls.itemsize
        alignment = _HUGE_PAGE if size >= _HUGE_PAGE // 2 else _CACHE_LINE
        memory = np.zeros(size + 2 * alignment, np.uint8)  # NumPy asks for huge pages from 4 MB up
        start = -memory.ctypes.data % alignment
        return memory[start : start + size].reshape(count, cls.itemsize)

    @classmethod
    def in_row(cls, rows: NDArray[np.uint8], index: int) -> Self:
        """The struct that lives in one row of `allocate`'s memory."""
        return cls._at(rows[index].ctypes.data, rows)

    def to_bytes(self) -> bytes:
        return ctypes.string_at(self._address, self.itemsize)

    def to_row(self) -> NDArray[np.uint8]:
        """A copy of the struct's bytes."""
        return np.frombuffer(self.to_bytes(), np.uint8)

    def keep_alive(self, owner: object) -> None:
        """Keep `owner`, whose memory the struct points into, for as long as the struct lives."""
        self._referents[f"owner {id(owner)}"] = owner

    def read_only(self) -> Self:
        """A view that refuses assignment from Python."""
        view = self._at(self._address, self)
        view._writable = False
        return view

    def fill_on_demand(self, offset: int, fill: Callable[[Any], object]) -> None:
        """Call `fill` before Python first reads a field at `offset` or beyond."""
        self._unfilled_from, self._filler = offset, fill

    def _fill(self) -> None:
        self._filler(self)
        self._unfilled_from = sys.maxsize

    def _require_writable(self) -> None:
        if not self._writable:
            raise TypeError(f"this {type(self).__name__} is read-only")

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} holds addresses, and cannot leave its process")


class Table:
    """Numbers that all kernels share by name, so that none embeds a copy of its own.

    Compiled code masks the index to the table's padded size, so no index can leave it.
    """

    by_symbol: ClassVar[dict[str, "Table"]] = {}

    def __init__(self, name: str, values: ArrayLike, dtype: Any = np.int64) -> None:
        flat = np.asarray(values, dtype).ravel()
        self.symbol = f"evallearn.table.{name}"
        if self.symbol in self.by_symbol:
            raise ValueError(f"there is already a table named {name!r}")
        self.length = len(flat)
        self.values = np.zeros(1 << (self.length - 1).bit_length(), dtype)
        self.values[: self.length] = flat
        self.by_symbol[self.symbol] = self

    def __getitem__(self, index: int) -> int:
        if not 0 <= index < self.length:
            raise IndexError(f"index {index} is outside 0..{self.length - 1}")
        return int(self.values[index])


def memory_address(struct: Struct) -> int:
    """Where a struct lives, for an integer field. The caller must keep the struct alive."""
    return struct._address
