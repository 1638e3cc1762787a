"""Freely typed numbers: how they are told from levels, and the range that they stand for."""

import math
from dataclasses import replace

import numpy as np

from eda.arrays import Floats, Indices
from eda.space.ranges import Range, integer, real
from eda.tables.settings import Setting

FEWEST_VALUES, NEW_SHARE = 5, 0.25
"""Among at least so many numbers, this share of the rows must have one that no other row has.
That share estimates how often the next row would bring a new number (Good, 1953)."""

MOST = 0.8
"""A few cells may be typed to more digits than the rest, or be words."""

FINEST_STEP = 1e-6
"""Numbers with more digits than this share of their range were drawn, and not typed."""

LOGARITHMIC_RATIO = 100
"""A range may be logarithmic if its ends are this far apart."""


def is_free(own: Setting, rows: Indices) -> bool:
    """Whether these rows' numbers repeat too seldom to be a list of levels."""
    counts = np.bincount(own.codes[rows], minlength=len(own.levels))
    counts = counts[~np.isnan(own.amounts) & (counts > 0)]
    values, total = len(counts), counts.sum()
    if values < max(3, MOST * np.count_nonzero(~own.gaps)):
        return False
    with np.errstate(invalid="ignore", divide="ignore"):
        amounts = own.amounts[~np.isnan(own.amounts) & (own.amounts != 0)]
        if any(np.allclose(logs, logs.round()) for logs in (np.log2(amounts), np.log10(amounts))):
            return False  # whoever tries 1, 4, 16 and 64 does not mean 23
    scattered = values > 2 * total**0.5 and counts.max() > counts.min()
    unrepeated = np.count_nonzero(counts == 1) >= NEW_SHARE * total
    return bool(values == total or (values >= FEWEST_VALUES and (unrepeated or scattered)))


def as_range(own: Setting, step: float | None = None) -> Setting:
    """The setting as a range from its least number to its greatest, in the digits that it has."""
    values = np.delete(own.amounts, own.absent)
    low, high, middle = float(values.min()), float(values.max()), np.median(values)
    log = bool(step is None and 0 < LOGARITHMIC_RATIO * low <= high and middle < high / 10)
    step = step or typed_step(values, 1.0 if log else MOST)
    span: Range = real(low, high, log=log, step=step)
    if step and step >= 1:
        span = integer(
            math.ceil(low), math.floor(high), log=log, step=int(step) * (step > 1) or None
        )
    levels = tuple(
        level if code in own.absent else float(own.amounts[code])
        for code, level in enumerate(own.levels)
    )
    return replace(own, span=span, levels=levels)


def typed_step(values: Floats, share: float = MOST) -> float | None:
    """The largest of ..., 10, 5, 1, 0.5, ... that divides this share of the distinct values."""
    values = np.unique(values)
    width = float(np.ptp(values)) or abs(float(values[0])) or 1.0
    for power in range(math.floor(math.log10(width)), -150, -1):
        for step in (float(f"5e{power}"), float(f"1e{power}")):
            if step < FINEST_STEP * width:
                return None
            if (
                step <= width
                and np.isclose(values / step, (values / step).round(), 0, 1e-6).mean() >= share
            ):
                return step
    return None
