"""What a run found, if its function returns named outcomes."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from eda.arrays import Floats
from eda.explaining.findings import Findings
from eda.run.result import FrontPoint, Improvement, Result
from eda.run.snapshot import Snapshot
from eda.search.noise import Estimates
from eda.search.outcomes import OutcomeArchive
from eda.search.report import Estimate, Report
from eda.search.selection import Contest, Selection
from eda.walsh.model import WalshModel


class OutcomesResult(Result):
    """`fitness`, `values`, `model` and the like are those of the first objective."""

    def __init__(self, run: Snapshot, reporter: Callable[[str], Report]) -> None:
        assert isinstance(run.archive, OutcomeArchive)
        super().__init__(run, reporter)
        self._source, self._goal = run.archive, run.archive.goal
        self._names = list(dict.fromkeys([*self._goal.signs, *run.archive.columns]))
        self._reports: dict[str, Report] = {}
        self._parts: dict[str, Result] = {}

    @cached_property
    def front(self) -> list[FrontPoint]:
        """In order of the first objective, best first."""
        selection, signs = self._selection, self._goal.signs
        return [
            self._point(
                row, {name: signs[name] * own[i] for name, own in selection.estimates.items()}
            )
            for i, row in enumerate(selection.front.tolist())
        ]

    @cached_property
    def nearest_miss(self) -> FrontPoint | None:
        """If no point meets the requirements, the one that comes nearest. Else None."""
        selection = self._selection
        return (
            None
            if selection.row is None or len(selection.front)
            else self._point(selection.row, {})
        )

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
        """The model of each outcome. That of one which is only recorded is fitted when read."""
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
            report = replace(self._report_of(name), estimate=self._estimate_of(name))
            if row is not None:  # a point's outcomes may have been told apart
                rows = [each for each in view.rows_of(view.points(row)) if each < self._rows]
                row = max(rows, key=lambda each: not math.isnan(view.measured[each]))
            run = replace(self._run, archive=view, best_row=row, confirmed=None)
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

    def _estimate_of(self, name: str) -> Estimate | None:
        """Under noise, an outcome at the answer and at the baseline."""
        row, view = self._selection.row, self._source.view(name)
        if name in self._selection.answer or not self._noisy or row is None:
            return self._selection.answer.get(name)
        return Estimates(view).of(row) if len(view.eligible()) else None

    def _point(self, row: int, estimates: Mapping[str, float]) -> FrontPoint:
        point = self._source.points(row)
        outcomes = self._source.outcomes_at(point) | dict(estimates)
        if row == self._selection.row and self._noisy:
            for name in self._names:
                if estimate := self._estimate_of(name):
                    outcomes[name] = self._goal.signs.get(name, 1.0) * estimate.mean.value
        outcomes = {name: float(outcomes.get(name, math.nan)) for name in self._names}
        return FrontPoint(self.space.decode(point), outcomes)

    def _column(self, name: str) -> Floats:
        """An outcome in every row, those of the data included."""
        column = self._source.columns.get(name)
        return np.full(self._rows, np.nan) if column is None else np.array(column[: self._rows])

    @cached_property
    def _report(self) -> Report:
        return self._part(self._goal.first)._report

    @property
    def _estimate(self) -> Estimate | None:
        return self._report.estimate

    @cached_property
    def _findings(self) -> Findings:
        return self._findings_of(None)

    def _findings_of(self, outcome: str | None) -> Findings:
        return self._part(self._goal.first if outcome is None else outcome)._findings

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
