"""A function written as a sparse sum of Walsh terms (eq. 4 of the paper), and of their tables."""

import copy
import heapq
import json
from collections.abc import Iterable, Mapping
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eda.arrays import Edge, Floats, Points
from eda.space.space import Space
from eda.walsh.backgrounds import Backgrounds
from eda.walsh.link import Link
from eda.walsh.series import WalshSeries
from eda.walsh.stored import model_arguments, model_text
from eda.walsh.subset import Probe
from eda.walsh.terms import checked_number

if TYPE_CHECKING:
    import networkx


class WalshModel(WalshSeries):
    """f(x) = constant + Σ terms[K] · Π_{i in K} W_i(x), where W_i is +1 if x_i = 1, else -1.

    `n` is a number of bits or a space. Edges may be given in any order, and the empty edge is
    added to the constant. An edge with a variable of more levels is one of the `tables`, with an
    axis for each variable. A fitted model may also have a `dense` part and a `posterior`.

    >>> model = WalshModel(6, {(0, 4, 5): -1.0}, constant=2.0)
    >>> model.predict([[1, 0, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1]])
    array([1., 3.])
    """

    link: Link | None = None
    """The scale of the sum, if that is not the function's own. Predictions are mapped back."""

    def through(self, link: Link | None) -> Self:
        """The model whose values on the link's scale are this sum."""
        model = copy.copy(self)
        model.link = link
        return model

    def at(self, points: Points) -> Floats:
        """The value at a point of level numbers, or at each row of them. They are not checked."""
        sums = super().at(points)
        return sums if self.link is None else self.link.inverse(sums)

    @property
    def explicit(self) -> "WalshModel":
        """The sum of the terms and tables, without the dense part or the link."""
        if self.dense is None and self.link is None:
            return self
        return WalshModel(self.space, self._terms, self._constant, tables=self.tables)

    def predict(self, X: Any) -> Floats:
        """The value at each point of X, which may be rows, dicts or a data frame.

        A single point gives a single number.
        """
        points, single = self._read(X)
        values = self.at(points)
        return values[0] if single else values

    def interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The range in which a new measurement at each point falls with this probability."""
        if not 0 < checked_number(level, "level") < 1:
            raise ValueError(f"level is a probability between 0 and 1, such as 0.9, not {level}")
        if self.posterior is None:
            raise ValueError(
                "this model has no uncertainty: it was measured exactly, written by hand or read "
                "from a file. A model from fit_table has one"
            )
        points, single = self._read(X)
        values, widths = self.at(points), self.posterior.half_widths(points, level)
        low, high = values - widths, values + widths
        return (low[0], high[0]) if single else (low, high)

    def subset_walsh(self, subset: Iterable[int | str], *, tolerance: float | None = None) -> Probe:
        """Algorithm 1 of the paper over all backgrounds, in closed form and for no evaluations.

        The subset holds numbers or names. `tolerance` is the largest mean or σ that counts as
        zero. Without it, a fitted model judges each against its own uncertainty.
        """
        return Backgrounds(self, tolerance).probe(subset)

    def renamed(self, space: Space) -> Self:
        """The same function on a space with other names, and as many levels of each variable."""
        if not np.array_equal(space.sizes, self.space.sizes):
            raise ValueError(f"the model is on {self.space}, which {space} does not match")
        model = copy.copy(self)
        model.space = space
        return model

    def strongest(self, count: int = 10, *, min_order: int = 2) -> list[tuple[Edge, float]]:
        """The largest interactions as (edge, coefficient). `min_order=1` ranks singles too."""
        terms = (term for term in self.terms.items() if len(term[0]) >= min_order and term[1])
        return heapq.nsmallest(count, terms, key=lambda t: (-abs(t[1]), len(t[0]), t[0]))

    def graph(self) -> "networkx.Graph":
        """The Markov network: a node for each variable, linked to those it shares a term with.

        A node has its own `coefficient`, and its `name` if there are names. A link's `weight` is
        the sum of the absolute coefficients of the terms that hold both its ends.
        """
        import networkx

        graph = networkx.Graph()
        for variable in range(self.n):
            graph.add_node(variable, coefficient=self.terms.get((variable,), 0.0))
        networkx.set_node_attributes(graph, dict(enumerate(self.names or ())), "name")
        weights: dict[Edge, float] = {}
        for edge, coefficient in self.terms.items():
            for pair in combinations(edge, 2):
                weights[pair] = weights.get(pair, 0.0) + abs(coefficient)
        graph.add_weighted_edges_from((*pair, weight) for pair, weight in weights.items() if weight)
        return graph

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, which `load` reads back exactly, but for the `posterior`."""
        Path(path).write_text(model_text(self.explicit, self.dense, self.link), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "WalshModel":
        """Read a model that `save` wrote."""
        try:
            arguments, link = model_arguments(Path(path).read_bytes())
            return cls(**arguments).through(link)
        except json.JSONDecodeError as error:
            raise ValueError(f"cannot load {path}: it is not valid JSON ({error})") from None
        except KeyError as error:
            raise ValueError(f"cannot load {path}: the field {error} is missing") from None
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            raise ValueError(f"cannot load {path}: {error}") from None

    def __neg__(self) -> "WalshModel":
        """The model of -f, whose maximum is this one's minimum."""
        terms = {edge: -coefficient for edge, coefficient in self._terms.items()}
        tables = {edge: -table for edge, table in self.tables.items()}
        dense = None if self.dense is None else -self.dense
        model = WalshModel(self.space, terms, 0.0 - self._constant, tables=tables, dense=dense)
        model.posterior, model.link = self.posterior, self.link and -self.link
        return model

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, WalshModel):
            return NotImplemented
        mine = (self.space, self._constant, self._terms, self.dense, self.tables.keys())
        theirs = (other.space, other._constant, other._terms, other.dense, other.tables.keys())
        same = (np.array_equal(table, other.tables[edge]) for edge, table in self.tables.items())
        return mine == theirs and self.link == other.link and all(same)

    def __repr__(self) -> str:
        order = max(map(len, self.terms), default=0)
        link = "" if self.link is None else f", link={self.link}"
        return (
            f"<WalshModel n={self.n}, terms={len(self.terms)}, order={order}, "
            f"constant={self.constant:g}{link}>"
        )

    def _read(self, X: Any) -> tuple[Points, bool]:
        """X as rows of level numbers, and whether it is one point and not a collection of one."""
        points = self.space.encode(X)
        if isinstance(X, list | tuple) and len(points) == 1:
            nested = (Mapping, list, tuple, np.ndarray)
            return points, not isinstance(X[0], nested if self.space.named else (*nested, str))
        return points, len(points) == 1 and getattr(X, "ndim", 1) < 2
