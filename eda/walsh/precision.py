"""Telling from a function's values what precision it computes in."""

import numpy as np

from eda.arrays import Floats

SINGLE_DIGITS = 24
"""The binary digits of a float32."""


def is_single_precision(values: Floats) -> bool:
    """Whether all these finite values fit a float32, and some fraction needs its last digits."""
    digits = np.frexp(values)[0] * 2**SINGLE_DIGITS
    return not (digits % 1).any() and bool(((digits % 8 != 0) & (values % 1 != 0)).any())
