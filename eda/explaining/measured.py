"""A game in which the mixtures that a run has evaluated have their measured values."""

import numpy as np

from eda.arrays import Edge, Flags, Floats, Points
from eda.explaining.game import Game
from eda.explaining.tabulated import shapley_weights
from eda.search.archive import Archive
from eda.walsh.model import WalshModel
from eda.walsh.transform import settings

MOST_LISTED = 8
"""Up to so many players, errors are worked out on all coalitions and not on a sample."""

MOST_ROWS = 2000
"""Of more measured mixtures than this, the newest are read."""

WIDENING = 1.5
"""A model takes some of a noise-free function for noise, and so its errors are too small."""


class MeasuredGame(Game):
    """Shares and effects are sums of values, so each is corrected by what the model missed.

    Only the values that were not measured add to an error.
    """

    def __init__(
        self,
        model: WalshModel,
        ends: tuple[Points, Points],
        archive: Archive,
        values: Floats,
        miss: float | None,
    ) -> None:
        """`values` has one for each of the archive's rows, and NaN for any that is not exact.

        `miss` is how far off a prediction usually is, for a model without a posterior.
        """
        super().__init__(model, *ends)
        self._miss = miss
        self._widening = WIDENING if np.isfinite(values).any() else 1.0
        rows = np.flatnonzero(np.isfinite(values))
        blocks = np.array_split(rows, 1 + len(rows) // MOST_ROWS)
        rows = np.concatenate([each[self._are_mixtures(archive.points(each))] for each in blocks])
        rows = rows[-MOST_ROWS:]
        self._known: Flags = (archive.points(rows) == self.point)[:, self.players]
        self._misses = values[rows] - archive.predictions(model, rows)
        self._keys = {each.tobytes() for each in self._known}

    def shapley(self) -> Floats:
        """Each variable's share of the difference."""
        shares = super().shapley()
        shares[self.players] += self._misses @ shapley_weights(self._known)
        return np.where(np.abs(shares) > self.rounding, shares, 0.0)

    def effects(self) -> dict[Edge, float]:
        """The model's effects and those that were measured whole, largest first."""
        effects, players = super().effects(), np.array(self.players, dtype=np.int64)
        measured = (tuple(players[each].tolist()) for each in self._known if 0 < each.sum() <= 3)
        sizes = self._known.sum(axis=1)
        for edge in {*effects, *measured}:
            within = self._known[:, players.searchsorted(edge)].sum(axis=1) == sizes
            signs = (-1.0) ** (len(edge) - sizes[within])
            effects[edge] = effects.get(edge, 0.0) + float(signs @ self._misses[within])
        return self._ranked(effects)

    def shapley_error(self, variable: int) -> float | None:
        """The deviation of a Shapley value."""
        if len(self.players) > MOST_LISTED:
            return super().shapley_error(variable)
        coalitions = settings(len(self.players)).astype(bool)
        weights = shapley_weights(coalitions)[:, self.players.index(variable)]
        return self._error(self._changed(coalitions), weights)

    def _are_mixtures(self, points: Points) -> Flags:
        mixtures = np.where(points == self.point, self.point, self.baseline)
        return np.asarray((self.model.space.pinned(mixtures) == points).all(axis=1))

    def _error(self, changed: Flags, weights: Floats) -> float | None:
        guessed = [each.tobytes() not in self._keys for each in changed[:, self.players]]
        if not any(guessed):
            return 0.0
        if (error := super()._error(changed[guessed], weights[guessed])) is not None:
            return self._widening * error
        # The misses of neighbouring points need not be independent, so they may not average out.
        own = np.abs(weights[guessed])
        return self._miss and self._miss * max(float(own.sum()) / 2, float(np.linalg.norm(own)))
