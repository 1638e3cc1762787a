"""The picture of a model's hypergraph, under the name that the manual gives it."""

from eda.plots.hypergraph import draw_hypergraph, hypergraph_figure, layout

__all__ = ["draw_hypergraph", "hypergraph_figure", "layout"]
