"""The subset Walsh transform: Algorithm 1 and Table I of the paper."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eda import checks, limits
from eda.arrays import Bits, Edge, Floats
from eda.evaluation.evaluator import Function, drive
from eda.search.protocol import Batch, Probing
from eda.walsh.model import WalshModel
from eda.walsh.precision import is_single_precision
from eda.walsh.terms import checked_number, checked_variables
from eda.walsh.transform import edges_within, settings, walsh_coefficients

Status = Literal["yes", "no", "partial"]

DOUBLE_ROUNDING = 256 * float(np.finfo(np.float64).eps)
"""The error of a long float64 sum, as a share of the function's largest value."""

SINGLE_ROUNDING = 8 * float(np.finfo(np.float32).eps)
"""The same for a function that computes in float32, where there is less room to spare."""

PATTERNS_PER_VARIABLE, AMPLE_SAMPLES = 4, 32
"""Variables get distinct patterns of backgrounds if there are this many to draw from, which so
many samples give for any n."""

BATCH_BYTES = 1 << 24
"""Points are asked for in batches of about this size."""


@dataclass(frozen=True)
class Probe:
    """The coefficients of every edge within a subset, in the paper's order, starting with ()."""

    subset: tuple[int, ...]
    mean: dict[Edge, float]
    std: dict[Edge, float]
    """μ and σ over the backgrounds. Either is 0.0 where it is within the tolerance."""
    status: dict[Edge, Status]
    """Table I. It leaves out (), whose coefficient absorbs the background."""
    tolerance: float
    evaluations: int

    def __str__(self) -> str:
        edges = {
            "{" + ",".join(map(str, edge)) + "}": edge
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


def subset_walsh(
    f: Function,
    n: int,
    subset: Iterable[int],
    *,
    samples: int = 5,
    seed: int | None = None,
    tolerance: float | None = None,
) -> Probe:
    """Measure every Walsh coefficient within a subset of f's n bits, on random backgrounds.

    A coefficient that varies with the background is "partial": some edge holds its variables and
    others outside the subset. One that does not is in the structure ("yes") or is zero ("no").
    This takes up to samples · 2^len(subset) evaluations. Few samples can miss a partial
    coefficient: five miss those of a 4-trap's pair on about one seed in eight.

    `tolerance` is the largest mean or deviation that counts as zero. By default it is the rounding
    error of values of f's size; give a larger one if f is noisy.
    """
    n = checks.check_n(n)
    variables = checked_variables(subset, n, "the subset")
    if not variables:
        raise ValueError("the subset is empty; give at least one variable")
    samples = checks.whole_number("samples", samples, least=1 if len(variables) == n else 2)
    _check_size(len(variables), samples, n)
    if tolerance is not None and checked_number(tolerance, "tolerance") < 0:
        raise ValueError(f"tolerance must be at least 0, not {tolerance}")
    rng = np.random.default_rng(checks.seed_or_drawn(seed))
    backgrounds = random_backgrounds(samples, n, rng)

    values, archive = drive(_finite(subset_values(variables, backgrounds)), f, n)
    tolerance = rounding_error(values) if tolerance is None else tolerance
    mean, std = mean_and_deviation(walsh_coefficients(values), tolerance)
    edges = edges_within(variables)
    rows = zip(edges, mean, std, strict=True)
    return Probe(
        subset=variables,
        mean=dict(zip(edges, mean.tolist(), strict=True)),
        std=dict(zip(edges, std.tolist(), strict=True)),
        status={edge: _status(mu, sigma) for edge, mu, sigma in rows if edge},
        tolerance=tolerance,
        evaluations=len(archive),
    )


def walsh_transform(f: Function, n: int, *, tolerance: float | None = None) -> WalshModel:
    """The exact model of a function of a few bits, from all 2^n of its values.

    Coefficients within `tolerance` of zero, by default only rounding errors, are left out.
    """
    means = subset_walsh(f, n, range(checks.check_n(n)), samples=1, tolerance=tolerance).mean
    constant = means.pop(())
    return WalshModel(n, {edge: mean for edge, mean in means.items() if mean}, constant)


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


def subset_values(
    subset: Sequence[int], backgrounds: Bits, phase: str = "measuring"
) -> Probing[Floats]:
    """Step 4 of Algorithm 1: a row of 2^k values for each background, one for each setting."""
    rows = settings(len(subset))
    values = np.empty(len(backgrounds) * len(rows))
    step = max(1, BATCH_BYTES // backgrounds.shape[1])
    for start in range(0, len(values), step):
        background, row = np.divmod(np.arange(start, min(start + step, len(values))), len(rows))
        points = backgrounds[background]
        points[:, list(subset)] = rows[row]
        values[start : start + step] = yield Batch(points, phase)
    return values.reshape(len(backgrounds), len(rows))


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


def _status(mean: float, std: float) -> Status:
    return "partial" if std else "yes" if mean else "no"


def _check_size(k: int, samples: int, n: int) -> None:
    if k > limits.MAX_SUBSET:
        raise ValueError(
            f"a transform of {k:,} variables takes 2^{k} evaluations, and the limit is "
            f"{limits.MAX_SUBSET} variables; choose fewer, or use learn_structure"
        )
    if samples << k > (most := limits.most_evaluations(n)):
        raise ValueError(
            f"{samples:,} samples of {k} variables take {samples << k:,} evaluations, "
            f"past the limit of {most:,}"
        )


def _finite(probing: Probing[Floats]) -> Probing[Floats]:
    values = yield from probing
    if not np.isfinite(values).all():
        raise ValueError(
            f"a Walsh transform needs finite values, but the function returned -inf at "
            f"{np.isinf(values).sum():,} of {values.size:,} points; use a finite penalty"
        )
    return values
