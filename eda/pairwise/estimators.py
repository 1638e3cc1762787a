"""`PairwiseMRF` and `PairwiseCRF`."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Floats
from eda.checks import whole_number
from eda.pairwise.base import PairwiseModel
from eda.pairwise.data import checked_features, checked_labels, decode, encode, state_of
from eda.pairwise.field import Field
from eda.pairwise.losses import make_loss
from eda.pairwise.network import Labels

Seed = int | np.random.Generator | None
Evidence = Mapping[int, object] | None


class PairwiseMRF(PairwiseModel):
    """A Markov random field p(y) over discrete nodes, with a graph learned by group-L1.

    >>> PairwiseMRF(edge_strength=1).fit([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] * 5).edges_
    [(0, 1)]

    `given` maps nodes to their known labels. `PairwiseModel` describes the options and results.
    """

    def fit(self, Y: ArrayLike, y: None = None) -> Self:
        """Fit to labels of shape (cases, nodes). `y` is there for scikit-learn's tools."""
        if y is not None:
            raise ValueError("PairwiseMRF fits Y alone; PairwiseCRF takes features too")
        table = checked_labels(Y)
        self._fit(np.empty((table.shape[1], 0, len(table))), table)
        return self

    def marginals(self, *, given: Evidence = None) -> Floats:
        """The probability of each node's states, with the shape (nodes, states)."""
        marginals: Floats = self._given(given).marginals(self._no_features(), self.inference)[0]
        return marginals

    def predict(self, *, given: Evidence = None) -> Labels:
        """The label with the largest marginal at each node."""
        states = self.marginals(given=given).argmax(axis=1)
        labels: Labels = decode(states[:, None], self.classes_)[0]
        return labels

    def sample(self, cases: int = 1, *, given: Evidence = None, seed: Seed = None) -> Labels:
        """Independent draws, with the shape (cases, nodes)."""
        cases, rng = whole_number("cases", cases), np.random.default_rng(seed)
        states = self._given(given).sample(self._no_features(), self.inference, rng, cases)
        return decode(states, self.classes_)

    def score(self, Y: ArrayLike, y: None = None) -> float:
        """The mean pseudo-log-likelihood of a case. Higher is better."""
        field = self._field
        states = encode(checked_labels(Y, len(self.classes_)), self.classes_)
        cases = int(states.shape[1])
        loss = make_loss(field.network, self._no_features(cases), states, "pseudo")
        return -loss(field.flat_weights())[0] / cases

    def _no_features(self, cases: int = 1) -> Floats:
        return np.empty((len(self.classes_), 0, cases))

    def _given(self, given: Evidence) -> Field:
        field, states = self._field, {}
        for node, label in (given or {}).items():
            if node not in range(len(self.classes_)):
                raise ValueError(f"the nodes are 0 to {len(self.classes_) - 1}, not {node!r}")
            states[node] = state_of(label, self.classes_[node], node)
        return field.given(states)


class PairwiseCRF(PairwiseModel):
    """A conditional random field p(y | x), with a graph learned by group-L1.

    X has the shape (cases, nodes, features) and Y (cases, nodes). A node sees its own features,
    and an edge those of both its ends. `PairwiseModel` describes the options and results.
    """

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Fit the weights and, unless `edges` fixes it, the graph."""
        table = checked_labels(Y)
        self._fit(checked_features(X, (len(table), table.shape[1], None)), table)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The marginal of each node's states, with the shape (cases, nodes, states)."""
        return self._field.marginals(self._features(X), self.inference)

    def predict(self, X: ArrayLike) -> Labels:
        """The label with the largest marginal at each node, with the shape (cases, nodes)."""
        return decode(self.predict_proba(X).argmax(axis=2).T, self.classes_)

    def sample(self, X: ArrayLike, *, seed: Seed = None) -> Labels:
        """One draw of the labels for each case."""
        states = self._field.sample(self._features(X), self.inference, np.random.default_rng(seed))
        return decode(states, self.classes_)

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """The share of the labels that `predict` gets right."""
        predicted, table = self.predict(X), checked_labels(Y)
        if table.shape != predicted.shape:
            raise ValueError(f"Y must have the shape {predicted.shape}, not {table.shape}")
        return float(np.mean(predicted == table))

    def _features(self, X: ArrayLike) -> Floats:
        network = self._field.network
        return checked_features(X, (None, len(network.sizes), network.features))
