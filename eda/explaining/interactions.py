"""Which of a run's interactions are established, and which are only suspected."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from math import comb
from typing import TYPE_CHECKING, Any, NamedTuple

from eda.arrays import Edge
from eda.search.archive import Archive
from eda.search.cubes import Cubes
from eda.search.significance import RECENT_ROWS, LinearFit, significant_edges
from eda.walsh.model import WalshModel
from eda.walsh.tables import strength

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FAINT = 1 / 4
"""An edge stands for one inside it, unless it is under this share of that one's size."""

LEAST_SUSPECTED = 0.05
"""A suspected term is left out if it is under this share of the model's largest."""


FALSE_SUSPECTS, MOST_SUSPECTS = 0.1, 3
"""Beyond the model, up to so many edges are suspected, by a test that chance passes this often."""


class Proof(NamedTuple):
    """The 2^k points that prove an interaction of k variables, and their values.

    The coefficient is their subset Walsh transform, which would be zero without the interaction.
    """

    points: list[Any]
    values: list[float]
    coefficient: float


class Interactions:
    """The interactions of one outcome, judged by its archive.

    An edge's size is 2^k times its Walsh coefficient, which is the contrast of a cube on it.
    """

    def __init__(
        self, archive: Archive, model: WalshModel, *, by_model: bool, noisy: bool, sign: float
    ) -> None:
        """`sign` turns the archive's values into the model's."""
        self._archive, self._model, self._noisy, self._sign = archive, model, noisy, sign
        self.by_model = by_model
        """Whether the model's own edges count, because it is exact or each was measured."""
        self._fitted = {
            edge: size * 2 ** len(edge) for edge, size in model.strongest(len(model.terms))
        }

    @cached_property
    def cubes(self) -> Cubes:
        """The cubes of the archive. Under noise they prove nothing, so there are none."""
        return Cubes(Archive(self._archive.space) if self._noisy else self._archive)

    @cached_property
    def sizes(self) -> dict[Edge, float]:
        """Every established edge with its size."""
        if self.by_model:
            return self._fitted
        if self._noisy:
            passed = significant_edges(self._archive, self._fitted)
            return {edge: self._fitted[edge] for edge in passed if edge in self._fitted}
        return {edge: self._sign * cube.contrast for edge, cube in self.cubes.proofs.items()}

    @cached_property
    def established(self) -> list[Edge]:
        """The established edges that no other stands for, largest first."""
        return _outermost(self.sizes)

    @cached_property
    def suspected(self) -> dict[Edge, float]:
        """The other likely edges among the answer's active variables, if no cube clears them."""
        if self.by_model:
            return {}
        model, n = self._model, self._model.n
        least = LEAST_SUSPECTED * max(map(abs, model.terms.values()), default=0.0)
        sizes = {e: size for e, size in self._fitted.items() if abs(size) >= least * 2 ** len(e)}
        chances = LinearFit(self._archive, RECENT_ROWS).suspects(list(self.sizes)) or {}
        likely = (e for e, chance in chances.items() if chance * comb(n, len(e)) < FALSE_SUSPECTS)
        sizes |= {e: strength(model.table(e)) * 2 ** len(e) for e in islice(likely, MOST_SUSPECTS)}
        best = self._archive.best_row
        active = (
            [True] * n if best is None else self._archive.space.active(self._archive.points(best))
        )
        doubtful = {
            edge: size
            for edge, size in sizes.items()
            if all(active[i] for i in edge)
            and not (edge in self.cubes.tested or self.hold(edge) or self._is_condition(edge))
        }
        return {edge: doubtful[edge] for edge in _outermost(doubtful)}

    def proof(self, edge: Edge) -> Proof | None:
        """The cube of the largest contrast on an edge, if one was measured and is not zero."""
        if (cube := self.cubes.proofs.get(edge)) is None:
            return None
        archive, sign = self._archive, self._sign
        points = list(map(archive.space.decode, archive.points(cube.rows)))
        values = sign * archive.values[cube.rows] + 0.0
        return Proof(points, values.tolist(), sign * cube.contrast / len(cube.rows))

    def figure(
        self, title: str | None = None, *, whole: bool = False, most: int | None = None
    ) -> "Figure":
        """Their hypergraph, with the suspected ones dotted. Unless it is `whole`, it says so."""
        from eda.plots.hypergraph import Hypergraph, hypergraph_figure

        terms = {e: size / 2 ** len(e) for e, size in (self.sizes | self.suspected).items()}
        terms |= {edge: size for edge, size in self._model.terms.items() if len(edge) == 1}
        drawn = Hypergraph.of(self._model)._replace(
            terms=terms, suspected=frozenset(self.suspected)
        )
        note = "" if whole else "There may be further interactions."
        return hypergraph_figure(drawn, title=title, note=note, most=most)

    def hold(self, edge: Edge) -> bool:
        """Whether these variables all lie in one established edge."""
        return bool(set.intersection(*(self._holders[variable] for variable in edge)))

    def _is_condition(self, edge: Edge) -> bool:
        """Whether it holds a variable and its parent, which says only where the first applies."""
        return any(
            parent in edge for i in edge for parent in self._model.space.conditions.get(i, ())
        )

    @cached_property
    def _holders(self) -> dict[int, set[Edge]]:
        holders = defaultdict(set)
        for edge in self.established:
            for variable in edge:
                holders[variable].add(edge)
        return holders


def _outermost(sizes: Mapping[Edge, float]) -> list[Edge]:
    """The edges that lie in no other, or only in faint ones, largest first."""
    holders: dict[int, set[Edge]] = defaultdict(set)
    kept = []
    for edge in sorted(sizes, key=len, reverse=True):
        around = set.intersection(*(holders[variable] for variable in edge))
        if all(abs(sizes[other]) < FAINT * abs(sizes[edge]) for other in around):
            kept.append(edge)
            for variable in edge:
                holders[variable].add(edge)
    return sorted(kept, key=lambda edge: (-abs(sizes[edge]), edge))
