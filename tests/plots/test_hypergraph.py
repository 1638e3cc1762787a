from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from matplotlib.collections import PolyCollection
from scipy.spatial.distance import pdist

import problems
from eda import WalshModel
from eda.plots.hypergraph import hypergraph_figure, layout
from eda.plots.marks import NODE_RADIUS


def drawn(model, **options):
    figure = hypergraph_figure(model, **options)
    figure.savefig(BytesIO(), format="png", dpi=30)
    return figure.axes[0]


def regions(ax):
    return [len(each.get_paths()) for each in ax.collections if isinstance(each, PolyCollection)]


@pytest.mark.parametrize(
    "spec",
    [
        "odd-zeros",
        "ones:n=400",
        "checkerboard:n=400",
        "trap:n=400,k=5,shuffle",
        "trap:n=400,k=5,overlap=1,cyclic",
        "ising:n=400",
        "maxsat:n=100",
    ],
)
def test_variables_neither_overlap_nor_sprawl(spec):
    positions = layout(problems.load(spec).true_model())
    assert pdist(positions).min() > 2 * NODE_RADIUS
    assert np.ptp(positions, axis=0).max() < 2.5 * np.sqrt(len(positions))


def test_a_trap_is_one_region():
    assert sum(regions(drawn(problems.load("trap:n=20,k=5").true_model()))) == 4


def test_missed_and_false_edges_are_marked_even_inside_a_found_one():
    truth = WalshModel(6, {(0, 1, 2, 3): 1.0, (0, 1, 2): 1.0, (4, 5): 1.0})
    learned = WalshModel(6, {(0, 1, 2, 3): 1.0, (1, 2, 3): 1e-9})
    ax = drawn(learned, truth=truth)
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels[:3] == ["1 found", "2 missed", "1 false"]
    assert regions(ax) == [1, 1, 1]


def test_a_tangle_is_cut_to_its_strongest_terms_and_says_so():
    terms = {edge: 1.0 + rank for rank, edge in enumerate(combinations(range(8), 3))}
    ax = drawn(WalshModel(8, terms))
    assert (ax.get_title(), sum(regions(ax))) == ("the strongest 8 of 56 interactions", 8)


def test_names_stay_text():
    names = [r"$\oops$", "<b>", "50% & more"]
    ax = drawn(WalshModel(3, {(0, 1): 1.0}), names=names, title=r"$\frac$")
    assert [text.get_text() for text in ax.texts] == names


@pytest.mark.parametrize("n", [1, 2, 30])
def test_an_empty_model_shows_its_variables(n):
    assert [text.get_text() for text in drawn(WalshModel(n)).texts] == list(map(str, range(n)))


def test_the_legend_leaves_out_a_sign_that_no_edge_has():
    legend = drawn(WalshModel(3, {(0, 1): -1.0, (1, 2): -2.0})).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["2 negative", "has its own term"]
