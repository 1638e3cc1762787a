"""Ask and tell: the same search, for a caller who does the evaluating."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from eda.arrays import Points
from eda.checks import whole_number
from eda.evaluation.driver import Request
from eda.evaluation.values import as_measurements
from eda.limits import MAX_BATCH_SIZE
from eda.run.options import OptimizerOptions, known_options, takes
from eda.run.replay import replay
from eda.run.result import Result
from eda.run.run import Run
from eda.search.goal import Measurement, Outcomes


class Optimizer:
    """Proposes points with `ask` and takes their values with `tell`.

    The budget is a plan and not a cap: stopping is up to the caller. With a `journal`, a new
    Optimizer goes on where the last one stopped. One that is pickled does the same, by making
    its calls again when it is loaded.
    """

    @takes(OptimizerOptions)
    def __init__(self, n: Any = None, **options: Any) -> None:
        """Begin a run, or resume the journal's."""
        self._open(OptimizerOptions(n, **known_options(options, OptimizerOptions)))

    def ask(self, count: int | None = None) -> Any:
        """The points to evaluate next: a matrix with one a row, or a list of dicts.

        With a `count`, exactly that many further points, beside any that are still waiting.
        Without one, the points that are waiting; if none is, a full batch of `batch_size`, or
        else all that the search can use at that moment. Fewer come only when no more exist.
        """
        if count is not None:
            count = whole_number("count", count, least=0, most=MAX_BATCH_SIZE)
            self._check_open()
        space = self._options.space
        points = [request.point for request in self._do(_ask, count)]
        return space.decode_all(np.array(points, dtype=space.dtype).reshape(-1, space.n))

    def tell(self, X: Any, values: Any) -> None:
        """Report the values of one point or several, in any order, asked for or not.

        X may be arrays, dicts or a data frame, whose columns are matched by name. NaN marks a
        failed point, and an infinitely bad value an infeasible one. With `objectives`, the values
        are dicts or a data frame, and may lack outcomes that are told later. If anything is wrong
        with the arguments, nothing is recorded.
        """
        self._check_open()
        space = self._options.space
        points = space.encode(X, "X")
        measurements = as_measurements(values, points, space, self._run.goal)
        if names := [name for each in measurements if isinstance(each, dict) for name in each]:
            self._run.goal.check_names(self._run.outcome_names | dict.fromkeys(names), "values has")
        news = self._news(points, measurements)
        if self._may_have_asked and news:
            self._recall_ask([point for point, _ in news])
        self._do(_tell, news)

    def expect(self, X: Any) -> None:
        """Note points that are being evaluated without having been asked for here.

        They count as waiting, so `ask(count)` complements them. A journal does not keep them.
        """
        self._do(_expect, self._options.space.encode(X, "X"))

    @property
    def result(self) -> Result:
        """The run so far, counting every value told."""
        return self._run.result("exhausted" if self._run.exhausted else None)

    def close(self) -> None:
        """Release the journal, so that another process may open it."""
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """The search is a generator, which cannot be stored. The calls that led to it can."""
        return {"options": self._options, "calls": [] if self._run.journal else self._calls}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(state["options"])
        for action, argument in state["calls"]:
            self._do(action, argument)

    def _open(self, options: OptimizerOptions) -> None:
        self._options = options
        self._run = run = Run(options, options.goal)
        options.seed = run.seed
        self._calls: list[tuple[Callable[..., list[Request]], object]] = []
        if run.journal:
            run.journal.allow_takeover()
        for _ in replay(run):
            pass
        self._may_have_asked = bool(run.journal and run.journal.resumed and not run.driver.waiting)

    def _do(self, action: Callable[..., list[Request]], argument: object) -> list[Request]:
        requests = action(self._run, argument)
        self._calls.append((action, argument))
        self._may_have_asked = False
        return requests

    def _recall_ask(self, points: list[Points]) -> None:
        """A plain `ask()` leaves no line in the journal. Make it again if these answer it."""
        self._run.ask()
        if not any(self._run.driver.request_for(point).asked for point in points):
            self._open(self._options)

    def _check_open(self) -> None:
        if self._run.journal and self._run.journal.closed:
            raise ValueError("this Optimizer was closed, or a newer one has taken its journal")

    def _news(self, points: Points, values: list[Measurement]) -> list[tuple[Points, Measurement]]:
        """The evaluations that are not known yet, after checking them all."""
        run, archive, goal = self._run, self._run.archive, self._run.goal
        recent = {
            each.point.tobytes(): each.outcomes or {goal.first: goal.sign * each.value}
            for each in run.driver.held
        }
        news = []
        for point, value in zip(points, values, strict=True):
            run.check_value(point, value)
            rows, told = (
                archive.rows_of(point),
                value if isinstance(value, dict) else {goal.first: value},
            )
            known = recent.get(point.tobytes(), archive.outcomes(rows[-1]) if rows else None)
            if known is not None and not self._options.noisy:
                if not (further := self._further(point, known, told)):
                    continue
                told = known | further
            news.append((point, told if goal.named else value))
            recent[point.tobytes()] = told
        return news

    def _further(self, point: Points, known: Outcomes, told: Outcomes) -> Outcomes:
        """The outcomes that a point lacked so far. Those of the goal may not change."""
        run, given = self._run, {name: v for name, v in told.items() if not math.isnan(v)}
        further = {name: v for name, v in given.items() if math.isnan(known.get(name, math.nan))}
        for name in run.goal.signs.keys() & given.keys() - further.keys():
            if given[name] != known[name]:
                raise ValueError(
                    f"x = {run.space.show(point)} has the {name} {known[name]}, but is now told "
                    f"{given[name]}; if values vary, create the Optimizer with noisy=True"
                )
        return further


def _ask(run: Run, count: int | None) -> list[Request]:
    if count is None:
        run.ask()
        return list(run.driver.waiting)
    return run.ask_further(count) if count else []


def _tell(run: Run, news: list[tuple[Points, Measurement]]) -> list[Request]:
    for point, value in news:
        run.record(run.driver.request_for(point), value)
    return []


def _expect(run: Run, points: Points) -> list[Request]:
    driver = run.driver
    new = (point for point in points if run.options.noisy or not driver.repeats(point))
    return [driver.hand_out(Request(point, "told")) for point in new]
