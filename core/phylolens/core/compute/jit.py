"""The decorators that all compiled code uses."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import overload
from numba.misc.appdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

# Fusing a multiply with an add only gains accuracy. No flag here assumes infinities away.
FAST_MATH = {"contract"}
_OPTIONS = {"fastmath": FAST_MATH, "error_model": "numpy"}

_compiled_modules = {__name__, f"{__package__}.lanes"}


def inline(function: Function) -> Function:
    """Plain Python that CPU kernels and CUDA threads can call, at no cost for the call."""
    return _callable_from_kernels(function, prefer_literal=False)


def unrolled(function: Function) -> Function:
    """Like `inline`, but compiled for the value of each constant integer argument.

    numba optimises a function before it inlines it, so loops over a count that only the caller
    knows would stay loops.
    """
    return _callable_from_kernels(function, prefer_literal=True)


def _callable_from_kernels(function: Function, prefer_literal: bool) -> Function:
    compiled_module(function.__module__)
    options = {"forceinline": True, **_OPTIONS}
    define = overload(function, options, strict=False, prefer_literal=prefer_literal)
    define(lambda *arguments, **keywords: function)
    return function


def kernel(function: Function) -> Function:
    """A CPU kernel. It releases the GIL, and compiles once per install."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with cached_for(function):
        compiled._cache = _QuickCache(function)
    return compiled


class _QuickCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all of its compiler, which is a third of a command's time."""
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk must not cost the result
            super().save_overload(signature, compiled)


@contextmanager
def cached_for(function: Callable[..., Any]) -> Iterator[None]:
    """Turn a kernel's cache on in this block. With no folder to write to, it stays off.

    numba notices edits to a kernel's own file only, so the folder's name covers the rest.
    """
    compiled_module(function.__module__)
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_root() / _fingerprint(function.__module__))
    try:
        with suppress(RuntimeError):
            yield
    finally:
        numba.config.CACHE_DIR = chosen


def cache_root() -> Path:
    chosen = numba.config.CACHE_DIR or os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen or user_cache_dir("phylolens", False))


def compiled_module(name: str) -> None:
    """Edits to this module must outdate the cached kernels of those that import from it."""
    _compiled_modules.add(name)


@cache
def _fingerprint(name: str) -> str:
    """A digest of a module's source and that of all compiled code that it imports."""
    module = sys.modules[name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    origins = {
        value.__name__ if isinstance(value, type(module)) else getattr(value, "__module__", None)
        for value in vars(module).values()
    }
    for origin in sorted(_compiled_modules.intersection(origins) - {name}):
        digest.update(_fingerprint(origin).encode())
    return digest.hexdigest()[:16]
