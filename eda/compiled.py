"""The one way in which inner loops are compiled.

Numba renews a function's machine code only when that function's own file changes. After editing
something that a loop in another file uses, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, keep the machine code on disk, and run without the GIL."""
    try:
        loop = numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # neither the installation nor the home folder is writable
        loop = numba.njit(nogil=True)(function)
    return cast(Callable[P, R], loop)
