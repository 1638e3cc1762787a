"""What `PairwiseMRF` and `PairwiseCRF` share: their options, their fit and their graph."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eda.arrays import Floats, Indices
from eda.group_l1.path import MAX_ITERATIONS, TOLERANCE, check_stopping
from eda.group_l1.penalty import checked_amount, checked_norm
from eda.pairwise.data import Classes, encode, node_labels
from eda.pairwise.field import INFERENCES, Field
from eda.pairwise.graphs import fixed_edges
from eda.pairwise.losses import TRAININGS
from eda.pairwise.network import POTENTIALS, Labels, PairwiseGraph, check_size
from eda.pairwise.training import Strengths, Trainer


class PairwiseModel(BaseEstimator):  # type: ignore[misc]
    """Minimises a summed loss + node_strength · Σ w² + edge_strength · Σ_edges ‖v‖.

    Options:
        edge_strength, node_strength: numbers, or "cv" for two-fold cross-validation over 2^7 to
            2^-5. The nodes' biases are never penalised.
        norm: 1, 2 or `numpy.inf`, the norm of an edge's weights.
        edges: None learns the graph. Pairs, a networkx graph, "empty", "chain", "full", "tree" or
            "dag" fix it, and the edges' penalty is then edge_strength · Σ v².
        potentials: "full", "ising" (one vector for equal labels) or "diagonal" (one for each).
        tied: whether all nodes share their weights, and all edges theirs.
        states: the labels that every node can take; by default each has those it is seen in.
        training: "pseudo" (pseudo-likelihood), "loopy" or "exact".
        inference: "exact", "loopy", or "auto" for exact where the graph is narrow enough.
        tol, max_iter: as in `minimize_group_l1`.

    Fitting sets:
        edges_: the pairs (i, j), i < j, with a non-zero weight. A constant node has none.
        classes_: the sorted labels of each node, which is the order of every axis of states.
        node_weights_: shape (nodes, states, 1 + features).
        edge_weights_: shape (len(edges_), states, states, 1 + 2 · features).
        edge_strength_, node_strength_: the strengths used.
        cv_losses_: the held-out loss of each (edge, node) pair of strengths that was tried.
        n_features_in_: the nodes of an MRF, or the features of each node of a CRF.
        n_iter_: the solver's iterations.
    """

    def __init__(
        self,
        edge_strength: float | Literal["cv"] = 10,
        node_strength: float | Literal["cv"] = 10,
        norm: float = 2,
        *,
        edges: str | Iterable[Any] | None = None,
        potentials: str = "full",
        tied: bool = False,
        states: ArrayLike | None = None,
        training: str = "pseudo",
        inference: str = "auto",
        tol: float = TOLERANCE,
        max_iter: int = MAX_ITERATIONS,
    ) -> None:
        self.edge_strength = edge_strength
        self.node_strength = node_strength
        self.norm = norm
        self.edges = edges
        self.potentials = potentials
        self.tied = tied
        self.states = states
        self.training = training
        self.inference = inference
        self.tol = tol
        self.max_iter = max_iter

    def __setattr__(self, name: str, value: object) -> None:
        # An iterator, such as edges=zip(...), would be empty for a second fit or a clone.
        super().__setattr__(name, list(value) if isinstance(value, Iterator) else value)

    def graph(self) -> nx.Graph:
        """The nodes and `edges_`, each with the 2-norm of its weights as its "weight"."""
        check_is_fitted(self)
        graph = nx.empty_graph(len(self.node_weights_))
        for (i, j), weights in zip(self.edges_, self.edge_weights_, strict=True):
            graph.add_edge(i, j, weight=float(np.linalg.norm(weights)))
        return graph

    def _fit(self, features: Floats, table: Labels) -> None:
        self._check_options()
        edge = _strength("edge_strength", self.edge_strength)
        node = _strength("node_strength", self.node_strength)
        labels = node_labels(table, self.states, self.tied)
        if self.edges is None:
            check_size(math.comb(len(labels), 2), max(map(len, labels)), features.shape[1])
        states = encode(table, labels)
        network = PairwiseGraph(
            labels, self._candidates(states), features.shape[1], self.potentials, self.tied
        )
        if self.inference == "exact" and self.edges is not None:
            Field(network, network.unpack(np.zeros(network.size))).engine("exact")  # or refuse now
        trainer = Trainer(network, self.training, self.norm if self.edges is None else None)
        loss = trainer.loss(features, states)
        if edge is None or node is None:
            losses = trainer.cross_validate(features, states, edge, node)
            edge, node = min(losses, key=losses.__getitem__)
        else:
            losses = {}
        solution = trainer.solver(loss, self.tol, self.max_iter).solve(Strengths(edge, node))
        self.classes_: Any = Classes(labels)
        self.cv_losses_, self.n_iter_ = losses, solution.iterations
        self.edge_strength_, self.node_strength_ = edge, node
        self._keep(network, solution.weights)

    def _check_width(self, width: int) -> None:
        check_is_fitted(self)
        if width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )

    def _check_options(self) -> None:
        checked_norm(self.norm)
        check_stopping(self.tol, self.max_iter)
        _check_choice("potentials", self.potentials, POTENTIALS)
        _check_choice("training", self.training, TRAININGS)
        _check_choice("inference", self.inference, INFERENCES)

    def _candidates(self, states: Indices) -> Indices:
        """The edges that get weights. One to a constant node could only mimic a node's weights."""
        pairs = fixed_edges("full" if self.edges is None else self.edges, states)
        edges = np.array(pairs, dtype=np.int64).reshape(-1, 2)
        varies = (np.ptp(states, axis=1) > 0) | self.tied
        return np.compress(varies[edges].all(axis=1), edges, axis=0)

    def _keep(self, network: PairwiseGraph, weights: Floats) -> None:
        tables = network.unpack(weights)
        present = tables.edges.any(axis=(1, 2, 3)) | (self.edges is not None)
        self.edges_ = [(i, j) for i, j in network.edges[present].tolist()]
        self.node_weights_, self.edge_weights_ = tables.nodes, tables.edges[present]
        kept = PairwiseGraph(
            network.labels, network.edges[present], network.features, self.potentials
        )
        self._fitted = Field(kept, tables._replace(edges=self.edge_weights_))

    @property
    def _field(self) -> Field:
        check_is_fitted(self)
        _check_choice("inference", self.inference, INFERENCES)  # it can be set after the fit
        return self._fitted


def _strength(name: str, value: float | str) -> float | None:
    """A number, or None for one that cross-validation is to choose."""
    if isinstance(value, str):
        if value != "cv":
            raise ValueError(f"{name} must be a number or 'cv', not {value!r}")
        return None
    return checked_amount(name, value)


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
