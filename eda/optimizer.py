"""Ask and tell: the same search, for a caller who does the evaluating."""

import math
import os
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Bits, Indices
from eda.evaluation.driver import Request
from eda.evaluation.session import Session
from eda.evaluation.settings import Settings
from eda.evaluation.values import as_points, as_values
from eda.limits import MAX_BATCH_SIZE
from eda.run.result import Result
from eda.search.protocol import Learner
from eda.text import shown


class Optimizer:
    """Proposes points with `ask` and takes their values with `tell`.

    The options are those of `eda.maximize`. With a `batch_size`, `ask` gives at most that many
    points and the search tries to fill each batch; without one it gives all that the search can
    use at that moment. With a `journal`, a new Optimizer goes on where the last one stopped.
    """

    def __init__(
        self,
        n: int,
        *,
        seed: int | None = None,
        minimize: bool = False,
        learner: str | Learner = "subset-walsh",
        noisy: bool = False,
        batch_size: int | None = None,
        journal: str | os.PathLike[str] | None = None,
        x0: ArrayLike | None = None,
        names: Iterable[object] | None = None,
    ) -> None:
        self._settings = Settings(
            n=n,
            seed=seed,
            minimize=minimize,
            learner=learner,
            noisy=noisy,
            batch_size=batch_size,
            journal=journal,
            x0=x0,
            names=names,
        )
        chunk_size = self._settings.batch_size or MAX_BATCH_SIZE
        self._session = Session(self._settings, chunk_size=chunk_size)
        self._driver = self._session.driver
        if opened := self._session.journal:
            opened.allow_takeover()
            if opened.resumed:
                self._waiting()  # replays, so that the points asked for last time can be told

    def ask(self) -> Indices:
        """The points to evaluate next, one a row. There are none once every point is known.

        Asking again before telling gives those of the same points that still have no value.
        """
        points = [request.point for request in self._waiting()]
        return np.array(points, dtype=np.int64).reshape(-1, self._settings.n)

    def tell(self, X: ArrayLike, values: ArrayLike) -> None:
        """Report the values of one point or several, in any order, asked for or not.

        NaN marks a failed point, and an infinitely bad value an infeasible one. If anything is
        wrong with the arguments, nothing is recorded.
        """
        if self._session.journal and self._session.journal.closed:
            raise ValueError("this Optimizer was closed, or a newer one has taken its journal")
        points = as_points(X, self._settings.n, "X")
        signed = [self._settings.sign * value for value in as_values(values, points)]
        waiting: defaultdict[bytes, deque[Request]] = defaultdict(deque)
        for request in self._driver.waiting():
            waiting[request.point.tobytes()].append(request)
        in_hand = Counter(
            each.point.tobytes() for each in self._driver.chunk + self._driver.unasked
        )
        for point, value in self._news(points, signed):
            key = point.tobytes()
            if waiting[key]:
                self._driver.record(waiting[key].popleft(), value)
            else:
                repeat = len(self._driver.archive.rows_of(point)) + in_hand[key]
                self._driver.record_unasked(point, repeat, value)
                in_hand[key] += 1
        if not self._driver.waiting():
            self._driver.commit()

    @property
    def result(self) -> Result:
        """The run so far, counting every value told."""
        return self._session.result("exhausted" if self._session.exhausted else None)

    def close(self) -> None:
        """Release the journal, so that another process may open it."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _waiting(self) -> list[Request]:
        driver = self._driver
        while not driver.waiting():
            driver.commit()
            if self._session.exhausted or driver.finished:
                break
            driver.advance()
        return driver.waiting()

    def _news(self, points: Bits, values: list[float]) -> list[tuple[Bits, float]]:
        """The evaluations that are not known yet, after checking them all."""
        archive, sign = self._driver.archive, self._settings.sign
        recent = {each.point.tobytes(): each.value for each in self._driver.held()}
        news = []
        for point, value in zip(points, values, strict=True):
            if value == math.inf:
                raise ValueError(f"{sign * value} for x = {shown(point)} would beat every value")
            rows = archive.rows_of(point)
            known = recent.get(point.tobytes(), archive.values[rows[-1]] if rows else None)
            if self._settings.noisy or known is None or (math.isnan(known) > math.isnan(value)):
                news.append((point, value))
                recent[point.tobytes()] = value
            elif value != known and not math.isnan(value):
                raise ValueError(
                    f"x = {shown(point)} has the value {sign * known}, but is now told "
                    f"{sign * value}; if values vary, create the Optimizer with noisy=True"
                )
        return news
