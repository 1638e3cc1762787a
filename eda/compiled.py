"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, keep the machine code on disk, and run without the GIL."""
    return cast(Callable[P, R], numba.njit(cache=True, nogil=True)(function))
