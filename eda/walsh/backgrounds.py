"""The subset Walsh transform of a model over all backgrounds, in closed form.

For T within a subset S, the coefficient of T on a background b is Σ α_K W_{K∖S}(b) over the K with
K ∩ S = T. So its mean is α_T, and its σ² is the sum of α_K² over the other such K.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from eda import limits
from eda.arrays import Edge, Floats
from eda.space.space import Space
from eda.walsh.lookup import ByVariables
from eda.walsh.posterior import SIGNIFICANT_Z, ModelUncertainty
from eda.walsh.series import WalshSeries
from eda.walsh.subset import DOUBLE_ROUNDING, Probe, Status, status_of
from eda.walsh.tables import strength
from eda.walsh.terms import checked_number, checked_variables
from eda.walsh.transform import edges_within
from eda.walsh.variance import explicit_squares, unit_of

BACKGROUNDS, MOST_POINTS = 32, 1 << limits.MAX_FITTED_SUBSET
"""Uncertainties are read from the posterior on so many backgrounds, and at most so many points."""


class Coefficient(NamedTuple):
    """μ and σ of an edge's coefficient over the backgrounds, and what Table I makes of them."""

    mean: float
    std: float
    status: Status


class Backgrounds:
    """Transforms of one model.

    With a posterior, a mean counts if it stands out from its error. So does σ, or else if the
    hypergraph has an edge that accounts for it. All other σ is what the fit has not resolved.
    """

    def __init__(self, model: WalshSeries, tolerance: float | None = None) -> None:
        if tolerance is not None and checked_number(tolerance, "tolerance") < 0:
            raise ValueError(f"tolerance must be at least 0, not {tolerance}")
        self._model, self._unit = model, unit_of(model)
        self._tolerance = DOUBLE_ROUNDING * self._unit if tolerance is None else tolerance
        self._posterior = model.posterior if tolerance is None else None
        self._fitted = model.dense is not None or model.posterior is not None
        self._squares = explicit_squares(model, self._unit)
        self._holders: dict[int, set[Edge]] = defaultdict(set)
        for edge in self._squares:
            for variable in edge:
                self._holders[variable].add(edge)

    def probe(self, subset: Iterable[int | str]) -> Probe:
        """The coefficient of each edge within the subset."""
        model, variables = self._model, self._checked(subset)
        edges = edges_within(variables)
        squares, grown = _dense_squares(model, variables, self._unit), np.zeros(len(edges), bool)
        places = {variable: 1 << place for place, variable in enumerate(variables)}
        for edge, square in self._squares.items():
            if not all(variable in places for variable in edge):
                within = sum(places.get(variable, 0) for variable in edge)
                squares[within] += square
                grown[within] = True
        mean = np.array([model.constant, *(_coefficient(model, edge) for edge in edges[1:])])
        std = self._unit * np.sqrt(np.maximum(squares, 0))
        mean, std = (np.where(np.abs(each) > self._tolerance, each, 0.0) for each in (mean, std))
        sure_mean, sure_std = mean, std
        if self._posterior is not None:
            of_mean, of_one = _errors(self._posterior, model.space, variables)
            sure_mean = mean * (np.abs(mean) > SIGNIFICANT_Z * of_mean)
            sure_std = std * (grown | (std > SIGNIFICANT_Z * of_one))
        statuses = list(zip(edges, map(status_of, sure_mean, sure_std), strict=True))
        return Probe(
            subset=variables,
            mean=ByVariables(model.space, zip(edges, mean.tolist(), strict=True)),
            std=ByVariables(model.space, zip(edges, std.tolist(), strict=True)),
            status=ByVariables(model.space, statuses[1:]),
            tolerance=self._tolerance,
            evaluations=0,
            names=model.names,
        )

    def coefficient(self, edge: Edge) -> Coefficient | None:
        """An edge's coefficient when it is the whole subset. None if that cannot be worked out."""
        if not edge or (self._fitted and len(edge) > limits.MAX_FITTED_SUBSET):
            return None
        if self._fitted:
            probe = self.probe(edge)
            return Coefficient(probe.mean[edge], probe.std[edge], probe.status[edge])
        larger = set.intersection(*(self._holders[variable] for variable in edge)) - {edge}
        std = self._unit * math.sqrt(math.fsum(self._squares[each] for each in larger))
        mean = self._model.terms.get(edge, 0.0)
        return Coefficient(mean, std, status_of(mean, std))

    def _checked(self, subset: Iterable[int | str]) -> Edge:
        if isinstance(subset, str) or not isinstance(subset, Iterable):
            raise TypeError(
                f"the subset is a list of variables, as in [{subset!r}], not {subset!r}"
            )
        space = self._model.space
        variables = checked_variables(list(map(space.index, subset)), space.n, "the subset")
        if not variables:
            raise ValueError("the subset is empty; give at least one variable")
        most = limits.MAX_FITTED_SUBSET if self._fitted else limits.MAX_SUBSET
        if len(variables) > most:
            raise ValueError(
                f"a subset of {len(variables):,} variables has 2^{len(variables)} coefficients, "
                f"and the limit for this model is {most} variables; choose fewer"
            )
        return variables


def _coefficient(model: WalshSeries, edge: Edge) -> float:
    """α of an edge, or the root mean square of its table, which is not built for that."""
    if (dense := model.dense) is None or edge in model.terms:
        return model.terms.get(edge, 0.0)
    if (model.space.sizes[list(edge)] == 2).all():
        return strength(dense.table(edge))
    unit = unit_of(model)
    ratios = (covariance / means for means, covariance in map(dense.moments, edge))
    square = (dense.means / unit) @ reduce(np.multiply, ratios) @ (dense.means / unit)
    return unit * float(np.sqrt(max(float(square), 0.0)))


def _dense_squares(model: WalshSeries, variables: Edge, unit: float) -> Floats:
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


def _errors(posterior: ModelUncertainty, space: Space, variables: Edge) -> tuple[Floats, Floats]:
    """The posterior deviation of each edge's mean, and of its coefficient on one background."""
    most = int(MOST_POINTS ** (1 / len(variables)))  # of many levels, an even spread stands for all
    knots = [space.variables[i].knots for i in variables]
    places = [np.linspace(0, len(own) - 1, min(len(own), most)).round() for own in knots]
    levels = [own[chosen.astype(int)] for own, chosen in zip(knots, places, strict=True)]
    settings = np.array(list(product(*levels)))
    count = min(BACKGROUNDS, MOST_POINTS // len(settings))
    points = np.repeat(space.random_points(np.random.default_rng(0), count), len(settings), axis=0)
    points[:, variables] = np.tile(settings, (count, 1))
    blocks = posterior.covariance(points).reshape(count, len(settings), count, len(settings))
    # Helmert's rows are a mean and then contrasts. On two levels they are Walsh's, up to sign.
    transform = reduce(np.kron, [helmert(len(own), full=True) for own in levels])
    owners = (np.array(list(product(*places))) > 0) @ (1 << np.arange(len(variables)))

    def deviations(covariance: Floats) -> Floats:
        variances = ((transform @ covariance) * transform).sum(axis=1) / len(settings)
        return np.sqrt(np.maximum(np.bincount(owners, variances, 1 << len(variables)), 0))

    return deviations(blocks.mean(axis=(0, 2))), deviations(np.trace(blocks, 0, 0, 2) / count)
