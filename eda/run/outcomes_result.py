"""What a run found, if its function returns named outcomes."""

import html
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from eda.arrays import Floats, Points
from eda.explaining import trade_off_summary
from eda.explaining.findings import Findings
from eda.explaining.summary import SHOWN_INTERACTIONS, as_text
from eda.explaining.trade_off import Evaluated, TradeOff
from eda.run.evaluations import Improvement
from eda.run.result import FrontPoint, Result
from eda.run.snapshot import Snapshot
from eda.search.noise import Estimates, is_steady
from eda.search.outcomes import OutcomeArchive
from eda.search.report import Estimate, Mean, Report
from eda.search.selection import Contest, Selection
from eda.walsh.model import WalshModel


class OutcomesResult(Result):
    """`fitness`, `values`, `model` and the like are those of the first objective."""

    def __init__(self, run: Snapshot, reporter: Callable[[str], Report]) -> None:
        assert isinstance(run.archive, OutcomeArchive)
        super().__init__(run, reporter)
        self._source, self._goal = run.archive, run.archive.goal
        self._names = list(dict.fromkeys([*run.archive.columns, *self._goal.signs]))
        self._reports: dict[str, Report] = {}
        self._parts: dict[str, Result] = {}

    @cached_property
    def front(self) -> list[FrontPoint]:
        """In order of the first objective, best first."""
        return list(map(self._decoded, self._front))

    @cached_property
    def nearest_miss(self) -> FrontPoint | None:
        """If no point meets the requirements, the one that comes nearest. Else None."""
        return None if self._front or self._chosen is None else self._decoded(self._chosen)

    @property
    def chance(self) -> float | None:
        """How likely `x` is to meet all the requirements: 1 without noise, None without an `x`."""
        chances = self._selection.chances
        return None if self.x is None else 1.0 if chances is None else float(chances.prod())

    @property
    def outcomes(self) -> dict[str, Floats]:
        """Each outcome at each of `points`, NaN where it was not measured."""
        return {name: self._column(name)[self.data_rows :] for name in self._names}

    @property
    def models(self) -> Mapping[str, WalshModel]:
        """The model of each outcome. If the goal does not name it, it is fitted when read."""
        return _Models(self._names, lambda name: self._part(name).model)

    @property
    def gain(self) -> float | None:
        """`fitness` less `baseline_fitness`. None if either is missing."""
        return None if self.x is None else super().gain

    @property
    def gain_error(self) -> float | None:
        """The standard error of `gain`, which is 0 without noise."""
        return None if self.x is None else super().gain_error

    @property
    def failures(self) -> int:
        """How many evaluations gave none of the goal's outcomes."""
        columns = [self._column(name)[self.data_rows :] for name in self._goal.signs]
        return int(np.isnan(columns).all(axis=0).sum())

    @cached_property
    def history(self) -> list[Improvement]:
        """Each value that beat all before it, of the evaluations that meet the requirements."""
        meets = ~self._source.shortfalls(self._column).any(axis=0)
        return self._improvements(np.where(meets, self._archive.measured[: self._rows], np.nan))

    @property
    def hints(self) -> tuple[str, ...]:
        """Remarks on the run that may call for other options."""
        if self._goal.simple:
            return super().hints
        reports = {name: self._report_of(name) for name in self._goal.signs}
        own = [
            f"{name}: {hint}"
            for name, report in reports.items()
            if name in self._goal.objectives or report.model.terms  # a constant may be just right
            for hint in report.hints
        ]
        return (*self._run.hints, *own)

    @cached_property
    def trade_off(self) -> TradeOff:
        """The facts behind the summary and the page."""
        return TradeOff(
            goal=self._goal,
            findings={name: self._findings_of(name) for name in self._goal.signs},
            front=self._front,
            chosen=self._chosen,
            baseline=self._baseline,
            chances=self._selection.chances,
            columns={name: self._column(name) for name in self._names},
        )

    def summary(self, *, interactions: int = SHOWN_INTERACTIONS) -> str:
        """A few readable lines: the answer, the other trade-offs, and what makes them."""
        return as_text(trade_off_summary.rows(self.trade_off, interactions))

    def report(self, path: str | PathLike[str], *, title: str | None = None) -> Path:
        """Write one self-contained HTML page about the run, and return its path."""
        from eda.explaining.trade_off_page import write_page

        return write_page(self.trade_off, path, title)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.summary())}</pre>"

    def complete(self) -> Self:
        """Work out the goal's models now, so that the result no longer refers to the search."""
        for name in self._goal.signs:
            self._part(name)
        self._reporter = None
        return self

    def _part(self, name: str) -> Result:
        """The result of one outcome alone, whose best point is the answer or the nearest miss."""
        if name not in self._parts:
            view, row = self._source.view(name), self._selection.row
            report = replace(self._report_of(name), estimate=self._estimates.get(name))
            if row is not None:  # a point's outcomes may have been told apart
                rows = [each for each in view.rows_of(view.points(row)) if each < self._rows]
                row = max(rows, key=lambda each: not math.isnan(view.measured[each]))
            noisy = self._noisy and (self._goal.simple or not is_steady(view))
            run = replace(self._run, archive=view, best_row=row, confirmed=None, noisy=noisy)
            self._parts[name] = Result(run, lambda _: report).complete()
        return self._parts[name]

    def _report_of(self, name: str) -> Report:
        if name not in self._reports:
            from eda.search.reporting import recorded_report  # loads numba

            if name in self._goal.signs and self._reporter:
                self._reports[name] = self._reporter(name)
            else:
                self._reports[name] = recorded_report(self._source.view(name), noisy=self._noisy)
        return self._reports[name]

    @cached_property
    def _selection(self) -> Selection:
        run, goal = self._run, self._goal
        if self._noisy and not goal.simple:
            models = {name: self._report_of(name).model for name in goal.signs}
            return Contest(self._source, models).selection(run.confirmed and run.confirmed.row)
        if self._noisy and (estimate := run.confirmed or self._report_of(goal.first).estimate):
            return Selection(np.array([estimate.row]), estimate.row, answer={goal.first: estimate})
        return Selection(run.front, run.best_row)

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        """Under noise, each outcome at the chosen point and at the baseline."""
        row, answer = self._selection.row, self._selection.answer
        if row is None or not self._noisy:
            return {}
        views = {name: self._source.view(name) for name in self._names if name not in answer}
        return {**answer, **{name: Estimates(own).of(row) for name, own in views.items()}}

    @cached_property
    def _front(self) -> list[Evaluated]:
        estimates = self._selection.estimates.items()
        return [
            self._chosen
            if self._chosen and row == self._selection.row
            else self._evaluated(
                self._source.points(row), {name: Mean(own[i], math.nan) for name, own in estimates}
            )
            for i, row in enumerate(self._selection.front.tolist())
        ]

    @cached_property
    def _chosen(self) -> Evaluated | None:
        if (row := self._selection.row) is None:
            return None
        means = {name: own.mean for name, own in self._estimates.items()}
        return self._evaluated(self._source.points(row), means)

    @cached_property
    def _baseline(self) -> Evaluated | None:
        if self._baseline_code is None:
            return None
        means = {name: own.baseline for name, own in self._estimates.items() if own.baseline}
        return self._evaluated(self._baseline_code, means)

    def _evaluated(self, point: Points, estimates: Mapping[str, Mean]) -> Evaluated:
        """A point with the mean of each outcome, or with an estimate in the archive's sign."""
        outcomes = self._source.outcomes_at(point, self._rows)
        for name, mean in estimates.items():
            outcomes[name] = self._goal.signs.get(name, 1.0) * float(mean.value)
        errors = {name: mean.error for name, mean in estimates.items()}
        return Evaluated(
            point, {name: outcomes.get(name, math.nan) for name in self._names}, errors
        )

    def _decoded(self, point: Evaluated) -> FrontPoint:
        return FrontPoint(self.space.decode(point.code), dict(point.outcomes))

    def _column(self, name: str) -> Floats:
        """An outcome in every row, those of the data included."""
        column = self._source.columns.get(name)
        return np.full(self._rows, np.nan) if column is None else np.array(column[: self._rows])

    @cached_property
    def _report(self) -> Report:
        return self._part(self._goal.first)._report

    @property
    def _estimate(self) -> Estimate | None:
        return self._estimates.get(self._goal.first)

    @cached_property
    def _findings(self) -> Findings:
        own = self._part(self._goal.first)._findings
        return replace(own, failures=self.failures, hints=self.hints, seed=self.seed)

    def _findings_of(self, outcome: str | None) -> Findings:
        if outcome is None or outcome == self._goal.first:
            return self._findings
        return self._part(outcome)._findings

    @cached_property
    def _best(self) -> tuple[int | None, float]:
        row, answer = self._selection.row, self._selection.answer.get(self._goal.first)
        if row is None or not len(self._selection.front):
            return None, -math.inf
        return row, answer.mean.value if answer else float(self._archive.measured[row])


class _Models(Mapping[str, WalshModel]):
    """Models by name, each worked out when it is read."""

    def __init__(self, names: list[str], model: Callable[[str], WalshModel]) -> None:
        self._names, self._model = names, model

    def __getitem__(self, name: str) -> WalshModel:
        if name not in self:
            raise KeyError(f"there is no outcome {name!r}, only {str(self._names)[1:-1]}")
        return self._model(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<the models of {str(self._names)[1:-1]}>"
