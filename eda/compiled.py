"""The one way in which inner loops are compiled.

Numba renews a function's machine code only when that function's own file changes. After editing
something that a loop in another file uses, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

P = ParamSpec("P")
R = TypeVar("R")


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, which would end the run on a full disk and has no setting to prevent that."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            with suppress(OSError):
                self.flush()  # the index may now name the code of an older version


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, keep the machine code on disk if possible, and release the GIL."""
    loop = numba.njit(nogil=True)(function)
    with suppress(RuntimeError):  # neither the installation nor the home folder is writable
        loop._cache = _OptionalCache(function)  # as cache=True does with the plain one
    return cast(Callable[P, R], loop)
