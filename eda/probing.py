"""The subset Walsh transform of a user's function: Algorithm 1 of the paper."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np

from eda import checks, limits
from eda.arrays import Floats
from eda.evaluation.evaluator import drive
from eda.evaluation.objective import Function
from eda.learners.measuring import subset_values
from eda.search.protocol import Probing
from eda.space.space import Space
from eda.walsh.model import WalshModel
from eda.walsh.subset import (
    Probe,
    mean_and_deviation,
    random_backgrounds,
    rounding_error,
    status_of,
)
from eda.walsh.terms import checked_number, checked_variables
from eda.walsh.transform import edges_within, walsh_coefficients


def subset_walsh(
    f: Function,
    n: int | Mapping[str, Any] | Space,
    subset: Iterable[int | str],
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

    On a space, the subset may be given by names, and its variables must have two levels.
    """
    space = Space.of(n)
    n = space.n
    if space.names and isinstance(subset, Iterable):
        subset = map(space.index, subset)
    variables = checked_variables(subset, n, "the subset")  # type: ignore[arg-type]
    if many := [space.labels[i] for i in variables if space.sizes[i] != 2]:
        raise ValueError(
            f"{many[0]!r} does not have two levels; learn a model, and use its subset_walsh"
        )
    if not variables:
        raise ValueError("the subset is empty; give at least one variable")
    samples = checks.whole_number("samples", samples, least=1 if len(variables) == n else 2)
    _check_size(len(variables), samples, n)
    if tolerance is not None and checked_number(tolerance, "tolerance") < 0:
        raise ValueError(f"tolerance must be at least 0, not {tolerance}")
    rng = np.random.default_rng(checks.seed_or_drawn(seed))
    backgrounds = random_backgrounds(samples, n, rng)
    if not space.binary:
        backgrounds = np.where(space.sizes == 2, backgrounds, space.random_points(rng, samples))

    values, archive = drive(_finite(subset_values(variables, backgrounds)), f, space)
    tolerance = rounding_error(values) if tolerance is None else tolerance
    mean, std = mean_and_deviation(walsh_coefficients(values), tolerance)
    edges = edges_within(variables)
    rows = zip(edges, mean, std, strict=True)
    return Probe(
        subset=variables,
        mean=dict(zip(edges, mean.tolist(), strict=True)),
        std=dict(zip(edges, std.tolist(), strict=True)),
        status={edge: status_of(mu, sigma) for edge, mu, sigma in rows if edge},
        tolerance=tolerance,
        evaluations=len(archive),
        names=space.names if space.named else None,
    )


def walsh_transform(
    f: Function, n: int | Mapping[str, Any] | Space, *, tolerance: float | None = None
) -> WalshModel:
    """The exact model of a function of a few variables, from all of its values.

    Coefficients within `tolerance` of zero, by default only rounding errors, are left out.
    """
    space = Space.of(n)
    if not space.binary:
        return _transform_of_levels(f, space, checked_number(tolerance or 0.0, "tolerance"))
    means = subset_walsh(f, space, range(space.n), samples=1, tolerance=tolerance).mean
    constant = means.pop(())
    return WalshModel(space, {edge: mean for edge, mean in means.items() if mean}, constant)


def _transform_of_levels(f: Function, space: Space, tolerance: float) -> WalshModel:
    if prod(space.sizes.tolist()) > (most := 2**limits.MAX_SUBSET):
        raise ValueError(f"the space has more than {most:,} points; use learn_structure")

    def every_value() -> Probing[Floats]:
        every = np.array(list(product(*map(range, space.sizes))), dtype=space.dtype)
        return (yield space.pinned(every))

    values, _ = drive(_finite(every_value()), f, space)
    varied = tuple(np.flatnonzero(space.sizes > 1).tolist())
    whole = WalshModel(space, tables={varied: values.reshape(space.sizes[list(varied)])})
    kept = {edge: table for edge, table in whole.factors() if abs(whole.terms[edge]) > tolerance}
    return WalshModel(space, constant=whole.constant, tables=kept)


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
