"""Lists of `i j value`: max-cut graphs and quadratic programs, each with its own conventions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eda.arrays import Floats, Indices
from eda.walsh.model import WalshModel
from problems.factors import Factor, model_of
from problems.formats.source import MAX_COUNT, Source, SourceLine
from problems.problem import Problem

Entries = dict[tuple[int, int], float]
"""The value for each pair i <= j, counted from 0."""

DIFFER = np.array([0.0, 1.0, 1.0, 0.0])
BOTH = np.array([0.0, 0.0, 0.0, 1.0])
"""The tables of a pair that scores when its bits differ, and when both are 1."""


@dataclass(frozen=True, eq=False)
class PairSum:
    """The sum over pairs of weight × table[x_i + 2·x_j], where i may equal j."""

    n: int
    pairs: Indices
    weights: Floats
    table: Floats

    def __call__(self, x: Indices) -> float:
        first, second = np.asarray(x, dtype=np.int64)[self.pairs]
        return float((self.weights * self.table[first + 2 * second]).sum())

    def model(self) -> WalshModel:
        """The function's true Walsh terms."""
        diagonal = self.table[[0, 3]]
        factors = (
            Factor((i,), weight * diagonal) if i == j else Factor((i, j), weight * self.table)
            for i, j, weight in zip(*self.pairs.tolist(), self.weights, strict=True)
        )
        return model_of(self.n, factors)


def read_maxcut(source: Source, /) -> Problem:
    """An edge list, as in Gset and rudy: maximise the weight of the cut."""
    n, entries = _only_matrix(source, graph=True)
    return _problem(source.path.name, n, entries, DIFFER, minimize=False, quantity="cut")


def read_biqmac(source: Source, /) -> Problem:
    """A Biq Mac quadratic program: minimise x'Qx."""
    n, entries = _only_matrix(source, graph=False)
    return _problem(source.path.name, n, _mirrored(entries), BOTH, minimize=True)


def read_orlib(source: Source, /, *, instance: int | None = None) -> Problem:
    """OR-Library quadratic programs, several to a file: maximise x'Qx."""
    lines = source.lines()
    first = next(lines)
    if len(first.words) != 1:
        raise first.unexpected("the number of instances (is this --format biqmac or maxcut?)")
    count = first.integer(first.words[0], "the number of instances", 1, MAX_COUNT)
    if instance is None and count == 1:
        instance = 1
    if instance is None or not 1 <= instance <= count:
        raise source.error(f"holds {count} instances; choose one with --instance 1 to {count}")
    found = 0
    for found, header in enumerate(islice(lines, count), 1):
        matrix = _matrix(header, lines, graph=False)
        if found == instance:
            n, entries = matrix
    first.check_count(count, found, "instances")
    _check_end(lines, count, "instances")
    name = f"{source.path.name} #{instance}"
    return _problem(name, n, _mirrored(entries), BOTH, minimize=False)


def read_qubo(source: Source, /) -> Problem:
    """A qbsolv QUBO: minimise the sum of value·x_i·x_j."""
    lines = source.lines()
    header = next(lines)
    match header.words:
        case ["p", "qubo", _, variables, diagonal, couplers]:
            n, promised = header.sizes(variables, diagonal, "diagonal entries")
            promised += header.integer(couplers, "the number of couplers", 0, MAX_COUNT)
        case _:
            raise header.unexpected("'p qubo TOPOLOGY VARIABLES DIAGONAL_ENTRIES COUPLERS'")
    entries: Entries = {}
    found = 0
    for line in islice(lines, promised):
        pair, value = _entry(line, n, first_index=0)
        entries[pair] = entries.get(pair, 0.0) + value
        found += 1
    header.check_count(promised, found, "entries")
    _check_end(lines, promised, "entries")
    return _problem(source.path.name, n, entries, BOTH, minimize=True)


def _only_matrix(source: Source, *, graph: bool) -> tuple[int, Entries]:
    lines = source.lines()
    header = next(lines)
    if len(header.words) == 1:
        raise header.unexpected("'VARIABLES ENTRIES' (is this --format orlib?)")
    n, entries = _matrix(header, lines, graph=graph)
    _check_end(lines, len(entries), "entries")
    return n, entries


def _check_end(lines: Iterator[SourceLine], promised: int, counted: str) -> None:
    for line in lines:
        raise line.surplus(promised, counted)


def _matrix(header: SourceLine, lines: Iterator[SourceLine], *, graph: bool) -> tuple[int, Entries]:
    """One triangle of a symmetric matrix, counted from 1. A graph has no diagonal."""
    if len(header.words) != 2:
        raise header.unexpected("'VARIABLES ENTRIES'")
    n, promised = header.sizes(header.words[0], header.words[1], "entries")
    entries: Entries = {}
    body = islice(lines, promised)
    for line in _with_unit_weights(body) if graph else body:
        (i, j), value = _entry(line, n, first_index=1)
        if (i, j) in entries:
            raise line.error(f"the pair {i + 1} {j + 1} is listed again; list each pair once")
        if graph and i == j:
            raise line.error(f"vertex {i + 1} is joined to itself; is this --format biqmac?")
        entries[i, j] = value
    header.check_count(promised, len(entries), "entries")
    return n, entries


def _with_unit_weights(lines: Iterable[SourceLine]) -> Iterator[SourceLine]:
    """Give weight 1 to the edges of a graph whose first edge has none."""
    unweighted = None
    for line in lines:
        if unweighted is None:
            unweighted = len(line.words) == 2
        if unweighted and len(line.words) != 2:
            raise line.unexpected("'I J' with no weight, like the first edge")
        yield line._replace(words=[*line.words, "1"]) if unweighted else line


def _entry(line: SourceLine, n: int, *, first_index: int) -> tuple[tuple[int, int], float]:
    if len(line.words) != 3:
        raise line.unexpected("'I J VALUE'")
    i, j = sorted(
        line.integer(word, "an index", first_index, first_index + n - 1) - first_index
        for word in line.words[:2]
    )
    return (i, j), line.real(line.words[2], "the value")


def _mirrored(triangle: Entries) -> Entries:
    """In x'Qx each entry off the diagonal counts twice."""
    return {(i, j): value if i == j else 2 * value for (i, j), value in triangle.items()}


def _problem(
    name: str, n: int, entries: Entries, table: Floats, *, minimize: bool, quantity: str = "x'Qx"
) -> Problem:
    pairs = np.array(list(entries), dtype=np.int64).reshape(-1, 2).T.copy()
    function = PairSum(n, pairs, np.array(list(entries.values())), table)
    return Problem(name, n, function, minimize, true_model=function.model, quantity=quantity)
