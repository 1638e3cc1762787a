"""The books of a run: which points the search still needs, and what each one gave."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np

from eda.arrays import Points
from eda.search.goal import Measurement, Outcomes
from eda.search.protocol import Batch, Context, Probing

T = TypeVar("T")

MAX_FREE_REQUESTS = 1_000_000
"""A search that asks this often in a row for nothing new is stuck, and no budget would end it."""


@dataclass(slots=True, eq=False)
class Request:
    """One evaluation, with its value once that is known, in the sign that is maximised."""

    point: Points
    phase: str
    repeat: int = 0
    """How often the point was evaluated or handed out before."""
    number: int = 0
    """How many evaluations were handed out or told before."""
    asked: bool = True
    value: float = math.nan
    archived: bool = False
    outcomes: Outcomes | None = None
    """All that it measured, if the function names its outcomes."""


class Driver(Generic[T]):
    """Stands between a search and whatever evaluates its points.

    A request is handed out by `take`, is `waiting` until `record` gives its value, and is then
    `held` until `commit` moves it to the archive. So values may come in any order and still enter
    the archive in the order asked, and neither timing nor workers change the run.
    """

    def __init__(self, search: Probing[T], context: Context) -> None:
        self.context, self.archive = context, context.archive
        self.waiting: dict[Request, None] = {}
        """An ordered set."""
        self.held: deque[Request] = deque()
        self.phases: Counter[str] = Counter()
        self.evaluations = 0
        """Every value recorded, whether or not it has entered the archive yet."""
        self.finished = False
        self.answer: T | None = None
        """What the search returned, once it has finished."""
        self._search: Probing[T] | None = search
        self._open: dict[bytes, list[Request]] = {}  # waiting or held, by point
        self._batch: list[Request] | None = None  # what the search last yielded
        self._partial = False
        self._served = 0  # how much of the batch is answered or handed out
        self._top_levels = (context.space.sizes - 1).astype(context.space.dtype)

    @property
    def issued(self) -> int:
        """How many evaluations were handed out or told."""
        return self.evaluations + len(self.waiting)

    def take(
        self, count: int, more: Callable[[int], Batch] | None = None, *, eager: bool = False
    ) -> list[Request]:
        """Hand out the search's next new points, and fill up to `count` from `more`.

        If `eager`, a partial batch from an earlier call does not hold up the search.
        """
        taken: list[Request] = []
        for _ in range(MAX_FREE_REQUESTS):
            self._serve(taken, count)
            if len(taken) == count or self.finished:
                return taken
            if not ((eager and self._partial) or all(each.archived for each in self._batch or ())):
                break
            self._resume()
            eager = False
            if self._open and not self._batch:  # all that the search wants is under way
                break
        else:
            raise RuntimeError("the learner keeps asking for points that were already evaluated")
        if more:
            extra = self._requests(more(count - len(taken)))
            taken += [self.hand_out(each) for each in extra if self._stand_in(each) is None]
        return taken

    def hand_out(self, request: Request) -> Request:
        """Note that a point is being evaluated."""
        key = request.point.tobytes()
        request.repeat, request.number = self.repeats(request.point), self.issued
        self._open.setdefault(key, []).append(request)
        self.context.pending[key] = request.point
        self.waiting[request] = None
        return request

    def request_for(self, point: Points, repeat: int = 0, phase: str = "told") -> Request:
        """The request that a value answers: one that waits, this repeat first, or a new one."""
        found = [each for each in self._open.get(point.tobytes(), ()) if each in self.waiting]
        waiting = min(found, key=lambda each: each.repeat != repeat, default=None)
        return waiting or self.unasked(point, phase)

    def unasked(self, point: Points, phase: str) -> Request:
        """A request for an evaluation that the search did not ask for."""
        return Request(point, phase, self.repeats(point), self.issued, asked=False)

    def repeats(self, point: Points) -> int:
        """How often a point has been evaluated or handed out."""
        return len(self.archive.rows_of(point)) + len(self._open.get(point.tobytes(), ()))

    def record(self, request: Request, value: Measurement) -> None:
        """Take a value. An unasked one enters the archive at once, and may break a constraint."""
        request.value = self.archive.goal.value(value)
        request.outcomes = value if isinstance(value, dict) else None
        self.evaluations += 1
        self.phases[request.phase] += 1
        if request.asked:
            del self.waiting[request]
            self.held.append(request)
        else:
            feasible = self.context.feasible.contains(request.point)[0]
            self.archive.add(
                request.point, request.outcomes or request.value, feasible=bool(feasible)
            )

    def commit(self) -> None:
        """Move all held values into the archive, in the order asked."""
        if len(self.held) > 1:
            self.held = deque(sorted(self.held, key=attrgetter("number")))
        while self.held:
            self.commit_first()

    def commit_first(self) -> None:
        """Move the value that came first into the archive."""
        request = self.held.popleft()
        self.archive.add(request.point, request.outcomes or request.value)
        request.value, request.archived = self.archive.values[-1], True  # a penalty is now -inf
        key = request.point.tobytes()
        self._open[key].remove(request)
        if not self._open[key]:
            del self._open[key], self.context.pending[key]

    def _serve(self, taken: list[Request], count: int) -> None:
        """Go on through the search's batch, until `count` new points are taken."""
        batch = self._batch or []
        while self._served < len(batch) and len(taken) < count:
            request = batch[self._served]
            if stand_in := self._stand_in(request):
                batch[self._served] = stand_in
            else:
                taken.append(self.hand_out(request))
            self._served += 1

    def _stand_in(self, request: Request) -> Request | None:
        """What answers a request without a new evaluation, if anything does."""
        if request.archived:
            return request
        if self.context.noisy:
            return None
        if rows := self.archive.rows_of(request.point):
            request.value, request.archived = self.archive.values[rows[-1]], True
            return request
        twins = self._open.get(request.point.tobytes())
        return twins[0] if twins else None

    def _resume(self) -> None:
        """Give the search the values of its batch, and take the next."""
        search, self._search = self._search, None  # a generator that raises cannot go on
        if search is None:
            raise RuntimeError("an earlier exception ended this search; its result remains")
        try:
            if self._batch is None:
                asked = next(search)
            else:
                values = [each.value if each.archived else math.nan for each in self._batch]
                asked = search.send(np.array(values, dtype=np.float64))
        except StopIteration as stop:
            self.finished, self.answer = True, stop.value
            return
        batch = asked if isinstance(asked, Batch) else Batch(asked, "learning")
        self._batch, self._partial, self._served = self._requests(batch), batch.partial, 0
        self._search = search

    def _requests(self, batch: Batch) -> list[Request]:
        """A request for each point. One that breaks a constraint is answered at once."""
        space, feasible = self.context.space, self.context.feasible
        points = np.array(batch.points, dtype=space.dtype, order="C")
        if points.ndim != 2 or points.shape[1] != space.n:
            raise ValueError(
                f"a learner must yield a matrix with one point of {space.n} variables a row, "
                f"not shape {points.shape}"
            )
        if space.closed and np.count_nonzero(points > self._top_levels):
            levels = "0s and 1s" if space.binary else "level numbers, each under its space.sizes"
            raise ValueError(f"a learner must yield points of {levels}")
        points = space.pinned(points)
        phases = [batch.phase] * len(points) if isinstance(batch.phase, str) else batch.phase
        requests = [Request(points[row], phases[row]) for row in range(len(points))]
        if (feasible.constrained or not space.closed) and requests:
            for row in np.flatnonzero(~feasible.contains(points)):
                requests[row].value, requests[row].archived = -math.inf, True
        return requests
