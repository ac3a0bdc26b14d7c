"""Python that is translated to C gives the interpreter's results, or is refused with its line."""

import inspect
import linecache
import math
import subprocess

import numpy as np
import pytest

from evallearn import InputError
from evallearn.formats.c_code.program import Dialect, settled
from evallearn.formats.c_code.statements import translate_function
from evallearn.formats.c_code.values import Number, Value
from evallearn.native import bits
from evallearn.native.bits import count, first, last, signed, squares
from tests.support import program

VALUES = [100, 320, -330, 500]
SHARES = [0, 0.5, 1.25]
STEPS = [(0, 1), (1, 0), (1, -1)]
RAGGED = [[1, 2, 3], [], [4]]
MASKS = (0xFF00000000000000, 0xFF, 1 << 63)
SQUARE_NUMBERS = {x * x for x in range(12)}
MATRIX = np.arange(12).reshape(3, 4)
LARGE, NEGATIVE, HALF = 60_000, -3, 0.5
NAMED = {"pawn": 1}
ARGUMENTS = range(-9, 10)


def arithmetic(n):
    return (
        n // 4, n % 4, n // NEGATIVE, n % NEGATIVE, -n >> 1, n << 3, 1 << 40 + n, n**3, 2 ** abs(n),
        7 - (n - 2), n - -NEGATIVE, -(-2 * n), ~n & 6 | 1 ^ n, LARGE * LARGE * (n > 0), 3 * (n + 1),
        divmod(n, 5)[0], min(n, 2, 5), max(n, -1), (n > 0) + (n > 1) - (n < 3), -(n > 0),
        ~int(n > 0),
    )  # fmt: skip


def reals(n):
    share = 0
    if n > 0:
        share = n / 4
    return (
        round(n / 2), round(n * 0.3), int(n / 4), math.floor(n / 4), math.ceil(n / 4),
        int(100 * share), int(abs(n * HALF) * 10), int(1000 * math.tanh(n / 5)), int((n / 2) ** 3),
        int(100 * math.sqrt(abs(n))), int(10 * max(n, 0.5)), int(100 * SHARES[n % 3]), not share,
        int(100 * abs(n) ** 0.5), int(float(n) * 1.5), int(1000 * (n + 0.5) ** -2),
    )  # fmt: skip


def wrapping(n):
    mask, mixed = signed(MASKS[n % 3]), n
    for _ in range(20):
        mixed = signed(mixed * 1009 + 7)
    return (
        signed(mask - 1), signed(-mask), signed(mask * 3), mixed, count(mask), first(mask & n),
        last(mask & n), bits.reverse_bits(mask + 5), bits.reverse_bytes(n), bits.divide(n, 4),
        bits.shift_right(n, 60), mask >> 62, bits.several(mask),
    )  # fmt: skip


def logic(n):
    return (
        n and 5, n % 3 or -1, n > 0 and n % 4, -2 < n <= 4, not n, not (n > 1 or n < -1), bool(n),
        n in (1, 4), n not in VALUES, n in SQUARE_NUMBERS, n in range(2, 8, 3), (n, 0) in STEPS,
        (n, 1) == (2, 1), (n, 1) != (2, 1), 1 if n * 2 else 2 if n else 3, (n < 0) == (n < 4),
        n in RAGGED[0], n > 0 and 12 // n > 2, (1 if n > 0 else 0) if n & 1 else 7,
    )  # fmt: skip


def loops(n):
    total, stop, unused = 0, n, 3  # noqa: F841
    for index in range(stop):
        stop -= 1
        index += 2
        total += index
    for down in range(9, n, -2):
        if down == 5:
            continue
        total += down
    for last_seen in range(3):
        total += last_seen
    for turn, square in enumerate(squares(n & 0xF5), 1):
        total += turn * square
    for (rank, file), value in zip(STEPS, reversed(VALUES), strict=False):
        total += (3 * rank + file) * value
    for across, up in ((1, 2), (3, 4)):
        total += across * up
    for each in (n, 2 * n):
        total += each
    for row in RAGGED:
        total += len(row) + row[-1] if row else 10
    for back in reversed(range(1, n, 2)):
        total = total * 2 + back
    a, b = 0, 1
    while True:
        a, b = b, a + b
        if a > n:
            break
    if n > 0:
        sign = 1
    elif n < 0:
        sign = -1
    else:
        sign = 0
    return total, last_seen, a, b, sign


def _both(n, scale=2, *, shift=0):
    return n * scale + shift, n / 2


def sequences(n):
    held, pair = [0] * 4, (n, 5)
    held[n % 4] += n
    held[-1] = 7
    zeros = np.zeros(3, np.int64)
    zeros[n % 3] = 4
    whole, half = _both(n, shift=1)
    low = high = n + 1
    if n > 0:
        chosen = 1, n
    else:
        chosen = n, 2
    return (
        VALUES[n % 4 - 4], VALUES[-1], STEPS[n % 3][1], MATRIX[n % 3, 1], MATRIX[2][n % 4],
        sum(held), held[n % 4], zeros[1], pair[n % 2], len(STEPS), whole, int(4 * half),
        _both(n, 3)[0], int(_both(n / 2)[0]), low + high, chosen[1], sum(RAGGED[n % 3], n),
    )  # fmt: skip


def generators(n):
    return (
        sum(value * n for row in STEPS for value in row if value > 0), any(x > n for x in range(3)),
        all(VALUES[index] > 0 for index in range(n % 4)), max(value - n for value in VALUES),
        min(VALUES), sum([any(x == n for x in row) for row in RAGGED]), max((n, 2)),
        int(10 * sum(share * n for share in SHARES)), sum(n for n in range(n)),
    )  # fmt: skip


def awkward_names(n):
    """It ends in a backslash \\

    */ #error ??/
    """
    double, new, int64_t, größe, VALUES_, smaller = n, 2, 3, 4, 5, min(n, 1)  # noqa: N806
    Bits, bits_ = 6, 7  # noqa: N806
    return double + new, int64_t * größe, VALUES_ + VALUES[0], min(smaller, 0), Bits - bits_


def translated(*functions):
    def build(made):
        return [made.call(each, [Value("n", Number.INT)]) for each in functions]

    return settled(Dialect(), translate_function, build)


@pytest.mark.parametrize(
    "compiler",
    [["gcc", "-std=c99", "-fsanitize=undefined", "-fno-sanitize-recover"], ["g++", "-U__GNUC__"]],
    ids=["c", "c++ without built-ins"],
)
def test_translated_code_agrees_with_the_interpreter(tmp_path, compiler):
    functions = arithmetic, reals, wrapping, logic, loops, sequences, generators, awkward_names
    made, calls = translated(*functions)
    prints = (
        f"for (int at = 0; at < {len(x.kind.members)}; at++) "
        f'printf("%lld ", (long long){x.text}.at[at]);\nputs("");\n'
        for x in calls
    )
    main = f"int main(void) {{ for (int64_t n = {ARGUMENTS[0]}; n <= {ARGUMENTS[-1]}; n++) {{\n"
    main += "".join(prints) + "} }\n"
    headers = [f"#include <{x}.h>" for x in ("assert", "math", "stdbool", "stdint", "stdio")]
    name, *flags = compiler
    if "-U__GNUC__" in flags:  # the system's headers need it
        headers.append(f"#undef {flags.pop()[2:]}")
    (tmp_path / "a.c").write_text("\n".join([*headers, *made.needed_by(main), main]))
    flags += ["-Wall", "-Wextra", "-Werror", "-pedantic", "a.c", "-lm"]
    subprocess.run([program(name), *flags], cwd=tmp_path, check=True)
    lines = iter(subprocess.check_output([tmp_path / "a.out"], text=True).splitlines())
    for n in ARGUMENTS:
        for each in functions:
            assert list(map(int, next(lines).split())) == list(each(n)), (each.__name__, n)


def uses_a_dict(n):
    return NAMED["pawn"] + n


def uses_a_slice(n):
    return sum(VALUES[n:])


def grows_a_list(n):
    found = [n]
    found.append(2)  # this one
    return len(found)


def shares_a_list(n):
    found = [n, 0]
    other = found  # this one
    other[0] = 1
    return found[0]


def calls_numpy(n):
    return np.sign(n)


def calls_itself(n):
    return n * calls_itself(n - 1) if n else 1


def changes_kind(n):
    best = 0
    best = n, n  # this one
    return best[0]


def may_not_return(n):  # noqa: RET503
    if n:  # this one
        return 1


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (uses_a_dict, "NAMED is no tuple, list or array"),
        (uses_a_slice, "a slice"),
        (grows_a_list, "the method append"),
        (shares_a_list, "would have two names"),
        (calls_numpy, "np.sign has no form in C"),
        (calls_itself, "calls itself"),
        (changes_kind, "different types"),
        (may_not_return, "without returning"),
    ],
)
def test_a_refusal_names_the_line(function, cause):
    lines, start = inspect.getsourcelines(function)
    line = start + next((at for at, text in enumerate(lines) if "this one" in text), 1)
    with pytest.raises(InputError, match=rf"test_c_code\.py, line {line}: .*{cause}"):
        translated(function)


def test_source_that_has_changed_since_it_was_run_is_refused(tmp_path):
    path, names = tmp_path / "edited.py", {}
    exec(compile("def f(n):\n    return n + 1\n", str(path), "exec"), names)
    for text in (None, "def f(n):\n    return n - 1\n"):
        if text:
            path.write_text(text)
            linecache.checkcache(str(path))
        with pytest.raises(InputError, match="source is missing or has changed"):
            translated(names["f"])
