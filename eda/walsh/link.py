"""The scale on which a function is a sum: a product is one in logarithms, a rate in reciprocals."""

from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np

from eda.arrays import Floats
from eda.walsh.terms import checked_number

Values = TypeVar("Values", float, Floats)

KINDS = ("power", "log", "exp")

PRECISION = 1e-13
"""A link is fitted, so it is trusted only to some hundred times the rounding of a value."""


@dataclass(frozen=True)
class Link:
    """A power, the logarithm or the exponential of slope · f + shift, signed so that it rises.

    >>> link = Link("log", slope=-1, shift=1)
    >>> print(link)
    -log(1 - f)
    >>> float(link.inverse(link(0.75)))
    0.75
    """

    kind: str
    slope: float = 1.0
    shift: float = 0.0
    power: float = 1.0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"a link's kind is one of {', '.join(KINDS)}, not {self.kind!r}")
        for name in ("slope", "shift", "power"):
            number = checked_number(getattr(self, name), f"a link's {name}")
            object.__setattr__(self, name, number)
        if not (self.slope and self.power) or (self.kind != "power" and self.power != 1):
            raise ValueError("a link's slope and power cannot be 0, and only a power has a power")

    def __call__(self, values: Values) -> Values:
        """The values on this scale, with NaN for those that it cannot hold."""
        with np.errstate(all="ignore"):
            inner = self.slope * np.asarray(values) + self.shift
            if self.kind == "power":
                outer = np.where(inner < 0, np.nan, inner) ** self.power
            else:
                outer = np.log(inner) if self.kind == "log" else np.exp(inner)
        held = np.isfinite(inner) & np.isfinite(outer)
        return cast(Values, np.where(held, self._sign * outer, np.nan)[()])

    def inverse(self, sums: Values) -> Values:
        """The values in the function's units. A sum past the end of the scale is taken as that."""
        outer, limits = self._sign * np.asarray(sums), np.finfo(np.float64)
        with np.errstate(all="ignore"):
            if self.kind == "power":
                inner = np.maximum(outer, 0.0) ** (1 / self.power)
            else:
                inner = np.exp(outer) if self.kind == "log" else np.log(np.maximum(outer, 0.0))
            return cast(Values, np.clip((inner - self.shift) / self.slope, limits.min, limits.max))

    def error(self, values: Values) -> Values:
        """How far these values may be off on this scale."""
        scaled = self(values)
        moved = np.fmax(*(np.abs(self(values * (1 + e)) - scaled) for e in (-PRECISION, PRECISION)))
        return cast(Values, moved + PRECISION * np.abs(scaled))

    def __neg__(self) -> "Link":
        """The link of -f, on which its sum is the negative of this one's."""
        return replace(self, slope=-self.slope)

    def __str__(self) -> str:
        inner = "f" if abs(self.slope) == 1 else f"{abs(self.slope):.6g} f"
        if self.slope < 0:
            inner = f"{self.shift:.6g} - {inner}" if self.shift else f"-{inner}"
        elif self.shift:
            inner += f" {'+' if self.shift > 0 else '-'} {abs(self.shift):.6g}"
        if self.kind != "power":
            return "-" * (self._sign < 0) + f"{self.kind}({inner})"
        base = inner if inner == "f" else f"({inner})"
        text = f"1/{base}" if self.power == -1 else f"{base}^{self.power:.6g}"
        return "-" * (self._sign < 0) + text

    @property
    def _sign(self) -> float:
        return 1.0 if self.slope * self.power > 0 else -1.0


def scaled(values: Values, link: Link | None) -> Values:
    """The values on a link's scale, or as they are if there is none."""
    return values if link is None else link(values)
