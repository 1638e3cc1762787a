"""The subset Walsh transform: Algorithm 1 and Table I of the paper."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eda.arrays import Bits, Edge, Floats
from eda.walsh.precision import is_single_precision

Status = Literal["yes", "no", "partial"]

DOUBLE_ROUNDING = 256 * float(np.finfo(np.float64).eps)
"""The error of a long float64 sum, as a share of the function's largest value."""

SINGLE_ROUNDING = 8 * float(np.finfo(np.float32).eps)
"""The same for a function that computes in float32, where there is less room to spare."""

PATTERNS_PER_VARIABLE, AMPLE_SAMPLES = 4, 32
"""Variables get distinct patterns of backgrounds if there are this many to draw from, which so
many samples give for any n."""


@dataclass(frozen=True)
class Probe:
    """The coefficients of every edge within a subset, in the paper's order, starting with ()."""

    subset: tuple[int, ...]
    mean: dict[Edge, float]
    std: dict[Edge, float]
    """μ and σ over the backgrounds. Either is 0.0 where it is within the tolerance.

    On more than two levels a coefficient is a centred table, and both are root mean squares.
    """
    status: dict[Edge, Status]
    """Table I. It leaves out (), whose coefficient absorbs the background."""
    tolerance: float
    evaluations: int
    names: tuple[str, ...] | None = None

    def __str__(self) -> str:
        edges = {
            "{" + ",".join(self.names[i] if self.names else str(i) for i in edge) + "}": edge
            for edge, status in self.status.items()
            if status != "no"
        }
        width = max(map(len, ["edge", *edges]))
        rows = [
            f"{label:{width}} {self.mean[edge]:12.6g} {self.std[edge]:12.6g}  {self.status[edge]}"
            for label, edge in edges.items()
        ]
        zeros = len(self.status) - len(rows)
        header = f"{'edge':{width}} {'mean':>12} {'std':>12}  status"
        return "\n".join([header, *rows, f"{zeros:,} more are 0; {self.evaluations:,} evaluations"])


def random_backgrounds(samples: int, n: int, rng: np.random.Generator) -> Bits:
    """Points that are each uniformly random, and together miss fewer partial terms.

    Twenty independent points never set two given variables to 1 together on one seed in 315.
    Here each variable is 1 in half of the points. With enough samples, as 20 are for 12,000
    variables, the first two points are also opposite and no two variables share a pattern in
    the others. Every pair then takes all four settings, and every odd product both signs.
    """
    rest = max(samples - 2, 0)
    if rest < AMPLE_SAMPLES and math.comb(rest, rest // 2) < PATTERNS_PER_VARIABLE * n:
        return np.ascontiguousarray(_balanced_patterns(n, samples, rng).T)
    patterns = np.tile(np.arange(samples) == 1, (n, 1)).astype(np.uint8)
    redrawn = np.arange(n)
    while len(redrawn):
        patterns[redrawn, 2:] = _balanced_patterns(len(redrawn), rest, rng)
        owners = {pattern.tobytes(): variable for variable, pattern in enumerate(patterns)}
        redrawn = np.setdiff1d(np.arange(n), list(owners.values()))
    return np.ascontiguousarray(patterns.T ^ rng.integers(2, size=n, dtype=np.uint8))


def _balanced_patterns(count: int, length: int, rng: np.random.Generator) -> Bits:
    """Random rows of as many 0s as 1s, or one more of either."""
    alternating = np.arange(length) % 2 == rng.integers(2, size=(count, 1))
    return rng.permuted(alternating, axis=1).astype(np.uint8)


def mean_and_deviation(coefficients: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Step 5: μ and σ of each column, with what is within the tolerance set to zero."""
    # Deviations from the first row are exact for equal values, and scaled they square safely.
    deviations = coefficients - coefficients[0]
    unit = np.abs(deviations).max() or 1.0
    mean = coefficients[0] + deviations.mean(axis=0)
    std = (deviations / unit).std(axis=0) * unit
    return np.where(np.abs(mean) > tolerance, mean, 0.0), np.where(std > tolerance, std, 0.0)


def rounding_error(values: Floats) -> float:
    """How far rounding alone may move a coefficient of a function with these finite values."""
    share = SINGLE_ROUNDING if is_single_precision(values) else DOUBLE_ROUNDING
    return share * float(np.abs(values).max(initial=0.0))


def status_of(mean: float, std: float) -> Status:
    """Table I: what μ and σ say about an edge."""
    return "partial" if std else "yes" if mean else "no"
