"""Names, numbers and long lines as C text."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

WIDTH = 100
INDENT = "    "

# The keywords of C and C++, and what compilers or <math.h> may declare beside them.
_RESERVED = {
    *dir(math),
    *re.findall(
        r"\w+",
        """alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class
        compl concept const const_cast consteval constexpr constinit continue decltype default
        delete do double dynamic_cast else enum explicit export extern false float for friend goto
        if inline int linux long main mutable namespace new noexcept not not_eq nullptr operator or
        or_eq private protected public register reinterpret_cast requires restrict return short
        signed sizeof static static_assert static_cast std struct switch template this thread_local
        throw true try typedef typeid typename typeof union unix unsigned using virtual void
        volatile while xor xor_eq abs div labs exit free rand random select system round rint fmin
        fmax fdim fma y0 y1 yn j0 j1 jn NULL NAN INFINITY NDEBUG OVERFLOW UNDERFLOW DOMAIN""",
    ),
}
_RESERVED_FORM = re.compile(r"(?i:evallearn)\w*|(?:M|FP|U?INT\w*|SIZE|co)_\w+|\w+_t")
_BREAKS = (", ", " ? ", " : ", " || ", " && ", " = ", " | ", " ^ ", " & ", " + ", " - ", " * ")


def free_name(wishes: Iterable[str], taken: Collection[str]) -> str:
    """The first wish that is not taken, as a C identifier; or else the last with a number."""
    name = ""
    for wish in wishes:
        plain = unicodedata.normalize("NFKD", wish).encode("ascii", "ignore").decode()
        name = re.sub(r"[\W_]+", "_", plain).strip("_")
        name = name if name[:1].isalpha() else f"x{name}"
        if name in _RESERVED or _RESERVED_FORM.fullmatch(name):
            name = f"THE_{name}_" if name.isupper() else f"{name}_"
            name = f"the_{name}" if name.lower().startswith("evallearn") else name
        if name not in taken:
            return name
    numbered = (f"{name.rstrip('_')}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in numbered if each not in taken)


def words_in(code: str) -> set[str]:
    """The identifiers that some C code mentions, outside its comments and strings."""
    return set(re.findall(r"[A-Za-z_]\w*", re.sub(r'//.*|"[^"\n]*"', "", code)))


def number_text(number: float) -> str:
    """A literal. An integer that needs 64 bits is written in hexadecimal, as a set of squares."""
    if isinstance(number, float):
        return repr(number).replace("inf", "HUGE_VAL").replace("nan", "NAN")
    if abs(number) < 1 << 31:
        return str(number).lower()
    return f"(int64_t)0x{number % (1 << 64):016X}u"


def wrapped(line: str) -> Iterator[str]:
    """A line of code, broken at its outermost operators until it fits."""
    indent = " " * (len(line) - len(line.lstrip()) + len(INDENT) * 2)
    while len(line) > WIDTH and not line.lstrip().startswith(("//", "#")):
        depth, choices = 0, []
        for at, character in enumerate(line[: WIDTH - 2]):
            depth += (character in "([") - (character in ")]")
            for rank, mark in enumerate(_BREAKS):
                if at > len(indent) + 24 and line.startswith(mark, at):
                    choices.append((-depth, -rank if rank != 5 else -99, at + len(mark)))
        if not choices:
            break
        cut = max(choices)[2]
        yield line[:cut].rstrip()
        line = indent + line[cut:]
    yield line


def filled(cells: Iterable[str]) -> str:
    """The cells of an initialiser, as many to a line as fit."""
    lines = [""]
    for cell in cells:
        if lines[-1] and len(INDENT) + len(lines[-1]) + len(cell) >= WIDTH:
            lines.append("")
        lines[-1] += f"{cell}, "
    return "\n".join(INDENT + line.rstrip() for line in lines)
