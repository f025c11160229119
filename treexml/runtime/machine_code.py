"""Compiling a kernel with Numba, and turning the result into bytes and back.

This is the only module that imports Numba. It and `linker` use parts that are not public, which is
why pyproject.toml caps Numba's version.
"""

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numpy as np

from treexml.runtime import jit, linker

Kernel = Callable[..., Any]

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Inner kernels take named tuples that are slow to copy. Inlining them makes growth on wide data
# five times as fast.
_INNER_OPTIONS = {**OPTIONS, "_nrt": False, "forceinline": True}
_registered: set[Kernel | str] = set()
_in_use: list[Any] = []  # Machine code lives as long as its compile result, or its engine.


def compile_kernel(
    kernel: Kernel, arguments: tuple[Any, ...], allocates: Mapping[Kernel, bool]
) -> tuple[Kernel, bytes]:
    """Compile a kernel for `arguments`, and return the machine code and its bytes for the cache.

    `allocates` holds every kernel that it may call. The machine code checks no types, so it must
    only be given arguments of exactly these types.
    """
    import numba
    from numba.core.serialize import dumps

    for helper in list(allocates):
        options = {**OPTIONS, "_nrt": True} if allocates[helper] else _INNER_OPTIONS
        _register(helper, {**options, "pipeline_class": _callee_compiler()})
    signature = tuple(map(numba.typeof, arguments))
    dispatcher = numba.njit(kernel, nogil=True, **OPTIONS)
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    # Leave out the callees' environments. Only code that handles Python objects needs one, and
    # loading one imports its module.
    (name, kind, (object_code, _bitcode)), *needed, _environments = result._reduce()
    function, environment = result.fndesc.llvm_cpython_wrapper_name, result.environment
    code = linker.ObjectCode(object_code, function, environment.env_name, environment.consts)
    for_numba = dumps((name, kind, _bitcode_naming(function), needed))
    return _entry_point(result), pickle.dumps((_platform(), code, for_numba))


def _bitcode_naming(function: str) -> bytes:
    """Return LLVM bitcode that defines only an empty function of this name.

    Numba stores bitcode beside the object code, so that other kernels can inline it. Nothing
    inlines a cached kernel, and parsing its real bitcode takes a quarter of the time to load. But
    Numba looks up only functions that the bitcode defines.
    """
    from llvmlite import binding, ir

    module = ir.Module()
    stub = ir.Function(module, ir.FunctionType(ir.VoidType(), ()), function)
    ir.IRBuilder(stub.append_basic_block()).ret_void()
    bitcode: bytes = binding.parse_assembly(str(module)).as_bitcode()
    return bitcode


def load_kernel(content: bytes) -> Kernel:
    """Turn the bytes from `compile_kernel` back into machine code, without the compiler."""
    platform, code, for_numba = pickle.loads(content)
    if platform != _platform():
        raise ValueError("compiled by another Numba, or for another processor")
    if jit.LINKS_WITHOUT_NUMBA:
        _in_use.append(kernel := linker.link(code))
        return kernel

    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    name, kind, bitcode, needed = pickle.loads(for_numba)
    library = name, kind, (code.content, bitcode)
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        result = CompileResult._rebuild(cpu_target.target_context, library, *needed, ())
    return _entry_point(result)


def _entry_point(result: Any) -> Kernel:
    _in_use.append(result)
    entry_point: Kernel = result.entry_point
    return entry_point


@cache
def _platform() -> tuple[Any, ...]:
    """Describe what machine code depends on, without importing Numba."""
    from llvmlite import binding

    processor = binding.get_process_triple(), binding.get_host_cpu_name()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell them on every system.
        features = binding.get_host_cpu_features().flatten()
    numba_version = Path(linker.numba_folder(), "_version.py").read_bytes()
    return numba_version, np.__version__, processor, features


def _register(helper: Kernel, options: dict[str, Any]) -> None:
    """Let compiled code call a function, or a method of that name on any named tuple."""
    from numba import types
    from numba.extending import overload_method, register_jitable

    name, is_method = helper.__name__, "." in helper.__qualname__
    key = name if is_method else helper
    if key in _registered:
        return
    _registered.add(key)
    if not is_method:
        register_jitable(**options)(helper)
        return

    @wraps(helper)
    def method(receiver: Any, *arguments: Any) -> Any:
        return getattr(receiver.instance_class, name, None)

    overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)(method)


@cache
def _callee_compiler() -> type:
    """A compiler for kernels that only other kernels call.

    Numba would optimise each, with all that it calls, and make machine code of it, only to do both
    again for its caller. Leaving that to the entry kernel halves the compile.
    """
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class CalleeLibrary(JITCodeLibrary):  # type: ignore[misc]
        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True
            self._get_module_for_linking()  # This keeps a copy for the callers.
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
            super()._finalize_final_module()

    class CalleeCompiler(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Kernel) -> Any:
            self.state.library = CalleeLibrary(self.state.targetctx.codegen(), function.__name__)
            return super().compile_extra(function)

    return CalleeCompiler
