"""Everyday Python gives the same results compiled as it does in the interpreter."""

import inspect
import re
import string

import numpy as np
import pytest

from evallearn import InputError
from evallearn.games.blame import compile_or_blame
from evallearn.native import Array, Int8, Pointer, Struct, kernel, sized

VALUES = [100, 320, -330, 500]
SHARES = [0, 0.5, 1]
FLAGS = [True, False, True]
STEPS = [(0, 1), (1, 0), (1, -1)]
RAGGED = [[1, 2, 3], [], [4]]
RAYS = [[[(1, 2.5)], []], [[(3, 0), (4, 1)]]]
RAGGED_TUPLES = ((1,), (2, 3))
LONG = tuple(range(2000))
MASKS = [0xFF00000000000000, 0xFF]
CORNERS = {0, 2}
MATRIX = np.arange(12).reshape(3, 4)
TRANSPOSED = MATRIX.T
NAMED = {"pawn": 1}
MIXED = [1, [2]]
REDUCER = any


class Grid(Struct):
    cells: Array[Int8] = sized(3, 4)
    heaps: Array[int] = sized(4)


def lists(grid, n):
    total = 0
    for down, right in STEPS:
        total += 3 * down + right
    for index, value in enumerate(VALUES, 1):
        total += index * value
    for row in RAGGED:
        total += len(row) if row else 10
    for square, share in RAYS[n % 2][0]:
        total += int(square * share)
    return (
        total, VALUES[n], VALUES[-1 - n], int(10 * SHARES[n]), int(FLAGS[n]), STEPS[n][1],
        sum(RAGGED[n]), RAGGED_TUPLES[n % 2][-1], LONG[900 * n], MASKS[n % 2] >> 56 & 255,
        int(n in CORNERS), int(n in {1, 5}), int((n, 0) in STEPS), int(n + 3 not in RAGGED[2]),
        sum(VALUES[n:]), sum(VALUES[::-2]), len(VALUES[n:-1]), max(VALUES[: n + 1]),
        VALUES.index(500), int(any(FLAGS[n:2])), int(all(FLAGS[n:])), MATRIX[n, 1], MATRIX[n].sum(),
        TRANSPOSED[1][n],
    )  # fmt: skip


def fields(grid, n):
    grid.cells[n, 3] = -7
    grid.cells[2][n] += 1
    total = 0
    for number, row in enumerate(grid.cells):
        for cell, heap in zip(row, reversed(grid.heaps)):  # noqa: B905
            total += number * cell * heap
    return (
        total, grid.cells[n][3], grid.cells[2, n], len(grid.cells), len(grid.cells[0]),
        int(5 in grid.cells[n]), sum(grid.cells[n][1:]), min(grid.heaps), grid.heaps.count(n),
        grid.cells[1:][1][n],
    )  # fmt: skip


def generators(grid, n):
    limit = n
    limit += 1
    return (
        sum(cell * n for row in grid.cells for cell in row if cell > limit),
        sum((value for value in VALUES), n),
        int(10 * sum(share * n for share in SHARES)),
        sum(any(cell == 4 * n for cell in row) for row in grid.cells),
        int(all(VALUES[index] > 0 for index in range(9 * n))),
        int(any(index > 1 for index in range(n + 1))),
        max(value - n for value in VALUES),
        min(down + right for down, right in STEPS[n:]),
        sum([sum(x + y for x in row) for y, row in enumerate(RAGGED)]),
        int(any([x == n for x in range(2)])),  # noqa: C419
        int(any(x == n for x in range(2))) if REDUCER is any else -1,
    )


def filled():
    return Grid(cells=MATRIX.tolist(), heaps=[2, 1, 2, 9])


@pytest.mark.parametrize("function", [lists, fields, generators])
def test_compiled_code_agrees_with_the_interpreter(function):
    @kernel
    def run(grid: Grid, n: int, out: Pointer[int]) -> int:
        results = function(grid, n)
        for index, result in enumerate(results):
            out[index] = result
        return len(results)

    for n in range(3):
        compiled, plain, out = filled(), filled(), np.zeros(40, np.int64)
        assert out[: run(compiled, n, out)].tolist() == list(function(plain, n))
        assert compiled.to_bytes() == plain.to_bytes()


@kernel
def look_up(grid: Grid, which: int, index: int) -> int:
    if which == 0:
        return VALUES[index]
    if which == 1:
        return RAGGED[1][index]
    if which == 2:
        return grid.cells[0, index]
    return max(value for value in VALUES if value < index)


@pytest.mark.parametrize(("which", "index"), [(0, 4), (0, -5), (1, 0), (2, 4), (2, -1), (3, -999)])
def test_what_the_interpreter_refuses_is_refused_compiled(which, index):
    with pytest.raises((IndexError, ValueError)):
        look_up.function(filled(), which, index)
    with pytest.raises(InputError, match="look_up failed"):
        look_up(filled(), which, index)


def uses_a_dict(n: int) -> int:
    return NAMED["pawn"] + n


def uses_a_mixture(n: int) -> int:
    return MIXED[n]


def uses_an_object(n: int) -> int:
    return len(string.Template("x").template) + n


def changes_kind(n: int) -> int:
    best = 0
    for step in STEPS:
        best = step
    return n if best else 0


def changes_a_constant(n: int) -> int:
    VALUES.append(n)
    return n


def sorts_a_generator(n: int) -> int:
    return sorted(x * n for x in VALUES)[0]


def calls_itself(n: int) -> int:
    return factorial(n)


def factorial(n):
    return n * factorial(n - 1) if n else 1


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (uses_a_dict, "NAMED is a dict. Use a list"),
        (uses_a_mixture, "MIXED mixes kinds"),
        (uses_an_object, "Template is not available"),
        (changes_kind, "the variable best holds both"),
        (changes_a_constant, "Copy it first"),
        (sorts_a_generator, "Use a list comprehension"),
    ],
)
def test_a_refusal_names_the_line_the_variable_and_a_way_round(function, said):
    with pytest.raises(InputError, match=said) as caught:
        compile_or_blame(kernel(function))
    lines, first = inspect.getsourcelines(function)
    line = int(re.search(r"code\.py, line (\d+)", str(caught.value))[1])
    assert line > first and f"`{lines[line - first].strip()}`" in str(caught.value)


def test_recursion_is_refused_with_a_way_round():
    with pytest.raises(InputError, match=r"calls itself\. Write a loop"):
        compile_or_blame(kernel(calls_itself))
