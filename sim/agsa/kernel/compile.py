"""`@compiled`: Numba's `njit`, with a cache that never serves stale code.

Numba's own cache misses an edit to a callee in another file. This one is keyed on the content of
the function's file and of all that the file imports, and on the processor and library versions.
Each entry is one file, renamed into place, so any number of processes and hosts can share it.
"""

import contextlib
import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize, types
from numba.core.dispatcher import OmittedArg
from numba.core.registry import CPUDispatcher

from agsa.kernel.sources import code_hash

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function, or a method of a `Struct`, when it is first called. Checks no bounds."""
    return compile_with(function)


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function in a hot loop: its code goes into each caller."""
    return compile_with(function, forceinline=True)


def compile_with(function: Function, **options: Any) -> Function:
    """As `compiled`, with further options of `numba.njit`, such as `boundscheck=True`."""
    defaults = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = _Dispatcher(function, targetoptions=defaults | options)
    if version := loaded_version(function.__globals__):
        dispatcher._cache = _ContentCache(f"{function.__module__}.{function.__qualname__}", version)
    return cast(Function, dispatcher)


def loaded_version(module_globals: dict[str, Any]) -> str:
    """The hash of a module's code as it was imported; empty if it has no file, as in a notebook."""
    if "__code_hash__" not in module_globals:
        file = Path(module_globals.get("__file__") or "")
        module_globals["__code_hash__"] = code_hash(file) if file.is_file() else ""
    return module_globals["__code_hash__"]


def cache_folder() -> Path:
    """Where compiled code is kept. It is safe to delete at any time."""
    return Path(os.environ.get("AGSA_CACHE") or platformdirs.user_cache_path("agsa"))


class _Dispatcher(CPUDispatcher):
    """Widens arguments to their annotated `int`, `float` or `bool`, so as to compile only once."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        parameters = inspect.signature(self.py_func).parameters.values()
        _, args = self._compiler.fold_argument_types(args, kws)
        widened = (_widen(arg, p.annotation) for arg, p in zip(args, parameters, strict=True))
        return super().get_call_template(tuple(widened), {})

    def _compile_for_args(self, *args: Any) -> Any:
        """Called from Python with arguments of new types, which may be a plug-in's mistake."""
        parameters = inspect.signature(self.py_func).parameters.values()
        for value, parameter in zip(args, parameters, strict=False):
            whole = isinstance(value, int | np.integer | OmittedArg)
            if parameter.annotation is int and not whole:
                where = f"{self.py_func.__name__}(): {parameter.name}"
                raise TypeError(f"{where} must be a whole number, not {value!r}")
        return super()._compile_for_args(*args)


def _widen(given: types.Type, annotation: object) -> types.Type:
    if annotation is int and isinstance(given, types.Integer):
        return types.int64
    if annotation is float and isinstance(given, types.Integer | types.Float):
        return types.float64
    if annotation is bool and isinstance(given, types.Boolean):
        return types.boolean
    return given


class _ContentCache(caching.NullCache):
    def __init__(self, name: str, version: str) -> None:
        self.name, self.version = name, version

    def _file(self, signature: Any, codegen: Any) -> Path:
        libraries = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        key = repr((self.name, signature, codegen.magic_tuple(), libraries))
        return cache_folder() / self.version / hashlib.sha256(key.encode()).hexdigest()[:32]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = pickle.loads(self._file(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):  # absent or cut short: compile again
            return None
        return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        file = self._file(signature, result.codegen)
        partial = file.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # a full or read-only cache only costs time
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(serialize.dumps(result._reduce()))
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)
