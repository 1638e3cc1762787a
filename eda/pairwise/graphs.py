"""Graphs that are fixed before the weights are fitted: given, named, or chosen from the labels."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, pairwise, permutations
from typing import Any

import networkx as nx
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mutual_info_score

from eda.arrays import Indices
from eda.heartbeat import beat

NAMED_GRAPHS = ("empty", "chain", "full", "tree", "dag")

Pair = tuple[int, int]
Parents = dict[int, frozenset[int]]

NEARLY_UNPENALISED = 1e4
"""scikit-learn's C for a family's regression: just enough to keep separable data finite."""

LEAST_GAIN = 1e-2
"""A smaller change in the score is within the accuracy of the regressions."""


def fixed_edges(edges: str | Iterable[Any], states: Indices) -> list[Pair]:
    """The sorted pairs of a named graph, a networkx graph, or a list of pairs."""
    nodes = range(len(states))
    if isinstance(edges, nx.Graph):
        edges = edges.edges()
    if not isinstance(edges, str):
        return sorted({_checked_pair(pair, len(nodes)) for pair in edges})
    match edges:
        case "empty":
            return []
        case "chain":
            return list(pairwise(nodes))
        case "full":
            return list(combinations(nodes, 2))
        case "tree":
            return fixed_edges(_chow_liu_tree(states), states)
        case "dag":
            return fixed_edges(nx.moral_graph(_greedy_dag(states)), states)
    raise ValueError(f"unknown graph {edges!r}; give pairs or one of {', '.join(NAMED_GRAPHS)}")


def _checked_pair(pair: Any, nodes: int) -> Pair:
    if np.shape(pair) != (2,) or pair[0] == pair[1] or any(n not in range(nodes) for n in pair):
        raise ValueError(f"an edge is two different nodes from 0 to {nodes - 1}, not {pair!r}")
    return int(min(pair)), int(max(pair))


def _chow_liu_tree(states: Indices) -> nx.Graph:
    """The spanning tree with the most mutual information."""
    graph = nx.Graph()
    for i, j in combinations(range(len(states)), 2):
        beat()
        graph.add_edge(i, j, weight=mutual_info_score(states[i], states[j]))
    return nx.maximum_spanning_tree(graph)


def _greedy_dag(states: Indices) -> nx.DiGraph:
    """Add, delete or reverse the best arc, from the empty graph to the first optimum of the BIC."""

    @cache
    def score(child: int, parents: frozenset[int]) -> float:
        beat()
        return _family_bic(states[child], states[sorted(parents)])

    def gain(move: Parents) -> float:
        return sum(score(n, frozenset(dag.pred[n])) - score(n, new) for n, new in move.items())

    dag = nx.empty_graph(len(states), nx.DiGraph)
    while gain(best := max(_moves(dag), key=gain, default={})) > LEAST_GAIN:
        for child, parents in best.items():
            dag.remove_edges_from(list(dag.in_edges(child)))
            dag.add_edges_from((parent, child) for parent in parents)
    return dag


def _moves(dag: nx.DiGraph) -> Iterator[Parents]:
    """The new parents after each change of one arc that leaves no cycle."""
    below = {node: nx.descendants(dag, node) for node in dag}
    for i, j in permutations(dag, 2):
        parents = frozenset(dag.pred[j])
        if i in parents:
            yield {j: parents - {i}}
            if not any(j in below[child] for child in dag.succ[i]):
                yield {j: parents - {i}, i: frozenset(dag.pred[i]) | {j}}
        elif i not in below[j]:
            yield {j: parents | {i}}


def _family_bic(child: Indices, parents: Indices) -> float:
    """The BIC of a softmax regression of the child on its parents' indicators."""
    counts = np.unique(child, return_counts=True)[1]
    columns = [parent == state for parent in parents for state in np.unique(parent)[1:]]
    if columns and len(counts) > 1:
        design = np.column_stack(columns).astype(np.float64)
        regression = LogisticRegression(C=NEARLY_UNPENALISED, solver="newton-cholesky")
        loss = log_loss(child, regression.fit(design, child).predict_proba(design), normalize=False)
    else:
        loss = -counts @ np.log(counts / len(child))
    return float(loss + np.log(len(child)) / 2 * (len(counts) - 1) * (1 + len(columns)))
