"""The books of a run: which points the search still needs, and what each one gave."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from eda.arrays import Bits
from eda.search.archive import Archive
from eda.search.protocol import Batch, Probing

if TYPE_CHECKING:
    from eda.evaluation.journal import Journal

T = TypeVar("T")

MAX_FREE_REQUESTS = 1_000_000
"""A search that asks this often in a row for nothing new is stuck, and no budget would end it."""


@dataclass(slots=True)
class Request:
    """One evaluation, with its value once that is known, in the sign that is maximised."""

    point: Bits
    phase: str
    repeat: int = 0
    """How often the point was asked for before, which only a noisy run allows."""
    value: float | None = None


class Driver(Generic[T]):
    """Stands between a search and whatever evaluates its points.

    Points that the archive cannot answer are handed out in chunks. A chunk's values may be
    recorded in any order, but enter the archive in the order asked, so that neither timing nor
    workers change the run.
    """

    def __init__(
        self,
        search: Probing[T],
        archive: Archive,
        *,
        noisy: bool = False,
        chunk_size: int = 1,
        journal: "Journal | None" = None,
    ) -> None:
        self.archive = archive
        self.noisy = noisy
        self.chunk_size = chunk_size
        self.journal = journal
        self.evaluations = 0
        """Every value recorded, whether or not it has entered the archive yet."""
        self.phases: Counter[str] = Counter()
        self.chunk: list[Request] = []
        self.unasked: list[Request] = []
        """Evaluations that the search did not ask for. They follow the open chunk."""
        self.finished = False
        self.answer: T | None = None
        """What the search returned, once it has finished."""
        self._chunks = self._serve(search)

    def advance(self) -> None:
        """Let the search run until it needs new values, and take those that the journal has."""
        if self.journal:
            self._hold(self.journal.take_unasked(self._next_row()), "told")
        self.commit()
        self.chunk = next(self._chunks, [])
        if not (self.chunk or self.finished):
            raise RuntimeError("an earlier exception ended this search; its result remains")
        if self.journal:
            self._replay(self.journal)

    def waiting(self) -> list[Request]:
        """The requests of the open chunk that have no value yet."""
        return [request for request in self.chunk if request.value is None]

    def held(self) -> list[Request]:
        """The evaluations that have not entered the archive yet."""
        return [request for request in self.chunk if request.value is not None] + self.unasked

    def record(self, request: Request, value: float, error: str | None = None) -> None:
        """Answer a request of the open chunk."""
        self._settle(request, value)
        if self.journal:
            self.journal.append(request.point, request.repeat, value, error=error)

    def record_unasked(self, point: Bits, repeat: int, value: float) -> None:
        """Take an evaluation that the search did not ask for."""
        if self.journal:
            self.journal.append(point, repeat, value, unasked=self._next_row())
        self._hold([(point, value)], "told")

    def commit(self) -> None:
        """Close the open chunk, moving all that is known into the archive."""
        requests, self.chunk, self.unasked = self.chunk + self.unasked, [], []
        for request in requests:
            if request.value is not None:
                self.archive.add(request.point, request.value)

    def close(self) -> None:
        """End the run. What the journal holds was paid for, so it counts even if never replayed."""
        if self.journal:
            self._hold(self.journal.take_unasked() + self.journal.take_unused(), "journal")
        self.commit()

    def _next_row(self) -> int:
        return len(self.archive) + len(self.chunk) + len(self.unasked)

    def _settle(self, request: Request, value: float) -> None:
        request.value = value
        self.evaluations += 1
        self.phases[request.phase] += 1

    def _hold(self, evaluations: list[tuple[Bits, float]], phase: str) -> None:
        for point, value in evaluations:
            self.unasked.append(Request(point, phase))
            self._settle(self.unasked[-1], value)

    def _replay(self, journal: "Journal") -> None:
        values, left_over = journal.replay([(each.point, each.repeat) for each in self.chunk])
        for request, value in zip(self.chunk, values, strict=True):
            if value is not None:
                self._settle(request, value)
        for point, value in left_over:
            self._settle(Request(point, "journal"), value)
            self.archive.add(point, value)
        self._hold(journal.take_unasked(self._next_row()), "told")

    def _serve(self, search: Probing[T]) -> Generator[list[Request], None, None]:
        """Answer the search, pausing at each chunk until its values are in."""
        values, free = None, 0
        while free < MAX_FREE_REQUESTS:
            try:
                asked = next(search) if values is None else search.send(values)
            except StopIteration as stop:
                self.finished, self.answer = True, stop.value
                return
            before = self.evaluations
            values = np.array((yield from self._answer(self._checked(asked))), dtype=np.float64)
            free = 0 if self.evaluations > before else free + 1
        raise RuntimeError("the learner keeps asking for points that were already evaluated")

    def _answer(self, batch: Batch) -> Generator[list[Request], None, list[float | None]]:
        """One value for each point of a batch, from the archive where it may answer."""
        points, phase, _ = batch
        requests: list[Request] = []
        chunk: list[Request] = []
        twins: dict[bytes, Request] = {}
        for index in range(len(points)):
            point = points[index]
            request = Request(point, phase if isinstance(phase, str) else phase[index])
            rows = self.archive.rows_of(point)
            key = point.tobytes() if self.chunk_size > 1 else b""  # a chunk of one has no twins
            if self.noisy or not (rows or key in twins):
                request.repeat = twins[key].repeat + 1 if key in twins else len(rows)
                twins[key] = request
                chunk.append(request)
            elif rows:
                request.value = self.archive.values[rows[-1]]
            else:
                request = twins[key]
            requests.append(request)
            if len(chunk) == self.chunk_size:
                yield chunk
                chunk, twins = [], {}
        if chunk:
            yield chunk
        return [request.value for request in requests]

    def _checked(self, asked: Batch | Bits) -> Batch:
        points, phase, _ = asked if isinstance(asked, Batch) else Batch(asked, "learning")
        points = np.asarray(points, dtype=np.uint8)
        if points.ndim != 2 or points.shape[1] != self.archive.n:
            raise ValueError(
                f"a learner must yield a matrix with one point of {self.archive.n} bits a row, "
                f"not shape {points.shape}"
            )
        if points.tobytes().translate(None, b"\0\1"):
            raise ValueError("a learner must yield points of 0s and 1s")
        return Batch(points, phase)
