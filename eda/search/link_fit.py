"""Fitting the scale on which pairs of variables add up.

A square holds four values: of a point, with each of two variables changed, and with both. On the
right scale, first + second = point + both, except for the few pairs that really interact.

The scales tried are ((1 - u) + u e^bend)^(growth / bend), where u runs from 0 to 1 over the values.
They are the powers with an offset, with the exponential at bend 0 and the logarithm at growth 0.
"""

from collections.abc import Iterator
from itertools import product
from math import expm1, log

import numpy as np
from scipy.special import exprel

from eda.arrays import Flags, Floats, Indices
from eda.walsh.link import Link

CONTRAST = np.array([-1.0, 1.0, 1.0, -1.0])

BENDS = (0.0, 3.0, -3.0)
"""Where the bend is unknown, the fit is tried from each of these."""

GROWTHS = np.sinh(np.linspace(-4, 4, 32))
"""A fit begins at the best of these."""

DIGITS, NEAR = 3, 1e-8
"""A parameter this near to a number of so many decimals is tried as that: 0.5 and not 0.4999."""

RESOLUTION = 1e-5
"""A scale may blur a square by this share of its range. One that blurs more proves nothing."""


def adds_up(link: Link, squares: Floats) -> Flags:
    """Which squares add up on a scale."""
    scaled, errors = link(squares), link.error(squares).sum(axis=1)
    with np.errstate(all="ignore"):
        sharp = (errors > 0) & (errors < RESOLUTION * np.ptp(scaled, axis=1))
        return np.asarray(sharp & (np.abs(scaled @ CONTRAST) <= errors))


def fit_link(squares: Floats, enough: int) -> Link | None:
    """The simplest scale on which at least `enough` of the squares add up, if there is one."""
    link = _simplest(squares, enough)
    # Fitted again to all the squares that it suits, it holds over a wider range.
    return link and (_simplest(squares, int(adds_up(link, squares).sum())) or link)


def _simplest(squares: Floats, enough: int) -> Link | None:
    links = _candidates(squares, enough)
    return next((link for link in links if adds_up(link, squares).sum() >= enough), None)


def _candidates(squares: Floats, enough: int) -> Iterator[Link]:
    """A power with no offset, an exponential, and a power with any offset."""
    low, high = float(squares.min()), float(squares.max())
    if low > 0 or high < 0:
        bend, growth = _fit(squares, enough, log(abs(high)) - log(abs(low)))
        yield from _powers(growth / bend, [0.0], rising=low > 0)
    if rate := _fit(squares, enough, 0.0)[1] / (high - low):
        for slope in _tidied(rate, abs(rate)):
            yield Link("exp", slope, -slope * high if abs(slope * high) > GROWTHS[-1] else 0.0)
    for start in BENDS:
        bend, growth = _fit(squares, enough, start, fixed=False)
        if bend:
            # The power's base is zero below the values if the bend is positive, or else above.
            gap = (high - low) / expm1(min(abs(bend), 700))
            zero = low - gap if bend > 0 else high + gap
            yield from _powers(growth / bend, _tidied(zero, gap), rising=bend > 0)


def _powers(power: float, zeros: list[float], *, rising: bool) -> Iterator[Link]:
    """The power of the distance from each of the `zeros`."""
    slope = 1.0 if rising else -1.0
    for exponent, zero in product(_tidied(power, 1.0), zeros):
        shift = 0.0 - slope * zero
        yield Link("power", slope, shift, exponent) if exponent else Link("log", slope, shift)


def _tidied(number: float, size: float) -> list[float]:
    """The number, after the round one that it may stand for. None if it is not finite."""
    rounded = round(number, DIGITS)
    return [each for each in (rounded, number) if abs(each - number) <= NEAR * size < np.inf]


def _fit(squares: Floats, enough: int, bend: float, *, fixed: bool = True) -> tuple[float, float]:
    """The bend and the growth that suit `enough` squares best, by least trimmed squares."""

    from scipy.optimize import least_squares  # slow to import, and many runs need none

    def misfits(free: Floats, rows: Indices | slice = slice(None)) -> Floats:
        return _contrasts(squares, free[0], free[1] if len(free) > 1 else bend)[rows]

    def polished(free: Floats) -> Floats:
        for _ in range(2):
            kept = np.argsort(np.abs(misfits(free)))[:enough]
            free = least_squares(misfits, free, method="lm", xtol=1e-15, ftol=1e-15, args=[kept]).x
        return free

    free = polished(min(GROWTHS[:, None], key=lambda x: np.sort(np.abs(misfits(x)))[:enough].sum()))
    growth, bend = (free[0], bend) if fixed else polished(np.append(free, bend))
    return float(bend), float(growth)


def _contrasts(squares: Floats, growth: float, bend: float) -> Floats:
    """What each square lacks of adding up, as a share of its range on the scale."""
    low, high = squares.min(), squares.max()
    with np.errstate(all="ignore"):
        up, down = (squares - low) / (high - low), (high - squares) / (high - low)
        logs = np.log1p(up * np.expm1(bend)) if bend > -1 else np.log(down + up * np.exp(bend))
        heights = logs / bend if bend else up
        steps = heights - heights[:, :1]
        scaled = steps * exprel(growth * steps)
        contrasts = scaled @ CONTRAST / np.ptp(scaled, axis=1)
    return np.where(np.isfinite(contrasts), contrasts, 2.0)
