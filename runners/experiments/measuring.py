"""Calling a problem's function outside a run of ours: for a reference, or to score a model."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import cast

from eda.arrays import Points
from eda.evaluation.backend import Backend, InProcess
from eda.evaluation.evaluator import unusable
from eda.evaluation.objective import Function, Objective
from eda.evaluation.pool import Pool
from eda.evaluation.shipping import Parcel
from eda.evaluation.values import NotANumberError
from eda.run.options import LoopOptions
from eda.search.goal import Measurement

Measure = Callable[[Points], float]
"""A function on level numbers, in its own sign. NaN is a failure that is skipped."""


@contextmanager
def measuring(f: Function, options: LoopOptions, *, minimize: bool) -> Iterator[Measure]:
    """The function under a run's rules for time limits and failures."""
    skip = options.on_error == "skip"
    work = Objective(f, options.space, skip_failures=skip)
    backend: Backend[Sequence[Points], list[Measurement]]
    backend = Pool(Parcel(work, f), 1, options.timeout) if options.timeout else InProcess(work)

    def measure(point: Points) -> float:
        [(_, outcome)] = backend.run([[point]])
        if isinstance(outcome, list):
            value = cast(float, outcome[0])  # a problem of a comparison has one outcome
            if (-value if minimize else value) < math.inf:
                return value
            outcome = unusable(value, point, options.space)
        if skip and not isinstance(outcome, NotANumberError):
            return math.nan
        raise outcome

    with closing(backend):
        yield measure
