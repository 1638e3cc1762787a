"""Names for the few kinds of data that every part passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Edge = tuple[int, ...]
"""A sorted tuple of variables, counted from 0."""

Bits = NDArray[np.uint8]
"""One point, of shape (n,), or one point a row, of shape (k, n)."""

Points = NDArray[Any]
"""The same for any space: each variable's level number, in the space's `dtype`."""

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
