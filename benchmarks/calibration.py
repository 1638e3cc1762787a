"""How often what a result says is true, on functions whose structure is known.

    python benchmarks/calibration.py --seeds 20 [CASE ...]

within 2    listed shares and effects within two standard errors of the truth
beyond 5    those more than five away
width       two standard errors as a share of the gain (the median)
false       runs that establish an interaction that the function lacks
found       true pairs that lie in an established interaction
exact       runs that wrongly call the model exact
R² given    runs that give an R², and in "high" those where it is 0.2 above that on random points
bias        the reported gain less the true one, in deviations of the noise
gain        runs whose gain is within two standard errors of the truth
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, count
from typing import Any, NamedTuple

import numpy as np

import eda
from eda.space.space import Space

Point = Mapping[str, Any]
Noise = Callable[[np.random.Generator, float], float]

SWITCHES = {f"s{i}": [False, True] for i in range(12)}
OPTIONS = {"size": [1, 2, 4, 8, 16, 32], "mode": list("abcd"), "cache": list("xyz")}
OPTIONS |= {"depth": [1, 2, 3], "fast": [False, True], "safe": [False, True]}  # type: ignore[dict-item]
RANGES = {"heat": eda.real(20, 80), "rate": eda.real(0.01, 10, log=True), "time": eda.real(1, 5)}
RANGES |= {"mode": list("abc"), "stir": [False, True]}  # type: ignore[dict-item]

NOISES: dict[str, Noise] = {  # each of deviation 1, given the share of the run that has passed
    "normal": lambda rng, passed: rng.normal(),
    "skewed": lambda rng, passed: rng.exponential() - 1,
    "warming": lambda rng, passed: rng.normal() - 5 * math.exp(-20 * passed),
}


class Case(NamedTuple):
    """A kind of function, and the run that it gets."""

    space: Mapping[str, Any]
    budget: int
    pairs: int = 3
    triples: int = 0
    linked: bool = False
    noise: str | None = None
    weight: float = 1.0
    options: Mapping[str, Any] = {}


CASES = {
    "options": Case(OPTIONS, 50),
    "switches": Case(SWITCHES, 70, pairs=4),
    "ranges": Case(RANGES, 70, pairs=2),
    "batches": Case(OPTIONS, 80, options={"batch_size": 8}),
    "constrained": Case(SWITCHES, 70, options={"constraints": [eda.max_changes(5)]}),
    "triple": Case(SWITCHES, 70, pairs=1, triples=1),
    "linked": Case(OPTIONS, 50, linked=True),
    "short": Case(SWITCHES, 25),
    "noisy": Case(OPTIONS, 80, noise="normal", weight=2),
    "noisy-long": Case(SWITCHES, 300, noise="normal", weight=2),
    "skewed": Case(SWITCHES, 80, noise="skewed", weight=2),
    "warming": Case(OPTIONS, 80, noise="warming", weight=2),
    "pure-noise": Case(OPTIONS, 80, noise="normal", pairs=0, weight=0),
}


class Function:
    """A random term on each variable and on a few edges. A range enters by a smooth wave."""

    def __init__(self, case: Case, rng: np.random.Generator) -> None:
        self.case, self.space = case, Space.of(case.space)
        names, orders = list(case.space), [2] * case.pairs + [3] * case.triples
        self.edges = [set(rng.choice(names, order, replace=False).tolist()) for order in orders]
        self._terms = [
            [(name, rng.normal(size=8)) for name in sorted(edge)]
            for edge in [*({name} for name in names), *self.edges]
        ]

    def __call__(self, point: Point) -> float:
        """The value without noise."""
        total = sum(math.prod(self._factor(point, *each) for each in own) for own in self._terms)
        return math.exp(total / 4) if self.case.linked else self.case.weight * total

    def _factor(self, point: Point, name: str, numbers: Any) -> float:
        i = self.space.index(name)
        variable, level = self.space.variables[i], self.space.number(i, point[name])
        if variable.is_range:
            return float(2 * np.sin(4 * variable.positions(np.array([level]))[0] + 3 * numbers[0]))
        return float(numbers[level] / 3 + np.sign(numbers[0]) * (-1) ** level / 2)


def effect(f: Function, start: Point, end: Point, names: tuple[str, ...]) -> float:
    """What changing these variables together adds beyond its parts."""
    parts = (part for size in range(len(names) + 1) for part in combinations(names, size))
    return float(
        sum((-1) ** (len(names) - len(p)) * f({**start, **{i: end[i] for i in p}}) for p in parts)
    )


def share(f: Function, start: Point, end: Point, name: str) -> float:
    """A change's Shapley value."""
    others = [each for each in start if each != name and start[each] != end[each]]
    total = 0.0
    for size in range(len(others) + 1):
        for part in combinations(others, size):
            gained = effect(f, {**start, **{i: end[i] for i in part}}, end, (name,))
            total += gained / math.comb(len(others), size) / (len(others) + 1)
    return total


def verdicts(case: Case, seed: int) -> Iterator[tuple[str, float]]:
    """Each claim of one run, under the column that it counts in."""
    rng, calls = np.random.default_rng(seed), count()
    f = Function(case, rng)
    start, *others = (dict(f.space.decode(each)) for each in f.space.random_points(rng, 500))

    def measured(point: Point) -> float:
        return f(point) + (NOISES[case.noise](rng, next(calls) / case.budget) if case.noise else 0)

    options = {"budget": case.budget, "noisy": bool(case.noise), "seed": seed, **case.options}
    result = eda.maximize(measured, case.space, baseline=start, progress=False, **options)
    end, names, told = result.x, list(case.space), result.explain()
    gain = f(end) - f(start)
    claims = [(e, share(f, start, end, names[e.edge[0]])) for e in told.largest_shares() if e.edge]
    claims += [
        (e, effect(f, start, end, tuple(names[i] for i in e.edge))) for e in told.largest_effects()
    ]
    for claim, truth in claims:
        errors = abs(claim.value - truth) / (claim.error or 1e-6)
        yield from [("within 2", errors <= 2), ("beyond 5", errors > 5)]
        yield from [("width", 2 * (claim.error or 0) / gain)] if gain > 0 else []
    if not case.linked:
        listed = list(map(set, result.interactions))
        yield "false", any(not any(each <= edge for edge in f.edges) for each in listed)
        yield from (("found", any(e <= each for each in listed)) for e in f.edges if len(e) == 2)
    if case.noise:
        assert result.gain is not None and result.gain_error is not None
        yield "bias", result.gain - gain
        yield "gain", abs(result.gain - gain) <= 2 * result.gain_error
    elif "constraints" not in case.options:
        values = np.array(list(map(f, others)))
        r2 = 1 - np.mean((result.model.predict(others) - values) ** 2) / values.var()
        yield "exact", result.trust.exact and r2 < 1 - 1e-9
        yield "R² given", result.trust.r2 is not None
        yield "high", result.trust.r2 is not None and result.trust.r2 > r2 + 0.2


def main() -> None:
    """Print a row for each case."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    columns = [
        "within 2",
        "beyond 5",
        "width",
        "false",
        "found",
        "exact",
        "R² given",
        "high",
        "bias",
        "gain",
    ]
    print(f"{'':12}" + "".join(f"{column:>9}" for column in columns))
    for name in args.cases:
        pooled = defaultdict(list)
        for seed in range(args.seeds):
            for column, verdict in verdicts(CASES[name], seed):
                pooled[column].append(verdict)
        cells = {c: f"{(np.median if c == 'width' else np.mean)(v):.2f}" for c, v in pooled.items()}
        print(
            f"{name:12}" + "".join(f"{cells.get(column, ''):>9}" for column in columns), flush=True
        )


if __name__ == "__main__":
    main()
