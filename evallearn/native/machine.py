"""Loading machine code into this process. It needs LLVM, but not Numba."""

import functools
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from evallearn.native.faults import SETJMP_ADDRESS, SETJMP_SYMBOL
from evallearn.native.memory import Table

ENTRY, PYTHON_ENTRY = "evallearn_entry", "evallearn_python_entry"
_engines: list[Any] = []  # code is unloaded when its engine dies


@functools.cache
def _processor() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if llvm.get_process_triple().startswith("x86"):
        # LLVM turns conditional moves back into branches, which a search mispredicts.
        llvm.set_option("evallearn", "-x86-cmov-converter=false")
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return llvm.get_host_cpu_name(), features


def target_description() -> str:
    """Everything about this machine that its machine code depends on."""
    return " ".join([llvmlite.__version__, llvm.get_process_triple(), *_processor()])


def target_machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        cpu=name, features=features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def forwarding_code(address: int, others: int, last: int) -> bytes:
    """An object file whose entry calls `address` with its own words, and then `last`."""
    words = "".join(f"i64 %word{index}, " for index in range(others))
    module = llvm.parse_assembly(f"""
        define i64 @{ENTRY}({words.removesuffix(", ")}) {{
            %result = tail call i64 inttoptr (i64 {address} to ptr)({words} i64 {last})
            ret i64 %result
        }}""")
    module.triple = llvm.get_process_triple()
    return bytes(target_machine().emit_object(module))


def load(code: bytes) -> tuple[int, int]:
    """Link an object file. Returns its entry points: for compiled code, and for Python."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    for symbol, table in list(Table.by_symbol.items()):
        llvm.add_symbol(symbol, table.values.ctypes.data)
    llvm.add_symbol(SETJMP_SYMBOL, SETJMP_ADDRESS)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return engine.get_function_address(ENTRY), engine.get_function_address(PYTHON_ENTRY)
