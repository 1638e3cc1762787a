"""Why a function differs between two points, read from a model in closed form."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eda.arrays import Edge, Floats, Points
from eda.explaining.game import Game
from eda.explaining.wording import amount, caution, columns, counted, level_text
from eda.search.report import Trust
from eda.space.space import Space
from eda.text import edge_label, labelled
from eda.walsh.lookup import ByVariables
from eda.walsh.posterior import SIGNIFICANT_Z
from eda.walsh.variance import variance_shares

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_SHARES, SHOWN_EFFECTS, PLOTTED = 10, 5, 15
"""How many Shapley values and effects the text lists, and how many of each a plot has."""

CANDIDATES = 4
"""For each effect that is shown, so many of the largest are tested against their errors."""


class End(NamedTuple):
    """One of the two points, as level numbers, with its value if that was measured."""

    code: Points
    value: float | None = None
    error: float = 0.0
    """The standard error of a value that is a mean of noisy draws."""

    @classmethod
    def measured(cls, code: Points, value: float | None, error: float = 0.0) -> "End":
        """A failed or infeasible point has no value to explain, so the model's stands in."""
        return cls(code, value if value is not None and math.isfinite(value) else None, error)


class Amount(NamedTuple):
    """A line of a ranking."""

    label: str
    value: float
    error: float | None = None
    edge: Edge = ()

    @property
    def text(self) -> str:
        """The value, with its standard error if it has one."""
        return amount(self.value, self.error)

    @property
    def is_clear(self) -> bool:
        """Whether the value can be told from zero."""
        return abs(self.value) > SIGNIFICANT_Z * (self.error or 0.0)


class Explanation:
    """What makes the difference between a function's values at a point and at a baseline.

    Variables without names are x0, x1, and so on. The dicts also answer to their numbers.

    Attributes:
        point, baseline: The two points.
        value, baseline_value: Their values, as measured or else as predicted.
        model: The model that the figures are read from.
        trust: How well that predicted points that it was not fitted to.
        evaluations: How many were spent on it.
    """

    def __init__(
        self,
        game: Game,
        space: Space,
        ends: tuple[End, End],
        trust: Trust,
        evaluations: int,
        variables: Sequence[int] | None = None,
        established: Callable[[Edge], bool] | None = None,
    ) -> None:
        """`variables` are those of the space that the game's model has, if not all.

        Interactions are ranked only if they are `established`, where that is given.
        """
        self._established = established or bool
        self.model, self.trust, self.evaluations = game.model, trust, evaluations
        self._game, self._space, self._ends = game, space, ends
        self._variables = list(range(space.n) if variables is None else variables)
        self.baseline, self.point = (space.decode(end.code) for end in ends)
        self.baseline_value, self.value = (
            float(game.model.at(code)) if end.value is None else end.value
            for end, code in zip(ends, (game.baseline, game.point), strict=True)
        )

    @property
    def difference(self) -> float:
        """f(point) - f(baseline), to which the Shapley values sum."""
        return self.value - self.baseline_value

    @cached_property
    def shapley(self) -> dict[str, float]:
        """Each variable's share of the difference, in the variables' order."""
        return self._by_name(self._shares)

    @cached_property
    def effects(self) -> dict[tuple[str, ...], float]:
        """What changing some variables together adds beyond its parts, largest first."""
        labels = self._labels
        named = ((tuple(labels[i] for i in edge), size) for edge, size in self._effects.items())
        return ByVariables(self._space, named)

    @cached_property
    def importance(self) -> dict[str, float]:
        """The share of the model's variance that involves each variable, alone or with others."""
        return self._by_name(variance_shares(self.model))

    def largest_shares(
        self, count: int = SHOWN_SHARES, without: Sequence[int] = ()
    ) -> list[Amount]:
        """The largest Shapley values with their errors, and the sum of the others and `without`."""
        order = np.argsort(-np.abs(self._shares), kind="stable")[: np.count_nonzero(self._shares)]
        left_out = np.isin(order, without)
        count = min(count + (len(order) == count + 1), int(np.count_nonzero(~left_out)))
        order = np.concatenate([order[~left_out], order[left_out]])
        rows = [
            Amount(self._change((i,)), float(self._shares[i]), self._share_error(i), (i,))
            for i in order[:count].tolist()
        ]
        if len(rest := order[count:]):
            # They are the difference less the shares above, and so err by no more than those.
            errors = [each.error for each in rows if each.error is not None]
            error = sum([*errors, *(end.error for end in self._ends)]) if errors else None
            rows.append(Amount(counted(len(rest), "other change"), self._shares[rest].sum(), error))
        return rows

    def largest_effects(self, count: int = SHOWN_EFFECTS) -> list[Amount]:
        """Main effects and interactions, ranked together. An interaction must beat its error."""
        rows: list[Amount] = []
        allowed = (e for e in self._effects.items() if len(e[0]) == 1 or self._established(e[0]))
        for edge, size in islice(allowed, CANDIDATES * count):
            if len(rows) < count:
                row = Amount(self._change(edge), size, self._game.effect_error(edge), edge)
                rows += [row] * (len(edge) == 1 or row.is_clear)
        return rows

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """A Matplotlib figure of the largest Shapley values and effects, saved if given a path."""
        from eda.plots.bars import bars_figure
        from eda.plots.fonts import legible

        def bars(amounts: list[Amount]) -> list[tuple[str, float, float | None]]:
            numbers = [edge_label(tuple(self._variables[i] for i in each.edge)) for each in amounts]
            labels = legible([each.label for each in amounts], numbers)
            return [(label, *each[1:3]) for label, each in zip(labels, amounts, strict=True)]

        panels = {
            "Share of the difference (Shapley value)": bars(self.largest_shares(PLOTTED)),
            "Effect of changing only these, beyond their parts": bars(
                [each for each in self.largest_effects(PLOTTED) if each.is_clear]
            ),
        }
        figure = bars_figure(panels, title=self._headline, note=caution(self.trust))
        if path is not None:
            figure.savefig(path)
        return figure

    def __str__(self) -> str:
        rows = {
            "Difference": [self._headline],
            "Shares": columns((row.text, row.label) for row in self.largest_shares()),
            "Effects": columns(
                (row.text, row.label) for row in self.largest_effects() if row.is_clear
            ),
            "Model": [str(self.trust)],
            "Evaluations": [f"{self.evaluations:,}"],
        }
        return "\n".join(line for row in rows.items() for line in labelled(*row))

    def __repr__(self) -> str:
        return f"<Explanation of {self._headline}>"

    @cached_property
    def _shares(self) -> Floats:
        """What the model misses of the measured difference is spread by size, so zeros stay."""
        shares, players = self._own_shares, self._game.baseline != self._game.point
        missed = self.difference - math.fsum(shares)
        if abs(missed) <= self._game.rounding or not players.any():
            return shares
        sizes = np.abs(shares) if shares.any() else players.astype(np.float64)
        return np.asarray(shares + missed * (sizes / sizes.sum()))

    @cached_property
    def _own_shares(self) -> Floats:
        return self._game.shapley()

    def _share_error(self, variable: int) -> float | None:
        """The game's error, with what the share was moved by and its part of the ends' errors."""
        if (error := self._game.shapley_error(variable)) is None:
            return None
        moved = self._shares[variable] - self._own_shares[variable]
        part = abs(self._shares[variable]) / np.abs(self._shares).sum()
        return math.hypot(error, moved, *(part * end.error for end in self._ends))

    @cached_property
    def _effects(self) -> dict[Edge, float]:
        return self._game.effects()

    @cached_property
    def _labels(self) -> list[str]:
        return [self._space.labels[variable] for variable in self._variables]

    @property
    def _headline(self) -> str:
        before, after = (
            amount(value, end.error, "", 6) + " (predicted)" * (end.value is None)
            for value, end in zip((self.baseline_value, self.value), self._ends, strict=True)
        )
        error = math.hypot(*(end.error for end in self._ends))
        return f"{amount(self.difference, error)}, from {before} at the baseline to {after}"

    def _change(self, edge: Edge) -> str:
        """Variables with their new levels. That a bit goes to 1 needs no saying."""
        space, point = self._space, self._ends[1].code
        return " × ".join(
            space.labels[i] + f"={level_text(space, i, point[i])}" * (space.named or not point[i])
            for i in (self._variables[own] for own in edge)
        )

    def _by_name(self, amounts: Floats) -> dict[str, float]:
        every = np.zeros(self._space.n)
        every[self._variables] = amounts
        return ByVariables(self._space, zip(self._space.labels, every.tolist(), strict=True))
