"""A model's terms, checked once and kept both as a dictionary and as flat arrays."""

import operator
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple, NoReturn

import numpy as np

from eda.arrays import Edge, Floats, Indices
from eda.space.space import Space


class Terms(dict[Edge, float]):
    """Coefficients by edge. Read-only, because the flat arrays would not follow a change."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(
            "a model's terms are read-only; build another, "
            "as in WalshModel(model.n, {**model.terms, (0, 1): 2.0}, model.constant)"
        )

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type["Terms"], tuple[dict[Edge, float]]]:
        return Terms, (dict(self),)


class FlatTerms(NamedTuple):
    """Terms as compiled loops read them: edge t is members[bounds[t] : bounds[t + 1]]."""

    bounds: Indices
    members: Indices
    coefficients: Floats


def checked_variables(variables: Iterable[int], n: int, what: str) -> tuple[int, ...]:
    """Distinct variables of an n-bit string, in the order given. `what` names them in errors."""
    try:
        checked = tuple(map(operator.index, variables))
    except TypeError:
        raise TypeError(
            f"{what} is a tuple of variable numbers, such as (3,) or (0, 4), not {variables!r}"
        ) from None
    for variable in checked:
        if not 0 <= variable < n:
            raise ValueError(f"{what} has variable {variable}; variables run from 0 to {n - 1}")
    if len(set(checked)) < len(checked):
        raise ValueError(f"{what} names a variable twice: {checked}")
    return checked


def checked_number(value: float, what: str) -> float:
    """A finite float. `what` names it in errors."""
    if isinstance(value, str | complex) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a real number, not {value!r}")
    if not abs(value if isinstance(value, int) else float(value)) <= sys.float_info.max:
        raise ValueError(f"{what} must be finite, not {value}")
    return float(value)


def checked_terms(
    terms: Mapping[Edge, float] | None, more: Mapping[Edge, float], space: Space
) -> tuple[Terms, FlatTerms, float]:
    """The sum of two sets of terms in both forms, and apart from them that of the empty edge."""
    terms = {} if terms is None else terms
    if not isinstance(terms, Mapping):
        raise TypeError("terms must map edges to coefficients, as in {(0, 4): -1.0}")
    if more:
        terms = {**terms, **{edge: terms.get(edge, 0.0) + value for edge, value in more.items()}}
    constant = 0.0
    while (flat := _flatten(terms, space.n)) is None:
        terms = _tidy(terms, space.n)
        constant += terms.pop((), 0.0)
    if not space.binary and len(others := flat.members[space.sizes[flat.members] != 2]):
        raise ValueError(
            f"a term's variables have two levels, and {space.labels[others[0]]} has "
            f"{space.sizes[others[0]]}; give its edges as `tables`"
        )
    return Terms(zip(terms, flat.coefficients.tolist(), strict=True)), flat, constant


def maximal_edges(edges: Iterable[Edge]) -> list[Edge]:
    """The edges that lie inside no other."""
    holders: dict[int, set[int]] = defaultdict(set)
    kept: list[Edge] = []
    for edge in sorted(edges, key=len, reverse=True):
        if not set.intersection(*(holders[variable] for variable in edge)):
            for variable in edge:
                holders[variable].add(len(kept))
            kept.append(edge)
    return kept


def _tidy(terms: Mapping[Edge, float], n: int) -> dict[Edge, float]:
    """Check every term and sort its edge. Spellings of the same edge add up."""
    tidied: dict[Edge, float] = {}
    for spelling, coefficient in terms.items():
        edge = tuple(sorted(checked_variables(spelling, n, "an edge")))
        number = checked_number(coefficient, f"the coefficient of {edge}")
        tidied[edge] = tidied.get(edge, 0.0) + number
    return tidied


def _flatten(terms: Mapping[Edge, float], n: int) -> FlatTerms | None:
    """The flat arrays, or None if the terms need `_tidy` first, which is ten times slower."""
    if set(map(type, terms)) - {tuple} or set(map(type, terms.values())) - {float, np.float64}:
        return None
    variables = list(chain.from_iterable(terms))
    if () in terms or set(map(type, variables)) - {int}:
        return None
    bounds = np.zeros(len(terms) + 1, dtype=np.int64)
    np.cumsum(np.fromiter(map(len, terms), np.int64, len(terms)), out=bounds[1:])
    try:
        members = np.fromiter(variables, np.int64, len(variables))
    except OverflowError:
        return None
    coefficients = np.fromiter(terms.values(), np.float64, len(terms))
    rising = members[1:] > members[:-1]
    rising[bounds[1:-1] - 1] = True  # where one edge ends and the next begins
    if rising.all() and ((members >= 0) & (members < n)).all() and np.isfinite(coefficients).all():
        return FlatTerms(bounds, members, coefficients)
    return None
