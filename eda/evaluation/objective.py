"""A call of the user's function. Each worker imports this, so it imports little itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eda.arrays import Points
from eda.evaluation.backend import EvaluationError
from eda.evaluation.values import as_measurement, as_measurements
from eda.search.goal import Goal, Measurement
from eda.space.space import Space

Function = Callable[[Any], object]
"""A user's function. It gets an int64 array of bits or a dict of levels, or several of either."""


@dataclass(frozen=True)
class Objective:
    """A function together with the way to call it."""

    function: Function
    space: Space
    vectorized: bool = False
    skip_failures: bool = False
    goal: Goal = field(default_factory=Goal.single)

    def __call__(self, job: Sequence[Points]) -> list[Measurement] | Exception:
        """Evaluate a job: one point, or several if the function is vectorized."""
        space = self.space
        try:
            given = space.decode_all(np.array(job)) if self.vectorized else space.decode(job[0])
            returned = self.function(given)
            if returned is None and self.skip_failures:
                return EvaluationError("the function returned None")
            if self.vectorized:
                return as_measurements(
                    returned, np.array(job), space, self.goal, none_fails=self.skip_failures
                )
            return [as_measurement(returned, job[0], space, self.goal)]
        except Exception as error:
            return error
