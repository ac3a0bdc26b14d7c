"""From a kernel's Python source to an object file: Numba translates, and LLVM optimises."""

import dis
import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.extending import lower_builtin, overload

from evallearn.native import machine
from evallearn.native.faults import FAIL, WATCH
from evallearn.native.guards import python_entry, report_fault
from evallearn.native.lowering import WORD, declare, numba_type
from evallearn.native.memory import Struct, StructMeta
from evallearn.native.operations import PRIMITIVES
from evallearn.native.pipeline import UsersCompiler
from evallearn.native.source import KernelSource, is_built_in

_LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names}  # Numba's own business
_INLINING_THRESHOLD = 500

_known: set[Any] = set()
_our_names: set[str] = set()
_translations: dict[KernelSource[Any], tuple[str, set[KernelSource[Any]]]] = {}


def compile_kernel(entry: KernelSource[Any]) -> bytes:
    """An object file with `entry` and every kernel that it calls. Raises Numba's errors."""
    with _compiling():
        module = _linked([entry])
        module.get_function(entry.symbol).name = machine.ENTRY
        return _object_file(module, entry)


def compile_sum(parts: Sequence[KernelSource[int]], offsets: Sequence[int]) -> bytes:
    """An object file whose entry adds up the results of kernels of `(subject, words, null)`.

    Each is handed the words from its offset on. All are inlined, so what they share is done once.
    """
    with _compiling():
        module, context, own = _linked(parts), cpu_target.target_context, ir.Module()
        entry = ir.Function(own, _function_type(context, parts[0]), machine.ENTRY)
        builder, (subject, words, unused) = ir.IRBuilder(entry.append_basic_block()), entry.args
        total = WORD(0)
        for part, offset in zip(parts, offsets, strict=True):
            address = builder.gep(builder.bitcast(words, WORD.as_pointer()), [WORD(offset)])
            arguments = subject, builder.bitcast(address, words.type), unused.type(None)
            function = _declaration(context, own, part)
            total = builder.add(total, builder.call(function, arguments, attrs=("alwaysinline",)))
        builder.ret(total)
        module.link_in(llvm.parse_assembly(str(own)))
        # Else a part's fault would seem to lead on to the next, which must read the board anew.
        for each in module.functions:
            if each.name == FAIL.symbol:
                each.add_function_attribute("noreturn")
        return _object_file(module, parts[0])


@contextmanager
def _compiling() -> Iterator[None]:
    with global_compiler_lock, _translation_only(), warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        _introduce(FAIL)
        _introduce(WATCH)
        yield


def _linked(kernels: Sequence[KernelSource[Any]]) -> Any:
    """One module with these kernels, and all that they call."""
    module, waiting = llvm.parse_assembly(""), list(kernels)
    linked: set[KernelSource[Any]] = set()
    while waiting:
        kernel = waiting.pop()
        if kernel not in linked:
            linked.add(kernel)
            assembly, callees = _translate(kernel)
            module.link_in(llvm.parse_assembly(assembly))
            waiting += callees
    return module


def _object_file(module: Any, like: KernelSource[Any]) -> bytes:
    """`like` is a kernel with the signature of the module's entry."""
    target = machine.target_machine()
    # Vectors speed up arithmetic on arrays of reals, and slow down work on bitboards.
    numeric = any(x.is_indexed and x.element in ("float32", "float64") for x in like.parameters)
    _optimise(module, target, vectorise=numeric)
    if not like.is_checked:
        _require_self_contained(like, module)
    shape = _function_type(cpu_target.target_context, like)
    module.link_in(llvm.parse_assembly(str(python_entry(shape))))
    return bytes(target.emit_object(module))


def _require_self_contained(entry: KernelSource[Any], module: Any) -> None:
    """Cached code is loaded without Numba, so a call into Numba's run time would crash it."""
    for value in (*module.functions, *module.global_variables):
        if value.is_declaration and value.name.startswith(("NRT_", "numba_", "Py")):
            raise TypeError(f"{entry.name} cannot be cached: it needs {value.name} at run time")


def _optimise(module: Any, target: Any, vectorise: bool) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != machine.ENTRY:
            value.linkage = "internal"
    module.triple, module.data_layout = target.triple, str(target.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.inlining_threshold = _INLINING_THRESHOLD
    tuning.slp_vectorization = tuning.loop_vectorization = vectorise
    passes = llvm.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)


class _Translation(JITCodeLibrary):
    """Numba optimises and emits each function apart. Ours are optimised once, as a whole."""

    def _is_ours(self) -> bool:
        return self.name in _our_names

    def _optimize_functions(self, module: Any) -> None:
        if not self._is_ours():
            super()._optimize_functions(module)

    def _optimize_final_module(self) -> None:
        if not self._is_ours():
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._is_ours():
            self._finalized = True
        else:
            super()._finalize_final_module()


@contextmanager
def _translation_only() -> Iterator[None]:
    codegen = cpu_target.target_context.codegen()
    set_environment = codegen.set_env

    def set_environment_if_emitted(symbol: str, environment: Any) -> None:
        if codegen._engine.is_symbol_defined(symbol):
            set_environment(symbol, environment)

    codegen._library_class, codegen.set_env = _Translation, set_environment_if_emitted
    # NUMBA_DISABLE_JIT is meant for other code: kernels have no plain form to fall back on.
    was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    try:
        yield
    finally:
        del codegen._library_class, codegen.set_env
        numba.config.DISABLE_JIT = was_disabled


def _options(function: Any, checked: bool) -> dict[str, Any]:
    return {
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "error_model": "python" if checked else "numpy",
        "boundscheck": checked,
        "forceinline": getattr(function, "always_inline", False) or not _has_loop(function),
    } | ({"pipeline_class": UsersCompiler} if checked else {})


def _has_loop(function: Any) -> bool:
    return any("BACKWARD" in step.opname for step in dis.get_instructions(function))


def _signature(kernel: KernelSource[Any]) -> Any:
    shapes = (kernel.result, *kernel.parameters)
    return signature(*(numba_type(shape, kernel.is_checked) for shape in shapes))


def _function_type(context: Any, kernel: KernelSource[Any]) -> Any:
    call = _signature(kernel)
    result, *parameters = map(context.get_value_type, (call.return_type, *call.args))
    return ir.FunctionType(result, parameters)


def _declaration(context: Any, module: Any, kernel: KernelSource[Any]) -> Any:
    return cgutils.get_or_insert_function(module, _function_type(context, kernel), kernel.symbol)


def _translate(kernel: KernelSource[Any]) -> tuple[str, set[KernelSource[Any]]]:
    """The kernel as LLVM assembly, and the kernels that it may call."""
    if kernel not in _translations:
        _introduce(kernel)
        options = _options(kernel.function, kernel.is_checked) | {"forceinline": True}
        dispatcher = numba.njit(**options)(kernel.function)
        call = _signature(kernel)
        returns_nothing = kernel.function.__annotations__.get("return") is None
        dispatcher.compile(call.args if returns_nothing else call)
        (compiled,) = dispatcher.overloads.values()
        module = llvm.parse_assembly(str(_c_wrapper(kernel, compiled)))
        module.link_in(llvm.parse_assembly(compiled.library.get_llvm_str()))
        needed = {function.name for function in module.functions if function.is_declaration}
        callees = {
            each for each in _known if isinstance(each, KernelSource) and each.symbol in needed
        }
        _translations[kernel] = str(module), callees
    return _translations[kernel]


def _c_wrapper(kernel: KernelSource[Any], compiled: Any) -> Any:
    """A C function around Numba's calling convention, which reports an exception as a fault."""
    context, described = compiled.target_context, compiled.fndesc
    module = context.create_module(kernel.symbol)
    wrapper = _declaration(context, module, kernel)
    builder = ir.IRBuilder(wrapper.append_basic_block())
    body = context.declare_function(module, described)
    status, result = context.call_conv.call_function(
        builder, body, described.restype, described.argtypes, wrapper.args
    )
    zero = wrapper.function_type.return_type(0)
    with builder.if_then(status.is_error, likely=False):
        report_fault(builder, kernel)
    builder.ret(result if result.type == zero.type else zero)
    return module


# Making reachable Python functions callable from compiled code, so that none needs a decorator


def _introduce(value: Any) -> None:
    if not isinstance(value, KernelSource | StructMeta | FunctionType):
        return
    if value in _known or value in PRIMITIVES or value is Struct:
        return
    if isinstance(value, FunctionType) and (value.__module__ or "").split(".")[0] in _LIBRARIES:
        return
    _known.add(value)
    if isinstance(value, KernelSource):
        _introduce_kernel(value)
    elif isinstance(value, StructMeta):
        _introduce_struct(value)
    else:
        options = _options(value, not is_built_in(value))
        overload(value, jit_options=options, strict=False)(lambda *_, **__: value)
        _introduce_body(value)


def _introduce_kernel(kernel: KernelSource[Any]) -> None:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return builder.call(_declaration(context, builder.module, kernel), values)

    declare(kernel, lambda *_: _signature(kernel))
    lower_builtin(kernel, types.VarArg(types.Any))(emit)
    for shape in kernel.parameters:
        _introduce(shape.element)
    _introduce_body(kernel.function)


def _introduce_struct(struct: Any) -> None:
    _introduce(struct.__base__)
    for field in struct.fields.values():
        _introduce(field.shape.element)
    for name, method in vars(struct).items():
        if isinstance(method, FunctionType) and not name.startswith("__"):
            _introduce(method)


def _introduce_body(function: Any) -> None:
    _our_names.add(function.__qualname__)
    names = _names_in(function.__code__)
    cells = inspect.getclosurevars(function).nonlocals.values()
    for value in (*cells, *(function.__globals__.get(name) for name in names)):
        if isinstance(value, ModuleType):
            for name in names:
                _introduce(vars(value).get(name))
        else:
            _introduce(value)


def _names_in(code: CodeType) -> set[str]:
    nested = (_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return set(code.co_names).union(*nested)
