"""A function of bits written as a sparse sum of Walsh terms (eq. 4 of the paper)."""

import heapq
import json
from collections.abc import Iterable, Mapping
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Bits, Edge, Floats
from eda.checks import as_names, check_n, check_version, whole_number
from eda.walsh.terms import FlatTerms, Terms, checked_number, flatten, tidy

if TYPE_CHECKING:
    import networkx

FORMAT = "walsh-eda model"
"""What a saved model calls itself."""

VERSION = 1
"""The newest version of that format, and the one written."""


class WalshModel:
    """f(x) = constant + Σ terms[K] · Π_{i in K} W_i(x), where W_i is +1 if x_i = 1, else -1.

    Edges may be given in any order, and the empty edge is added to the constant. `names` labels
    the variables. The terms are read-only; `flat` holds them as arrays.

    >>> model = WalshModel(6, {(0, 4, 5): -1.0}, constant=2.0)
    >>> model.predict([[1, 0, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1]])
    array([1., 3.])
    """

    def __init__(
        self,
        n: int,
        terms: Mapping[Edge, float] | None = None,
        constant: float = 0.0,
        *,
        names: Iterable[object] | None = None,
    ) -> None:
        self.n = check_n(n)
        terms = {} if terms is None else terms
        if not isinstance(terms, Mapping):
            raise TypeError("terms must map edges to coefficients, as in {(0, 4): -1.0}")
        self.constant = checked_number(constant, "the constant")
        self.names = as_names(names, self.n)
        while (flat := flatten(terms, self.n)) is None:
            terms = tidy(terms, self.n)
            self.constant += terms.pop((), 0.0)
        self._flat = flat
        self._terms = Terms(zip(terms, flat.coefficients.tolist(), strict=True))

    @property
    def terms(self) -> dict[Edge, float]:
        """The coefficient of each edge."""
        return self._terms

    @property
    def flat(self) -> FlatTerms:
        """The terms as arrays, in the same order."""
        return self._flat

    def predict(self, X: ArrayLike) -> Floats:
        """The model's value at each row of X; a single number if X is a single point."""
        from eda.walsh.summing import sum_terms  # numba loads only when it is needed

        points = self._checked_points(X)
        values = sum_terms(*self._flat, points.reshape(-1, self.n)) + self.constant
        return values if points.ndim == 2 else values[0]

    def strongest(self, count: int = 10, *, min_order: int = 2) -> list[tuple[Edge, float]]:
        """The largest interactions as (edge, coefficient). `min_order=1` ranks singles too."""
        terms = (term for term in self._terms.items() if len(term[0]) >= min_order and term[1])
        return heapq.nsmallest(count, terms, key=lambda t: (-abs(t[1]), len(t[0]), t[0]))

    def graph(self) -> "networkx.Graph":
        """The Markov network: a node for each variable, linked to those it shares a term with.

        A node has its own `coefficient`, and its `name` if there are names. A link's `weight` is
        the sum of the absolute coefficients of the terms that hold both its ends.
        """
        import networkx

        graph = networkx.Graph()
        for variable in range(self.n):
            graph.add_node(variable, coefficient=self._terms.get((variable,), 0.0))
        networkx.set_node_attributes(graph, dict(enumerate(self.names or ())), "name")
        weights: dict[Edge, float] = {}
        for edge, coefficient in self._terms.items():
            for pair in combinations(edge, 2):
                weights[pair] = weights.get(pair, 0.0) + abs(coefficient)
        graph.add_weighted_edges_from((*pair, weight) for pair, weight in weights.items() if weight)
        return graph

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, one term a line, which `load` reads back exactly."""
        header = {
            "format": FORMAT,
            "version": VERSION,
            "n": self.n,
            "names": self.names,
            "constant": self.constant,
        }
        fields = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in header.items())
        terms = ",".join(
            "\n    " + json.dumps({"edge": edge, "coefficient": self._terms[edge]})
            for edge in sorted(self._terms, key=lambda edge: (len(edge), edge))
        )
        Path(path).write_text(f'{{\n{fields}  "terms": [{terms}\n  ]\n}}\n', encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "WalshModel":
        """Read a model that `save` wrote."""
        try:
            stored = _checked_format(json.loads(Path(path).read_bytes()))
            terms = {tuple(term["edge"]): term["coefficient"] for term in stored["terms"]}
            if len(terms) < len(stored["terms"]):
                raise ValueError("it lists an edge twice")
            return cls(stored["n"], terms, stored["constant"], names=stored.get("names"))
        except json.JSONDecodeError as error:
            raise ValueError(f"cannot load {path}: it is not valid JSON ({error})") from None
        except KeyError as error:
            raise ValueError(f"cannot load {path}: the field {error} is missing") from None
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"cannot load {path}: {error}") from None

    def __neg__(self) -> "WalshModel":
        """The model of -f, whose maximum is this one's minimum."""
        terms = {edge: -coefficient for edge, coefficient in self._terms.items()}
        return WalshModel(self.n, terms, 0.0 - self.constant, names=self.names)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, WalshModel):
            return NotImplemented
        mine = (self.n, self.constant, self.names, self._terms)
        return mine == (other.n, other.constant, other.names, other._terms)

    def __repr__(self) -> str:
        order = max(map(len, self._terms), default=0)
        return (
            f"<WalshModel n={self.n}, terms={len(self._terms)}, order={order}, "
            f"constant={self.constant:g}>"
        )

    def _checked_points(self, X: ArrayLike) -> Bits:
        points = np.asarray(X)
        if points.ndim not in (1, 2) or points.shape[-1] != self.n:
            raise ValueError(
                f"X must be a point of {self.n} bits, or one such point a row, "
                f"but its shape is {points.shape}"
            )
        if points.dtype != np.uint8 or points.max(initial=0) > 1:
            strays = points[(points != 0) & (points != 1)]
            if len(strays):
                raise ValueError(f"X must hold only 0 and 1, not {strays.tolist()[0]!r}")
        # One memory layout, so that one compiled loop serves every caller.
        return np.array(points, dtype=np.uint8, order="C", copy=not points.flags.writeable or None)


def _checked_format(stored: object) -> dict[str, Any]:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f'it is not a saved model, which has "format": "{FORMAT}"')
    check_version(whole_number('"version"', stored["version"]), VERSION)
    terms = stored["terms"]
    if not isinstance(terms, list) or not all(isinstance(term, dict) for term in terms):
        raise ValueError('"terms" must be a list of objects with an "edge" and a "coefficient"')
    return stored
