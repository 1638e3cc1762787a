"""The subset Walsh transform of a model over all backgrounds, in closed form.

For T within a subset S, the coefficient of T on a background b is Σ α_K W_{K∖S}(b) over the K with
K ∩ S = T. So its mean is α_T, and its σ² is the sum of α_K² over the other such K.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import helmert

from eda import limits
from eda.arrays import Edge, Floats
from eda.space.space import Space
from eda.walsh.lookup import ByVariables
from eda.walsh.posterior import SIGNIFICANT_Z, Posterior
from eda.walsh.subset import DOUBLE_ROUNDING, Probe, status_of
from eda.walsh.tables import strength
from eda.walsh.terms import checked_number, checked_variables
from eda.walsh.transform import edges_within
from eda.walsh.variance import explicit_squares, unit_of

if TYPE_CHECKING:
    from eda.walsh.model import WalshModel

BACKGROUNDS, MOST_POINTS = 32, 1 << limits.MAX_FITTED_SUBSET
"""Uncertainties are read from the posterior on so many backgrounds, and at most so many points."""


def model_probe(model: "WalshModel", subset: Iterable[int | str], tolerance: float | None) -> Probe:
    """μ, σ and Table I's status for each edge within the subset.

    With a posterior, a mean counts if it stands out from its error. So does σ, or else if the
    hypergraph has an edge that accounts for it. All other σ is what the fit has not resolved.
    """
    variables = _checked(model, subset)
    if tolerance is not None and checked_number(tolerance, "tolerance") < 0:
        raise ValueError(f"tolerance must be at least 0, not {tolerance}")
    edges, unit = edges_within(variables), unit_of(model)
    mean = np.array([model.constant, *(_coefficient(model, edge) for edge in edges[1:])])
    squares, grown = _dense_squares(model, variables, unit), np.zeros(len(edges), dtype=bool)
    places = {variable: 1 << place for place, variable in enumerate(variables)}
    for edge, square in explicit_squares(model, unit).items():
        if not all(variable in places for variable in edge):
            within = sum(places.get(variable, 0) for variable in edge)
            squares[within] += square
            grown[within] = True
    std = unit * np.sqrt(np.maximum(squares, 0))
    floor = DOUBLE_ROUNDING * unit if tolerance is None else tolerance
    mean, std = np.where(np.abs(mean) > floor, mean, 0.0), np.where(std > floor, std, 0.0)
    sure_mean, sure_std = mean, std
    if model.posterior is not None and tolerance is None:
        of_mean, of_one = _errors(model.posterior, model.space, variables)
        sure_mean = mean * (np.abs(mean) > SIGNIFICANT_Z * of_mean)
        sure_std = std * (grown | (std > SIGNIFICANT_Z * of_one))
    statuses = list(zip(edges, map(status_of, sure_mean, sure_std), strict=True))
    return Probe(
        subset=variables,
        mean=ByVariables(model.space, zip(edges, mean.tolist(), strict=True)),
        std=ByVariables(model.space, zip(edges, std.tolist(), strict=True)),
        status=ByVariables(model.space, statuses[1:]),
        tolerance=floor,
        evaluations=0,
        names=model.names,
    )


def _checked(model: "WalshModel", subset: Iterable[int | str]) -> Edge:
    if isinstance(subset, str) or not isinstance(subset, Iterable):
        raise TypeError(f"the subset is a list of variables, such as [{subset!r}], not {subset!r}")
    variables = checked_variables(list(map(model.space.index, subset)), model.n, "the subset")
    if not variables:
        raise ValueError("the subset is empty; give at least one variable")
    if len(variables) > (most := largest_subset(model)):
        raise ValueError(
            f"a subset of {len(variables):,} variables has 2^{len(variables)} coefficients, and "
            f"the limit for this model is {most} variables; choose fewer"
        )
    return variables


def largest_subset(model: "WalshModel") -> int:
    """How many variables one transform of this model may have."""
    fitted = model.dense is not None or model.posterior is not None
    return limits.MAX_FITTED_SUBSET if fitted else limits.MAX_SUBSET


def _coefficient(model: "WalshModel", edge: Edge) -> float:
    """α of an edge, or the root mean square of its table, which is not built for that."""
    if (dense := model.dense) is None or edge in model.terms:
        return model.terms.get(edge, 0.0)
    if (model.space.sizes[list(edge)] == 2).all():
        return strength(dense.table(edge))
    unit = unit_of(model)
    ratios = (covariance / means for means, covariance in map(dense.moments, edge))
    square = (dense.means / unit) @ reduce(np.multiply, ratios) @ (dense.means / unit)
    return unit * float(np.sqrt(max(square, 0.0)))


def _dense_squares(model: "WalshModel", variables: Edge, unit: float) -> Floats:
    """The dense part's σ² for each edge within the variables."""
    if (dense := model.dense) is None:
        return np.zeros(1 << len(variables))
    moments = [dense.moments(variable) for variable in variables]

    def sums(pairs: Floats, count: int) -> list[float]:
        if not count:
            return [pairs.sum()]
        return [each for moment in moments[count - 1] for each in sums(pairs * moment, count - 1)]

    weights = dense.weights / unit
    return np.array(sums(np.outer(weights, weights) * dense.covariances(variables), len(variables)))


def _errors(posterior: Posterior, space: Space, variables: Edge) -> tuple[Floats, Floats]:
    """The posterior deviation of each edge's mean, and of its coefficient on one background."""
    most = int(MOST_POINTS ** (1 / len(variables)))  # of many levels, an even spread stands for all
    sizes = space.sizes[list(variables)]
    levels = [np.linspace(0, size - 1, min(size, most)).round() for size in sizes]
    settings = np.array(list(product(*levels)))
    count = min(BACKGROUNDS, MOST_POINTS // len(settings))
    points = np.repeat(space.random_points(np.random.default_rng(0), count), len(settings), axis=0)
    points[:, variables] = np.tile(settings, (count, 1))
    blocks = posterior.covariance(points).reshape(count, len(settings), count, len(settings))
    # Helmert's rows are a mean and then contrasts. On two levels they are Walsh's, up to sign.
    transform = reduce(np.kron, [helmert(len(own), full=True) for own in levels])
    owners = (settings > 0) @ (1 << np.arange(len(variables)))

    def deviations(covariance: Floats) -> Floats:
        variances = ((transform @ covariance) * transform).sum(axis=1) / len(settings)
        return np.sqrt(np.maximum(np.bincount(owners, variances, 1 << len(variables)), 0))

    return deviations(blocks.mean(axis=(0, 2))), deviations(np.trace(blocks, 0, 0, 2) / count)
