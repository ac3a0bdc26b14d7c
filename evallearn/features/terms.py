"""The sink that a feature adds its terms to: it scores them, or records them for training."""

import math

from evallearn.features.form import packed_product
from evallearn.native import Array, Float32, Int8, Int32, Pointer, Struct, sized
from evallearn.native.primitives import address_of, flat_index

MAX_TERMS = 4096  # in one position, over all features
MAX_VALUE = 100_000  # of one term
MAX_AXES = 24  # that a tuple may index


class Record(Struct):
    """One position's terms in the order they came, with the second player's negated."""

    count: int
    offset: int  # where the weights of the feature being recorded start
    indices: Array[Int32] = sized(MAX_TERMS)
    values: Array[Float32] = sized(MAX_TERMS)
    sides: Array[Int8] = sized(MAX_TERMS)


class Terms(Struct):
    """What a table feature is handed. Its one method is `add`."""

    weights: Pointer[int]
    total: int
    side: int
    size: int
    checked: int
    magnitude: int  # if checked, at least the sum of the values' sizes
    record: Record
    axis_count: int
    lengths: Array[int] = sized(MAX_AXES)

    def add(self, index: int | tuple[int, ...], value: float = 1) -> None:
        """Count the table's entry `index`, `value` times, for the side being described.

        `index` is a number in the flattened table, or a tuple with one number for each axis.
        """
        recording = address_of(self.record) != 0
        entry = flat_index(index, self.lengths, self.axis_count, self.checked or recording)
        if (self.checked or recording) and not 0 <= entry < self.size:
            raise IndexError("a term is outside its table")
        if self.checked:
            if not -MAX_VALUE <= value <= MAX_VALUE:  # as NaN is not
                raise ValueError("a value is out of range")
            self.magnitude += math.ceil(abs(value)) if isinstance(value, float) else abs(int(value))
        if recording:
            record_term(self.record, entry, 1.0 * value, self.side)
        else:
            self.total += packed_product(self.weights[entry], value)


def record_term(record: Record, index: int, value: float, side: int) -> None:
    if value != 0:
        if record.count == MAX_TERMS:
            raise IndexError("a position has too many terms")
        record.indices[record.count] = record.offset + index
        record.values[record.count] = -value if side else value
        record.sides[record.count] = side
        record.count += 1
