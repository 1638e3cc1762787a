"""What a run found."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from eda.arrays import Edge, Points
from eda.explaining import summary
from eda.explaining.explanation import End, Explanation
from eda.explaining.findings import Findings
from eda.explaining.interactions import Proof
from eda.explaining.summary import SHOWN_INTERACTIONS
from eda.explaining.wording import is_exact
from eda.run.evaluations import Evaluations
from eda.run.front_table import write_points
from eda.run.snapshot import Snapshot
from eda.search.goal import VALUE
from eda.search.protocol import Reason
from eda.search.report import Estimate, Report, Trust
from eda.walsh.model import WalshModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FrontPoint(NamedTuple):
    """An evaluated point and its outcomes by name, which are estimates in a noisy run."""

    x: Any
    outcomes: dict[str, float]


class Result(Evaluations):
    """The best point of a run, and the model behind it.

    In a result taken while the run goes on, by a callback or from an `Optimizer`, the model and
    what depends on it are worked out when first read.

    Attributes:
        evaluations: How many were made, failures and those read from a journal included.
        stop_reason: Why the run ended, or None while the run goes on.
        converged: Whether the search would stop here if it had no budget.
        phases: How many evaluations each part of the search took.
        seed: The seed that repeats the run, also if it was drawn.
        space, names: The variables with their levels, and their names if they have any.
        data_rows: How many earlier measurements were given as `data`. They are no evaluations.
    """

    def __init__(self, run: Snapshot, reporter: Callable[[str], Report]) -> None:
        super().__init__(run)
        self._run = run
        self._reporter: Callable[[str], Report] | None = reporter
        self._noisy = run.noisy
        self._baseline_code = run.archive.baseline
        self.n, self.names = self.space.n, self.space.names
        self.minimize, self.seed = self._sign < 0, run.seed
        self.stop_reason, self.converged = run.stop_reason, run.converged

    @cached_property
    def x(self) -> Any:
        """The best point, by estimate in a noisy run. None if no point had a finite value."""
        return None if self._best_code is None else self.space.decode(self._best_code)

    @property
    def fitness(self) -> float:
        """The value of `x`, estimated in a noisy run. Infinitely bad if there is no `x`."""
        return self._sign * self._best[1]

    @cached_property
    def front(self) -> list[FrontPoint]:
        """The evaluated points that meet the requirements and are not dominated. `x` is one."""
        return [] if self.x is None else [FrontPoint(self.x, {VALUE: self.fitness})]

    @cached_property
    def nearest_miss(self) -> FrontPoint | None:
        """If no point meets the requirements, the one that comes nearest. Else None."""
        return None

    @property
    def chance(self) -> float | None:
        """How likely `x` is to meet all the requirements: 1 without noise, None without an `x`."""
        return None if self.x is None else 1.0

    @property
    def standard_error(self) -> float | None:
        """The uncertainty of `fitness` in a noisy run, else None."""
        return None if self._estimate is None else self._estimate.mean.error

    @property
    def baseline(self) -> Any:
        """The point that the run is compared with, if one was given."""
        return None if self._baseline_code is None else self.space.decode(self._baseline_code)

    @cached_property
    def baseline_fitness(self) -> float | None:
        """The baseline's value, estimated in a noisy run. None if it has no value."""
        if (code := self._baseline_code) is None:
            return None
        if self._estimate is not None and self._estimate.baseline is not None:
            return self._sign * self._estimate.baseline.value
        rows = [row for row in self._archive.rows_of(code) if row < self._rows]
        held = [each.value for each in self._held if np.array_equal(each.point, code)]
        values = np.append(self._archive.measured[rows], held)
        return None if np.isnan(values).all() else self._sign * float(np.nanmean(values))

    @property
    def gain(self) -> float | None:
        """`fitness` minus `baseline_fitness`, if both exist. Negative is good when minimising."""
        return None if (gain := self._findings.gain) is None else gain.value

    @property
    def gain_error(self) -> float | None:
        """The standard error of `gain`, which is 0 without noise."""
        return None if (gain := self._findings.gain) is None else gain.error

    @property
    def interactions(self) -> list[tuple[str, ...]]:
        """The names in each established interaction, largest first.

        It was measured or, under noise, passed a test. The model may hold further, suspected ones.
        """
        labels = self.space.labels
        return [tuple(labels[i] for i in edge) for edge in self._findings.interactions.established]

    @property
    def proofs(self) -> dict[tuple[str, ...], Proof]:
        """The points, values and coefficient that prove each measured interaction."""
        found = self._findings.interactions
        proofs = zip(self.interactions, map(found.proof, found.established), strict=True)
        return {names: proof for names, proof in proofs if proof}

    @cached_property
    def model(self) -> WalshModel:
        """The learned Walsh model of the function."""
        model = -self._report.model if self.minimize else self._report.model
        return model if model.space == self.space else model.renamed(self.space)

    @property
    def models(self) -> Mapping[str, WalshModel]:
        """The model of each outcome, by its name."""
        return {VALUE: self.model}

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
        return self._run.hints + self._report.hints

    def complete(self) -> Self:
        """Work out the model now, so that the result no longer refers to the search."""
        _ = self._report
        return self

    def summary(self, *, interactions: int = SHOWN_INTERACTIONS) -> str:
        """A few readable lines: the answer, what matters in it, and how far to trust that."""
        return summary.as_text(summary.rows(self._findings, interactions))

    def explain(
        self, point: Any = None, baseline: Any = None, *, outcome: str | None = None
    ) -> Explanation:
        """Shapley values, effects and importance, for no further evaluations.

        By default, of the first objective at the best point, from the run's baseline or else from
        the first levels.
        """
        if point is None and self.nearest_miss:
            raise ValueError("no point meets the requirements; give one, such as nearest_miss.x")
        if outcome is not None and outcome not in self.outcomes:
            raise ValueError(f"there is no outcome {outcome!r}, only {str([*self.outcomes])[1:-1]}")
        return self._findings_of(outcome).explain(point, baseline)

    def report(self, path: str | PathLike[str], *, title: str | None = None) -> Path:
        """Write one self-contained HTML page about the run, and return its path."""
        from eda.explaining.page import write_page

        return write_page(self._findings, path, title)

    def save_front(self, path: str | PathLike[str]) -> Path:
        """Write `front` as a .csv or .tsv table, which `data=` can read, and return its path."""
        return write_points(path, self.space, list(self.outcomes), self.front)

    def plot(
        self, path: str | PathLike[str] | None = None, *, title: str | None = None
    ) -> "Figure":
        """A Matplotlib figure of the interactions, with suspected ones dotted. A path saves it."""
        figure = self._findings.interactions.figure(title, whole=is_exact(self.trust))
        if path is not None:
            figure.savefig(path)
        return figure

    def _repr_html_(self) -> str:
        from eda.explaining.page import notebook_html

        return notebook_html(self._findings)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        best = None if self._best_code is None else self.space.show(self._best_code)
        return (
            f"Result(x={best}, fitness={self.fitness}, "
            f"evaluations={self.evaluations}, stop_reason={self.stop_reason!r})"
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.complete().__dict__

    def _findings_of(self, outcome: str | None) -> Findings:
        return self._findings

    @cached_property
    def _report(self) -> Report:
        assert self._reporter is not None
        report, self._reporter = self._reporter(self._archive.goal.first), None
        return report

    @cached_property
    def _findings(self) -> Findings:
        best, baseline, estimate = self._best_code, self._baseline_code, self._estimate
        unknown = math.inf if self._noisy else 0.0
        errors = [
            unknown if each is None else each.error
            for each in (estimate and estimate.mean, estimate and estimate.baseline)
        ]
        return Findings(
            model=self.model,
            trust=self.trust,
            forecasts=self._sign * self._report.forecasts,
            probed=self._report.probed,
            archive=self._archive,
            minimize=self.minimize,
            optimising=self._run.optimising,
            noisy=self._noisy,
            best=None if best is None else End.measured(best, self.fitness, errors[0]),
            baseline=None
            if baseline is None
            else End.measured(baseline, self.baseline_fitness, errors[1]),
            fresh_draws=estimate.fresh if estimate else 0,
            wild_draws=[self._sign * draw for draw in estimate.wild] if estimate else (),
            origin_is_feasible=self._run.origin_is_feasible,
            values=self.values,
            failures=self.failures,
            data_rows=self.data_rows,
            seed=self.seed,
            stop_reason=self.stop_reason,
            hints=self.hints,
        )

    @property
    def _estimate(self) -> Estimate | None:
        estimate = (self._run.confirmed or self._report.estimate) if self._noisy else None
        return estimate if estimate is not None and estimate.row < self._rows else None

    @cached_property
    def _best(self) -> tuple[int | None, float]:
        """The best row, counting on past the archive into the held values, and its value."""
        if self._estimate is not None:
            return self._estimate.row, self._estimate.mean.value
        row = self._run.best_row
        best = -np.inf if row is None else float(self._archive.measured[row])
        for held_row, each in enumerate(self._held, start=self._rows):
            if each.value > best:
                row, best = held_row, each.value
        return row, best

    @cached_property
    def _best_code(self) -> Points | None:
        """`x` as level numbers."""
        if (row := self._best[0]) is None:
            return None
        return self._archive.points(row) if row < self._rows else self._held[row - self._rows].point
