"""Loading a kernel's machine code without importing Numba.

Importing Numba takes longer than all the rest of an everyday job. The code itself needs only
LLVM's linker and three small C modules of Numba's, which load in a sixth of that time.
"""

import ctypes
import os
import pickle
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any, NamedTuple

_UNPICKLE = "numba_unpickle"


class ObjectCode(NamedTuple):
    """A compiled kernel, as the linker needs it."""

    content: bytes
    function: str  # The symbol of the function that Python calls.
    environment: str  # The symbol of the pointer through which that finds its `constants`.
    constants: list[Any]


def link(code: ObjectCode) -> Callable[..., Any]:
    """Return the kernel as a function that Python can call."""
    from llvmlite import binding

    functions = _load_runtime()
    # Numba's own unpickler imports Numba. This engine alone gets ours in its place.
    module = binding.parse_assembly(f"declare void @{_UNPICKLE}()")
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    engine = binding.create_mcjit_compiler(module, machine)
    address = ctypes.cast(_unpickle_for_c, ctypes.c_void_p).value
    engine.add_global_mapping(module.get_function(_UNPICKLE), address)
    engine.add_object_file(binding.ObjectFileRef.from_data(code.content))
    engine.finalize_object()

    environment = functions.Environment({})
    environment.consts.extend(code.constants)
    pointer = ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment))
    pointer.value = id(environment)
    address = engine.get_function_address(code.function)
    kernel: Callable[..., Any] = functions.make_function(
        sys.modules[__name__], "kernel", "", address, environment, (engine,)
    )
    return kernel


def numba_folder() -> str:
    spec = find_spec("numba")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("No module named 'numba'")
    return os.path.dirname(spec.origin)


@cache
def _load_runtime() -> ModuleType:
    """Tell LLVM of Numba's C functions, and return the module that makes Python functions."""
    from llvmlite import binding

    memory = _load_extension("numba.core.runtime._nrt_python")
    helpers, functions = _load_extension("numba._helperlib"), _load_extension("numba._dynfunc")
    memory.memsys_use_cpython_allocator()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    for name, address in memory.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
    for name, address in (helpers.c_helpers | functions.c_helpers).items():
        binding.add_symbol(f"numba_{name}", address)
    return functions


def _load_extension(name: str) -> ModuleType:
    """Load one of Numba's C modules, without the packages that hold it."""
    if name in sys.modules:
        return sys.modules[name]
    spec: Any = PathFinder.find_spec(name, [os.path.join(numba_folder(), *name.split(".")[1:-1])])
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.pop(name, None)  # A later import of Numba must attach it to its package.
    return module


@cache
def _unpickle(address: int, size: int) -> Any:
    """Return a constant that is pickled in the machine code, such as a result's class."""
    return pickle.loads(ctypes.string_at(address, size))


_unpickle_for_c = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int)(_unpickle)
