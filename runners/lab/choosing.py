"""The next rows to measure, and the model that predicts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import eda
from eda.arrays import Floats, Points
from eda.space.constraints import Constraint
from eda.space.feasible import FeasibleSet
from eda.tables.layout import PREDICTIONS
from runners.lab.balance import balanced
from runners.lab.state import State

if TYPE_CHECKING:
    from eda.table_model import TableModel

LEVEL = 0.9
"""The share of new measurements that should fall in their intervals."""


@dataclass(frozen=True, eq=False)
class Choice:
    """Some new points. The model is None until two rows have different values."""

    points: Points
    model: "TableModel | None"

    @property
    def columns(self) -> dict[str, list[str]]:
        """Each point's predicted value, and the two ends of its interval."""
        if self.model is None or not len(self.points):
            return {name: [] for name in PREDICTIONS}
        rows = self.model.space.decode_all(self.points)
        columns = [self.model.predict(rows), *self.model.interval(rows, LEVEL)]
        return {
            name: [f"{x:.6g}" for x in own] for name, own in zip(PREDICTIONS, columns, strict=True)
        }


def choose(
    state: State,
    count: int,
    *,
    constraints: Sequence[Constraint],
    baseline: Any,
    minimize: bool,
    seed: int,
) -> Choice:
    """At most `count` points that are neither measured nor pending, and go well with those."""
    space, points = state.table.space, state.table.points
    measured, values = points[state.measured], state.table.values[state.measured]
    model, offered = None, points[state.offered] if state.offered.any() else None
    if len(set(values[np.isfinite(values)])) > 1:
        model = eda.fit_table(space.decode_all(measured), values, space=space, seed=seed)
    distinct, means = _without_replicates(measured, values, model.suspects if model else [])
    optimizer = eda.Optimizer(
        space,
        data=(space.decode_all(distinct), means) if len(means) else None,
        constraints=constraints,
        baseline=baseline,
        candidates=None if offered is None else space.decode_all(offered),
        minimize=minimize,
        seed=seed,
        budget=count,  # too few for exact growth's probes, so the network chooses every row
    )
    optimizer.expect(space.decode_all(points[state.pending]))
    plate = space.encode(optimizer.ask(count))
    if not len(values):  # a first plate, which begins with the baseline if there is one
        start = None if baseline is None else space.encode(baseline)
        fixed = 0 if start is None else int((plate[:1] == start).all(axis=1).sum())
        if len(plate) > fixed:
            feasible = FeasibleSet(space, constraints, start, offered)
            kept = np.concatenate([points[state.pending], plate[:fixed]])
            plate[fixed:] = balanced(plate[fixed:], kept, feasible, seed)
    return Choice(plate, model)


def _without_replicates(points: Points, values: Floats, wild: list[int]) -> tuple[Points, Floats]:
    """Each point once, with its mean. A wild value counts only where the point has no other."""
    distinct, group = np.unique(points, axis=0, return_inverse=True)
    kept = ~np.isin(np.arange(len(values)), wild)
    kept |= np.bincount(group, kept)[group] == 0
    return distinct, np.bincount(group[kept], values[kept]) / np.bincount(group[kept])
