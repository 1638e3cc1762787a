"""A model between two points, as a cooperative game whose players are the variables that differ.

The effect of a set T is its Möbius coefficient, Σ_{U ⊆ T} (-1)^|T∖U| f(baseline with U changed).
A Shapley value is the sum of the effects that hold the variable, each split equally.
"""

import math
from collections import defaultdict
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import roots_sh_legendre

from eda.arrays import Edge, Flags, Floats, Points
from eda.explaining.tabulated import effects_by_values, shapley_by_values
from eda.walsh.model import WalshModel
from eda.walsh.subset import DOUBLE_ROUNDING
from eda.walsh.transform import settings, table_terms

MOST_IN_EDGE, MOST_DENSE = 2**16, 2**12
"""An edge of k variables has 2^k effects, and the dense part one for every set of players. Past
these counts, only the effects of the lowest orders are listed."""

MOST_NODES = 128
"""Gauss's rule is exact with half as many nodes as players, and good to rounding with this many."""

BACKGROUNDS = 32
"""The uncertainty of a Shapley value is read from the posterior on so many coalitions."""

MOST_UNCERTAIN_ORDER = 10
"""The uncertainty of an effect of k variables takes the covariance of 2^k points."""


class Game:
    """The model's values at all the mixtures of a baseline and a point."""

    def __init__(self, model: WalshModel, baseline: Points, point: Points) -> None:
        self.model, self.baseline, self.point = model, baseline, point
        self.players: list[int] = np.flatnonzero(baseline != point).tolist()
        self.rounding = DOUBLE_ROUNDING * (
            abs(model.constant) + sum(map(abs, model.terms.values()))
        )
        """An effect of this size or less is zero."""
        # A conditional term may vanish between the two points, and a link bends the sum.
        self._by_values = model.space.conditional or model.link is not None
        if model.link is not None:
            self.rounding = DOUBLE_ROUNDING * np.abs(model.at(np.array([baseline, point]))).max()

    def shapley(self) -> Floats:
        """Each variable's share of the difference between the model's two values."""
        shares = np.zeros(self.model.n)
        if self._by_values and self.players:
            shares[self.players] = shapley_by_values(self._values, len(self.players))
            return np.where(np.abs(shares) > self.rounding, shares, 0.0)
        for edge, coefficient in self._terms.items():
            if len(edge) % 2:  # the term goes from -1 to +1, and an even one ends where it began
                shares[list(edge)] += 2 * coefficient / len(edge)
        if self.model.dense is not None and self.players:
            shares[self.players] += self._dense_shapley()
        return np.where(np.abs(shares) > self.rounding, shares, 0.0)

    def effects(self) -> dict[Edge, float]:
        """The effects that are not zero, largest first."""
        if self._by_values:
            found = effects_by_values(self._values, len(self.players)).items()
            return self._ranked({tuple(self.players[i] for i in e): size for e, size in found})
        effects = _moebius(self._terms)
        if self.model.dense is not None:
            places = {variable: place for place, variable in enumerate(self.players)}
            orders = range(1, _highest_order(len(places), MOST_DENSE) + 1)
            edges = {*effects, *(e for order in orders for e in combinations(places, order))}
            weights, before, after = self._dense_logs
            whole, steps = before.sum(axis=0), np.exp(after) - np.exp(before)
            for edge in edges:
                rows = [places[variable] for variable in edge]
                products = np.exp(whole - before[rows].sum(axis=0)) * steps[rows].prod(axis=0)
                effects[edge] = effects.get(edge, 0.0) + float(weights @ products)
        return self._ranked(effects)

    def _ranked(self, effects: dict[Edge, float]) -> dict[Edge, float]:
        kept = (each for each in effects.items() if abs(each[1]) > self.rounding)
        return dict(sorted(kept, key=lambda each: (-abs(each[1]), len(each[0]), each[0])))

    def effect_error(self, edge: Edge) -> float | None:
        """The posterior deviation of an effect, which is an alternating sum of values."""
        if len(edge) > MOST_UNCERTAIN_ORDER:
            return None
        changed = np.zeros((1 << len(edge), self.model.n), dtype=bool)
        changed[:, edge] = settings(len(edge))
        return self._error(changed, (-1.0) ** changed.sum(axis=1))

    def shapley_error(self, variable: int) -> float | None:
        """The posterior deviation of a Shapley value, which is a mean gain over coalitions."""
        densities = (np.arange(BACKGROUNDS // 2)[:, np.newaxis] + 0.5) / BACKGROUNDS
        sparse = np.random.default_rng(0).random((len(densities), self.model.n)) < densities
        changed = np.vstack([sparse, ~sparse] * 2)
        changed[:, variable] = np.arange(2 * BACKGROUNDS) < BACKGROUNDS
        return self._error(changed, (2.0 * changed[:, variable] - 1) / BACKGROUNDS)

    def _values(self, coalitions: Flags) -> Floats:
        return self.model.at(np.where(self._changed(coalitions), self.point, self.baseline))

    def _changed(self, coalitions: Flags) -> Flags:
        """Coalitions of the players, as flags for all the variables."""
        changed = np.zeros((len(coalitions), self.model.n), dtype=bool)
        changed[:, self.players] = coalitions
        return changed

    def _error(self, changed: Flags, weights: Floats) -> float | None:
        if self.model.posterior is None:
            return None
        covariance = self.model.posterior.covariance(np.where(changed, self.point, self.baseline))
        return math.sqrt(max(float(weights @ covariance @ weights), 0.0))

    @cached_property
    def _terms(self) -> dict[Edge, float]:
        """The explicit part as Walsh terms on the players, with W = +1 at the point."""
        explicit, players = self.model.explicit, set(self.players)
        signs = (2 * self.point.astype(np.int64) - 1).tolist()
        terms: dict[Edge, float] = defaultdict(float)
        for edge, coefficient in explicit.terms.items():
            own = tuple(i for i in edge if i in players)
            if edge not in explicit.tables:
                terms[own] += coefficient * math.prod(signs[i] for i in edge)
                continue
            levels = (list(dict.fromkeys([self.baseline[i], self.point[i]])) for i in edge)
            corners = explicit.table(edge, list(map(np.array, levels)))
            for within, part in table_terms(own, corners.ravel(order="F")).items():
                terms[within] += part
        terms.pop((), None)
        return terms

    @cached_property
    def _dense_logs(self) -> tuple[Floats, Floats, Floats]:
        """The summands' weights given the other variables, and each player's two log factors."""
        dense = self.model.dense
        assert dense is not None
        before, after = dense.log_factors(self.baseline), dense.log_factors(self.point)
        others = before[self.baseline == self.point].sum(axis=0)
        return dense.weights * np.exp(others), before[self.players], after[self.players]

    def _dense_shapley(self) -> Floats:
        """Owen's formula: the integral of the gradient on the line from baseline to point."""
        weights, *logs = self._dense_logs
        before, after = np.exp(logs)
        shares = np.zeros(len(before))
        nodes = roots_sh_legendre(min(len(before) // 2 + 1, MOST_NODES))
        for position, mass in zip(*nodes, strict=True):
            factors = before + position * (after - before) + np.finfo(np.float64).tiny
            shares += mass * ((after - before) / factors) @ (weights * factors.prod(axis=0))
        return shares


def _moebius(terms: dict[Edge, float]) -> dict[Edge, float]:
    """Put W = 2z - 1 for one variable after another, so that terms that cancel do so early."""
    order = _highest_order(max(map(len, terms), default=0), MOST_IN_EDGE)
    effects: dict[Edge, float] = {}
    waiting: dict[int, dict[tuple[Edge, Edge], float]] = defaultdict(lambda: defaultdict(float))
    for edge, coefficient in terms.items():
        waiting[edge[0]][(), edge] = coefficient
    for variable in sorted({i for edge in terms for i in edge}):
        for (zs, ws), coefficient in waiting.pop(variable, {}).items():
            for edge, part in ((zs, -coefficient), ((*zs, variable), 2 * coefficient)):
                if not part or len(edge) > order:
                    continue
                if len(ws) > 1:
                    waiting[ws[1]][edge, ws[1:]] += part
                elif edge:
                    effects[edge] = effects.get(edge, 0.0) + part
    return effects


def _highest_order(size: int, most: int) -> int:
    """Up to which order the subsets of so many variables number no more than `most`. At least 1."""
    order, count = 1, size
    while order < size and (count := count + math.comb(size, order + 1)) <= most:
        order += 1
    return order
