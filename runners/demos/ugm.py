"""UGMlearn's second demo: twelve ways to choose the graph of a CRF, on generated data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eda.pairwise.estimators import PairwiseCRF, PairwiseMRF
from eda.pairwise.exact import Elimination
from eda.pairwise.network import check_size
from eda.pairwise.synthetic import SyntheticCRF, generate_crf
from eda.plots.marks import FALSE, FOUND, INK, MISSED

Pairs = list[tuple[int, int]]

MOST_LABELS = 25
"""A ring of more nodes has no room for their numbers."""


class Method(NamedTuple):
    """A way to choose the graph, and the error that UGMlearn's manual gives for it."""

    name: str
    published: float
    graph: str
    """A named graph, "true", or group-L1 without the features ("mrf") or with them ("crf")."""
    norm: float = 2


METHODS = (
    Method("Fixed: Empty", 0.266, "empty"),
    Method("Fixed: Chain", 0.250, "chain"),
    Method("Fixed: Full", 0.184, "full"),
    Method("Fixed: True", 0.140, "true"),
    Method("Generative: Tree", 0.220, "tree"),
    Method("Generative: DAG", 0.224, "dag"),
    Method("Generative: L1-L1", 0.204, "mrf", 1),
    Method("Generative: L1-L2", 0.202, "mrf", 2),
    Method("Generative: L1-Linf", 0.192, "mrf", np.inf),
    Method("Discriminative: L1-L1", 0.180, "crf", 1),
    Method("Discriminative: L1-L2", 0.150, "crf", 2),
    Method("Discriminative: L1-Linf", 0.178, "crf", np.inf),
)


class Outcome(NamedTuple):
    """A method's share of wrong test labels, and its graph."""

    method: Method
    error: float
    graph: nx.Graph


@dataclass(frozen=True)
class Demo:
    """The settings of the manual, with its defaults."""

    train: int = 500
    test: int = 1000
    features: int = 10
    nodes: int = 10
    states: int = 2
    edge_probability: float = 0.5
    edge_weights: str = "uniform"
    potentials: str = "full"
    training: str = "pseudo"
    inference: str = "auto"
    node_strength: float | str = 10
    edge_strength: float | str = 10
    structure_seed: int = 0
    train_seed: int = 0

    def check(self) -> None:
        """Refuse at once what the full graph would be refused for, some methods later."""
        pairs = np.column_stack(np.triu_indices(self.nodes, 1))
        check_size(len(pairs), self.states, self.features)
        if "exact" in (self.training, self.inference):
            Elimination(np.full(self.nodes, self.states), pairs)

    def generate(self) -> SyntheticCRF:
        """The cases, in the order that `train_seed` gives: those for training come first."""
        X, Y, edges = generate_crf(
            self.train + self.test,
            nodes=self.nodes,
            features=self.features,
            states=self.states,
            edge_probability=self.edge_probability,
            uniform_edges=self.edge_weights == "uniform",
            potentials=self.potentials,
            seed=self.structure_seed,
        )
        order = np.random.default_rng(self.train_seed).permutation(len(Y))
        return SyntheticCRF(X[order], Y[order], edges)

    def run(self, data: SyntheticCRF, methods: Sequence[Method] = METHODS) -> Iterator[Outcome]:
        """Train and test each method. None of them sees a test label."""
        (X, test_X), (Y, test_Y) = np.split(data.X, [self.train]), np.split(data.Y, [self.train])
        shared = ("edge_strength", "node_strength", "potentials", "training", "inference")
        options: dict[str, Any] = {name: getattr(self, name) for name in shared}
        options["states"] = range(self.states)
        for method in methods:
            graphs = {"true": data.edges, "crf": None}
            if method.graph == "mrf":
                graphs["mrf"] = PairwiseMRF(norm=method.norm, **options).fit(Y).edges_
            edges = graphs.get(method.graph, method.graph)
            model = PairwiseCRF(norm=method.norm, edges=edges, **options).fit(X, Y)
            yield Outcome(method, 1 - model.score(test_X, test_Y), model.graph())


def graphs_figure(outcomes: Sequence[Outcome], true_edges: Pairs) -> Figure:
    """Each method's graph on a ring, against the true one."""
    figure = Figure(figsize=(12, 11.2), layout="constrained")
    for ax, (method, error, graph) in zip(figure.subplots(3, 4).flat, outcomes, strict=True):
        _draw(ax, graph, set(true_edges))
        ax.set_title(f"{method.name}\nerror {error:.3f}")
    legend = [
        Line2D([], [], color=FOUND.colour, label="true edge (width: the size of its weights)")
    ]
    legend.append(Line2D([], [], color=FALSE.colour, label="false edge"))
    legend.append(Line2D([], [], color=MISSED.colour, linestyle="dashed", label="missed edge"))
    figure.legend(handles=legend, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw(ax: Axes, graph: nx.Graph, truth: set[tuple[int, int]]) -> None:
    ring = nx.circular_layout(graph)
    missed = sorted(truth - set(graph.edges))
    nx.draw_networkx_edges(graph, ring, missed, edge_color=MISSED.colour, style="dashed", ax=ax)
    sizes = np.array([size for *_, size in graph.edges(data="weight")])
    nx.draw(
        graph,
        ring,
        ax,
        edge_color=[(FOUND if edge in truth else FALSE).colour for edge in graph.edges],
        width=0.2 + 4 * sizes / (sizes.max(initial=0) or 1),
        with_labels=len(graph) <= MOST_LABELS,
        node_size=min(260, 4000 / len(graph)),
        node_color=INK,
        font_color="white",
        font_size=8,
    )
    ax.set_aspect("equal")
