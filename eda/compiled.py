"""The one way in which inner loops are compiled."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from numbers import Number
from pickle import UnpicklingError
from typing import Any, ParamSpec, TypeVar

import numba
from numba.extending import overload

P = ParamSpec("P")
R = TypeVar("R")

CACHE_FAULTS = (OSError, EOFError, UnpicklingError)
"""What numba raises on a full disk or a damaged cache. It has no setting to go on without one."""


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, keep the machine code on disk if possible, and release the GIL."""
    uncached = native = numba.njit(nogil=True)(function)

    @wraps(function)
    def loop(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal native
        result: R
        try:
            result = native(*args, **kwargs)
        except CACHE_FAULTS:
            with suppress(OSError):
                native.recompile()  # empties the cache's index, so that the next run starts afresh
            native = uncached
            result = native(*args, **kwargs)
        return result

    with suppress(OSError, RuntimeError):  # there is no source file, or no folder can be written
        # Numba names a cache after the function, and itself notices changes to that one file only.
        function.__qualname__ += "_" + _fingerprint(function)
        native = numba.njit(nogil=True, cache=True)(function)
    # Another loop that calls this one takes it into its own machine code.
    overload(loop, strict=False)(lambda *args, **kwargs: function)
    return loop


def _fingerprint(function: Callable[..., Any]) -> str:
    """Changes with the function's file, and with whatever that imports for its loops."""
    imported = [(name, _built_in(value)) for name, value in function.__globals__.items()]
    source = inspect.findsource(function)[0]
    text = repr([numba.__version__, source, [each for each in imported if each[1] is not None]])
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _built_in(value: object) -> object:
    """What machine code keeps of a constant, another loop or a named tuple's class."""
    if isinstance(value, Number):
        return value
    if inspect.isfunction(value):
        return inspect.unwrap(value).__qualname__
    return getattr(value, "_fields", None)
