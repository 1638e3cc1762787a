"""What a user brings to a run, in its terms: starting points, earlier data and a prior model."""

import math
import os
import reprlib
from typing import Any

import numpy as np

from eda.arrays import Edge, Points
from eda.evaluation.values import as_measurements
from eda.search.goal import Goal, Measurement
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from eda.walsh.model import WalshModel


def read_points(given: object, space: Space, what: str) -> Points:
    """Points that are to be evaluated, and so must lie within the variables' ranges."""
    points = space.encode(given, what)
    for i in space.off_grid(points).tolist():
        own = space.variables[i]
        for number in points[~own.holds(points[:, i]), i][:1].tolist():
            shown = f"{space.labels[i]} = {own.levels[number]!r}"
            raise ValueError(f"{what} has {shown}, which is {own.wanted()}")
    return points


def read_baseline(baseline: object, space: Space) -> Points | None:
    """The one point that a run is compared with."""
    if baseline is None:
        return None
    points = read_points(baseline, space, "baseline")
    if len(points) != 1:
        raise ValueError(f"baseline must be one point, not {len(points)}; give others as x0")
    point: Points = points[0]
    return point


def check_baseline(
    requirement: str, baseline: Points | None, feasible: FeasibleSet, data: Points
) -> None:
    """Refuse a requirement that compares with a baseline which will never have a value."""
    if baseline is None:
        raise ValueError(f"the requirement {requirement!r} needs a baseline")
    if (rule := feasible.broken(baseline)) and not (data == baseline).all(axis=1).any():
        raise ValueError(f"{requirement!r} needs the baseline's value, but that breaks {rule}")


def starting_points(x0: Points, baseline: Points | None, feasible: FeasibleSet) -> Points:
    """The points to evaluate first.

    A baseline may break a constraint, as "none chosen" breaks "exactly six", and is then left out.
    """
    if len(refused := x0[~feasible.contains(x0)]):
        shown, rule = feasible.space.show(refused[0]), feasible.broken(refused[0])
        raise ValueError(f"x0 holds the point {shown}, which breaks {rule}")
    if baseline is not None and feasible.contains(baseline)[0]:
        return np.vstack([baseline, x0])
    return x0


def read_data(
    data: Any, space: Space, baseline: Any, goal: Goal
) -> tuple[Space, Points, list[Measurement]]:
    """Earlier measurements in the function's own sign, and a space that includes their levels.

    Failed rows come first, since a point's last row is its value.
    """
    if data is None:
        return space, np.empty((0, space.n), space.dtype), []
    if isinstance(data, str | os.PathLike) or hasattr(data, "columns"):
        from eda.tables.measurements import read_measurements

        names = list(goal.signs) if goal.named else []
        data = read_measurements(data, space, baseline=baseline, outcomes=names)
    if isinstance(data, tuple | list) and len(data) == 2:
        space, points = space.read_earlier(data[0], "data", space.stated(baseline))
        values = as_measurements(data[1], points, space, goal, none_fails=True)
    else:
        raise TypeError(
            "data must be a pair (points, values), a data frame or the path of a table, "
            f"not {reprlib.repr(data)}"
        )
    order = np.argsort([not math.isnan(goal.value(each)) for each in values], kind="stable")
    return space, points[order], [values[row] for row in order]


def read_prior(prior: object, space: Space) -> tuple[Edge, ...]:
    """A related model's edges on this space's variables, strongest first.

    Variables are matched by name if both have names. An edge keeps those that are matched.
    """
    if prior is None:
        return ()
    model = WalshModel.load(prior) if isinstance(prior, str | os.PathLike) else prior
    model = getattr(model, "model", model)  # a result stands for its model
    if not isinstance(model, WalshModel):
        raise TypeError(f"prior must be a WalshModel or a saved one's path, not {prior!r:.80}")
    if model.names and space.names:
        ours = {name: i for i, name in enumerate(space.names)}
        numbers = {i: ours[name] for i, name in enumerate(model.names) if name in ours}
        if not numbers:
            raise ValueError(
                f"the prior has none of this run's variables: it has {reprlib.repr(model.names)}"
            )
    elif model.n == space.n:
        numbers = {i: i for i in range(space.n)}
    else:
        raise ValueError(
            f"the prior has {model.n:,} variables and the run {space.n:,}; "
            "give both names to match them by"
        )
    strongest = sorted(model.terms, key=lambda edge: -abs(model.terms[edge]))
    edges = (tuple(sorted(numbers[i] for i in edge if i in numbers)) for edge in strongest)
    return tuple(dict.fromkeys(filter(None, edges)))
