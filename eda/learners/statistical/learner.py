"""Statistical growth as a learner: search near the best, survey the whole, grow and refit."""

from collections.abc import Iterable

import numpy as np

from eda.arrays import Edge, Indices
from eda.learners.statistical.growth import (
    MOST_VARIABLES,
    POINTS_PER_VARIABLE,
    Hypergraph,
    most_rows,
)
from eda.learners.statistical.scales import normal_scores
from eda.learners.statistical.selected import ridge_model
from eda.learners.statistical.survey import Survey
from eda.search.approximate import Approximation
from eda.search.near import NearSearch
from eda.search.noise import Estimates
from eda.search.protocol import Context, Probing, Structure
from eda.search.report import Trust
from eda.search.trust import WINDOW, r_squared
from eda.walsh.fitting import fit_model
from eda.walsh.model import WalshModel

GROWTH, SMALLEST_GENERATION = 0.08, 8
"""A generation adds this share to the archive, so refits get rarer as they get dearer."""

LOW_SHARE, HIGH_SHARE = 0.1, 0.85
"""The survey's share of a generation, while search is the better bet and while the survey is."""

SHORT_RUN = 10
"""Within this many times n evaluations no survey could pay, and the search gets them all."""

STUCK = 1
"""The search is stuck after this many times n evaluations without a better point."""

TRIAL = 40
"""A survey gets this many times n points to show that a sparse model exists."""

BETTER_FIT, PERFECT_FIT = 0.85, 1e-3
"""It goes on while the unexplained variance keeps falling by this factor, down to this share."""

LEAST_USABLE = 0.2
"""A survey is given up when fewer than this share of random points have a value."""

STEPS = 8
"""The most steps of growth on one sample. If they do not settle, more points help more."""

HELD_OUT = 100
"""The newest random points, a fifth of them or at most this many, are kept to judge the model."""

SELECTED = 400
"""How many of the fittest points the local model is fitted to."""

NOISE_HINT = (
    "Neighbouring points differ erratically, so the function may be noisy. If one point can give "
    "different values, pass noisy=True (--noisy)."
)


class StatisticalGrowth:
    """Growth from significant partial signals, beside a search near the selected points.

    `edges` are hints, which are tested like any other candidate.
    """

    def __init__(self, edges: Iterable[Edge] = ()) -> None:
        self._hints = sorted({tuple(edge) for edge in edges if len(edge) > 1}, key=len)
        self._state: _Run | None = None

    def learn(self, context: Context) -> Probing[Structure]:
        """Do one generation's learning."""
        if self._state is None:
            self._state = _Run(context, self._hints)
        yield from self._state.generation()
        return self._state.structure

    def snapshot(self) -> Structure:
        """What the last generation found."""
        return Structure() if self._state is None else self._state.structure


class _Run:
    """The learner's state in one run."""

    def __init__(self, context: Context, hints: list[Edge]) -> None:
        self.context, self.hints = context, hints
        self.graph = Hypergraph(context.n)
        self.survey = Survey(context)
        self.near = NearSearch(context)
        self.estimates = Estimates(context.archive)
        self.model = self.local = WalshModel(context.n)
        self.surveyed: WalshModel | None = None
        self.noisy_looking = False
        self.grown_at = self.better_fit_at = 0
        self.unexplained = 1.0
        self._refit()

    def generation(self) -> Probing[None]:
        context, archive = self.context, self.context.archive
        size = max(int(GROWTH * len(archive)), SMALLEST_GENERATION, context.batch_size)
        surveyed = int(self._survey_share() * size)
        if surveyed < size:
            yield from self._search(size - surveyed)
        yield from self.survey.extend(surveyed)
        self._refit()

    def _survey_share(self) -> float:
        """Evaluations go to the search while it gains, and then to a survey while that may."""
        context, archive = self.context, self.context.archive
        if not context.optimising or archive.best_row is None:
            return 1.0
        if context.n > MOST_VARIABLES or len(archive) < SHORT_RUN * context.n:
            return 0.0
        gaining = not context.noisy and len(archive) - archive.best_row < STUCK * context.n
        return HIGH_SHARE if self._promising() and not gaining else LOW_SHARE

    def _promising(self) -> bool:
        """Whether more random points may still improve the model."""
        n, survey = self.context.n, self.survey
        return (
            n <= MOST_VARIABLES
            and survey.drawn < min(max(TRIAL * n, 2 * self.better_fit_at), most_rows(n))
            and self.unexplained > PERFECT_FIT
            and len(survey.rows) >= LEAST_USABLE * survey.drawn
        )

    def _trust(self) -> Trust | None:
        """The model's record on the newest random points, which no fit has seen."""
        archive, rows = self.context.archive, self.survey.rows[self.grown_at :][-WINDOW:]
        if self.surveyed is None:
            return None
        r2 = r_squared(archive.values[rows], self.model.predict(archive.points(rows)))
        return None if r2 is None else Trust(checks=len(rows), r2=r2)

    def _search(self, count: int) -> Probing[None]:
        archive = self.context.archive
        assert archive.best_row is not None
        row, value = archive.best_row, archive.values[archive.best_row]
        if self.context.noisy and (estimate := self.estimates.best()):
            row, value, _ = estimate
        yield from self.near.run(archive.points(row), value, self.local, count)

    def _refit(self) -> None:
        archive, n = self.context.archive, self.context.n
        usable = len(self.survey.rows)
        rows = self.survey.rows[: min(usable - min(usable // 5, HELD_OUT), most_rows(n))]
        due = max((1 + GROWTH) * self.grown_at, POINTS_PER_VARIABLE * n)
        if n <= MOST_VARIABLES and len(rows) >= due:
            self._grow(rows)
        if len(selected := archive.fittest(SELECTED)):
            points, values = archive.points(selected), archive.values[selected]
            terms = [*self.graph.singles, *self.graph.confirmed]
            self.local = ridge_model(points, normal_scores(values), terms)
            if self.surveyed is None:
                self.model = ridge_model(points, values, terms)
        self.structure = Approximation(
            model=self.model,
            reasons={e: r for e, r in self.graph.reasons.items() if e in self.model.terms},
            guides=(self.local,) if self.surveyed is None else (self.surveyed, self.local),
            settled=not self._promising(),
            trust=self._trust(),
            hints=(NOISE_HINT,) if self.noisy_looking else (),
        )

    def _grow(self, rows: Indices) -> None:
        archive = self.context.archive
        points, values = archive.points(rows), archive.values[rows]
        scales = [values, normal_scores(values)]
        fit = self.graph.grow(points, scales, steps=STEPS, hints=self.hints)
        self.surveyed = fit.model()
        self.model = fit_model(points, values, [*self.graph.singles, *self.graph.confirmed])
        self.grown_at = len(rows)
        if fit.unexplained < BETTER_FIT * self.unexplained:
            self.unexplained, self.better_fit_at = fit.unexplained, len(rows)
        order = np.argsort(values)
        rescaled = np.interp(archive.values, values[order], fit.values[order])
        self.noisy_looking = self.survey.looks_noisy(self.surveyed, rescaled)
