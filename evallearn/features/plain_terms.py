"""What a feature adds its terms to when it runs as plain Python."""

import math
import operator
from collections import defaultdict
from numbers import Integral, Real
from typing import Any

import numpy as np

from evallearn.errors import InputError
from evallearn.features.terms import MAX_VALUE

_MOST_TERMS = 1024  # for one side in one position


class PlainTerms:
    """Stands in for `Terms`, and says what is wrong with a bad term."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, self._size, self._terms = shape, math.prod(shape), 0
        self.values: defaultdict[int, float] = defaultdict(float)
        self.magnitude = 0.0  # the sum of the values' sizes
        self.calls = 0
        self.calls_like_indices = 0  # `add(i, j)`, where `add((i, j))` would have been in range

    def add(self, index: Any, *given: Any, **named: Any) -> None:
        self._add(index, *given, **named)
        self.calls += 1
        pair = index, *given
        if len(pair) == len(self._shape) == 2 and not isinstance(given[0], bool):
            self.calls_like_indices += all(
                isinstance(part, Integral) and 0 <= int(part) < length
                for part, length in zip(pair, self._shape, strict=True)
            )

    def _add(self, index: Any, value: Any = 1) -> None:
        entry = self._entry(index) if isinstance(index, tuple) else operator.index(index)
        if not 0 <= entry < self._size:
            raise IndexError(f"index {index} is outside its table of {self._size:,} entries")
        if not isinstance(value, Real | np.bool_) or not abs(float(value)) <= MAX_VALUE:
            raise InputError(f"a value must be a number within ±{MAX_VALUE:,}, not {value!r}")
        self._terms += value != 0
        if self._terms > _MOST_TERMS:
            raise InputError(f"it adds over {_MOST_TERMS:,} terms for one side")
        self.values[entry] += float(value)
        self.magnitude += math.ceil(abs(float(value)))

    def _entry(self, indices: tuple[Any, ...]) -> int:
        if len(indices) != len(self._shape):
            raise IndexError(f"its table has {len(self._shape)} axes, and {indices} does not")
        entry = 0
        for axis, (index, length) in enumerate(zip(indices, self._shape, strict=True), 1):
            if not 0 <= operator.index(index) < length:
                raise IndexError(f"index {index} is outside axis {axis}, of length {length:,}")
            entry = entry * length + int(index)
        return entry
