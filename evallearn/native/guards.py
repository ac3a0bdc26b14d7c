"""The code that the compiler adds so that a fault or an endless loop reaches `faults`."""

# mypy: allow-subclassing-any

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.lowering import Lower

from evallearn.native import machine
from evallearn.native.faults import FAIL, SETJMP_SYMBOL, WATCH
from evallearn.native.lowering import BYTE_POINTER, INT32, WORD, SquaresType
from evallearn.native.source import KernelSource

_WATCH_INTERVAL = 1 << 14  # turns of a loop
_JUMP_BUFFER_WORDS = 128  # more than any C library's jmp_buf


def _call_rarely(builder: Any, kernel: KernelSource[Any], *words: Any) -> Any:
    shape = ir.FunctionType(WORD, [WORD] * len(words))
    function = cgutils.get_or_insert_function(builder.module, shape, kernel.symbol)
    return builder.call(function, words, attrs=("noinline",))


def report_fault(builder: Any, kernel: KernelSource[Any]) -> None:
    """Leave a kernel that has raised. A user's hands over its board, so that it can be named."""
    words = [WORD(0)] * 4
    if kernel.is_checked and kernel.subject_type is not None:
        subject, *others = builder.function.args
        size = kernel.subject_type.itemsize
        integers = [each if each.type == WORD else WORD(0) for each in others]
        words = [builder.ptrtoint(subject, WORD), WORD(size), *integers, *words][:4]
    never = _call_rarely(builder, FAIL, WORD(kernel.number), *words)
    # As a tail call, it makes no stack frame necessary on the paths that do not fail.
    builder.ret(builder.bitcast(never, builder.function.function_type.return_type))


def python_entry(shape: Any) -> Any:
    """A module with the function that Python calls: it marks the place to which a fault jumps."""
    module = ir.Module()
    kernel = ir.Function(module, shape, machine.ENTRY)
    setjmp = ir.Function(module, ir.FunctionType(INT32, [BYTE_POINTER] * 2), SETJMP_SYMBOL)
    setjmp.attributes.add("returns_twice")
    with_state = ir.FunctionType(shape.return_type, [BYTE_POINTER.as_pointer(), *shape.args])
    entry = ir.Function(module, with_state, machine.PYTHON_ENTRY)
    jump_buffer, *arguments = entry.args
    builder = ir.IRBuilder(entry.append_basic_block())
    memory = builder.alloca(ir.ArrayType(WORD, _JUMP_BUFFER_WORDS))
    memory.align = 16
    outer, inner = builder.load(jump_buffer), builder.bitcast(memory, BYTE_POINTER)
    builder.store(inner, jump_buffer)
    jumped = builder.call(setjmp, [inner, BYTE_POINTER(None)])  # null: Windows unwinds nothing
    with builder.if_then(builder.icmp_signed("!=", jumped, INT32(0)), likely=False):
        builder.store(outer, jump_buffer)
        builder.ret(shape.return_type(0))
    result = builder.call(kernel, arguments)
    builder.store(outer, jump_buffer)
    builder.ret(result)
    return module


class WatchingLoops(Lower):
    """Counts the turns of each nest of loops in a register, and calls WATCH now and then."""

    def pre_lower(self) -> None:
        super().pre_lower()
        loops = compute_cfg_from_blocks(self.blocks).loops().values()
        self._nests: dict[Any, tuple[Any, Any]] = {}  # by the loop's first block
        for loop in sorted(loops, key=lambda each: -len(each.body)):
            inner = [each for each in loops if each.header in loop.body]
            if self.blocks[loop.header] not in self._nests:
                slots = self._slot(), self._slot()
                self._nests |= {self.blocks[each.header]: slots for each in inner}

    def _slot(self) -> Any:
        return cgutils.alloca_once_value(self.builder, WORD(0))

    def _is_over_squares(self, header: Any) -> bool:
        """Such a loop has at most 64 turns, and is too common to pay for a count."""
        kinds = (self.typeof(step.value.name) for step in header.find_exprs("iternext"))
        return any(isinstance(kind, SquaresType) for kind in kinds)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if block not in self._nests or self._is_over_squares(block):
            return
        builder, (counter, began) = self.builder, self._nests[block]
        turns = builder.add(builder.load(counter), WORD(1), flags=("nuw", "nsw"))
        builder.store(turns, counter)
        # The first test lets the optimiser drop all this from a loop that it knows to be short.
        with builder.if_then(builder.icmp_signed(">=", turns, WORD(_WATCH_INTERVAL)), False):
            phase = builder.and_(turns, WORD(_WATCH_INTERVAL - 1))
            with builder.if_then(builder.icmp_signed("==", phase, WORD(0)), False):
                builder.store(_call_rarely(builder, WATCH, builder.load(began)), began)
                with builder.if_then(builder.icmp_signed("<", builder.load(began), WORD(0)), False):
                    self.return_exception(TimeoutError)
