"""What a run found."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np

from eda.arrays import Bits, Edge, Floats, Indices
from eda.explaining.summary import SHOWN_INTERACTIONS, summary
from eda.search.protocol import Reason
from eda.search.report import Report, Trust
from eda.text import shown
from eda.walsh.model import WalshModel

if TYPE_CHECKING:
    from eda.evaluation.session import Session


class Improvement(NamedTuple):
    """A new best value, and how many evaluations had been made with it."""

    evaluations: int
    fitness: float


def improvements(values: Floats, *, minimize: bool) -> list[Improvement]:
    """Each value that beats all before it. A failed or infeasible one never does."""
    best = np.fmax.accumulate(np.concatenate([[-np.inf], -values if minimize else values]))
    rows = np.flatnonzero(best[1:] > best[:-1])
    return [Improvement(int(row) + 1, float(values[row])) for row in rows]


class Result:
    """The best point of a run and the model behind it, all in the function's own sign.

    In a result taken while the run goes on, by a callback or from an `Optimizer`, the model and
    what depends on it are worked out when first read.

    Attributes:
        evaluations: How many were made, failures and those read from a journal included.
        stop_reason: Why the run ended, or None while the run goes on.
        converged: Whether the search would stop here if it had no budget.
        phases: How many evaluations each part of the search took.
        seed: The seed that repeats the run, also if it was drawn.
        names: The variables' names, if they were given.
    """

    def __init__(
        self,
        session: "Session",
        stop_reason: str | None,
        hints: Sequence[str],
        reporter: Callable[[], Report],
    ) -> None:
        settings, driver = session.settings, session.driver
        self.n = settings.n
        self.minimize = settings.minimize
        self.names = cast(tuple[str, ...] | None, settings.names)
        self.seed = session.seed
        self.stop_reason = stop_reason
        self.converged = session.deum.converged
        self._noisy, self._sign = settings.noisy, settings.sign
        self._hints = tuple(hints)
        self._reporter: Callable[[], Report] | None = reporter
        # The archive only grows, so its present length is all that a snapshot needs.
        self._archive, self._rows = session.archive, len(session.archive)
        self._best_row = session.archive.best_row
        self._held = [(each.point.copy(), each.value) for each in driver.held()]
        self.evaluations = driver.evaluations
        self.phases = dict(driver.phases)

    @cached_property
    def x(self) -> Indices | None:
        """The best point, by estimate in a noisy run. None if no point had a finite value."""
        row, _ = self._best
        if row is None:
            return None
        point = self._archive.points(row) if row < self._rows else self._held[row - self._rows][0]
        return point.astype(np.int64)

    @property
    def fitness(self) -> float:
        """The value of `x`, estimated in a noisy run. Infinitely bad if there is no `x`."""
        return self._sign * self._best[1]

    @property
    def standard_error(self) -> float | None:
        """The uncertainty of `fitness` in a noisy run, else None."""
        estimate = self._report.estimate if self._noisy else None
        return None if estimate is None else estimate.standard_error

    @cached_property
    def model(self) -> WalshModel:
        """The learned Walsh model of the function."""
        model = -self._report.model if self.minimize else self._report.model
        if self.names is None:
            return model
        return WalshModel(self.n, model.terms, model.constant, names=self.names)

    @property
    def trust(self) -> Trust:
        """How well the model predicted points that it was not fitted to."""
        return self._report.trust

    @property
    def reasons(self) -> Mapping[Edge, Reason]:
        """Why each edge was added, where the learner says."""
        return self._report.reasons

    @property
    def hints(self) -> tuple[str, ...]:
        """Remarks on the run that may call for other options."""
        return self._hints + self._report.hints

    @property
    def points(self) -> Bits:
        """Every evaluated point, one a row."""
        return np.vstack([self._archive.points(slice(self._rows)), *(x for x, _ in self._held)])

    @property
    def values(self) -> Floats:
        """The value of each row of `points`, NaN where it failed."""
        held = np.array([value for _, value in self._held], dtype=np.float64)
        return self._sign * np.concatenate([self._archive.values[: self._rows], held])

    @property
    def failures(self) -> int:
        """How many evaluations failed and were skipped."""
        return int(np.isnan(self.values).sum())

    @cached_property
    def history(self) -> list[Improvement]:
        """Each value that beat all before it. In a noisy run these are single draws."""
        return improvements(self.values, minimize=self.minimize)

    def complete(self) -> Self:
        """Work out the model now, so that the result no longer refers to the search."""
        _ = self._report
        return self

    def summary(self, *, interactions: int = SHOWN_INTERACTIONS) -> str:
        """A few readable lines, which end with the strongest interactions."""
        return summary(self, interactions=interactions)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"Result(x={None if self.x is None else shown(self.x)}, fitness={self.fitness}, "
            f"evaluations={self.evaluations}, stop_reason={self.stop_reason!r})"
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.complete().__dict__

    @cached_property
    def _report(self) -> Report:
        assert self._reporter is not None
        report, self._reporter = self._reporter(), None
        return report

    @cached_property
    def _best(self) -> tuple[int | None, float]:
        """The best row, counting on past the archive into the held values, and its value."""
        estimate = self._report.estimate if self._noisy else None
        if estimate is not None and estimate.row < self._rows:
            return estimate.row, float(estimate.value)
        row = self._best_row
        best = -np.inf if row is None else float(self._archive.values[row])
        for held_row, (_, value) in enumerate(self._held, start=self._rows):
            if value is not None and value > best:
                row, best = held_row, value
        return row, best
