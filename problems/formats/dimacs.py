"""DIMACS CNF, and weighted MaxSAT in its old and its 2022 form."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from eda.arrays import Indices
from eda.limits import MAX_VARIABLES
from eda.tables.files import quoted
from problems.clauses import Clause, Falsified, satisfiability
from problems.formats.source import Source, SourceLine
from problems.problem import Problem

HARD = math.inf
"""The weight of a hard clause while a file is read."""


def read_cnf(source: Source, /) -> Problem:
    """DIMACS CNF: maximise the number of satisfied clauses."""
    lines = source.lines()
    header = next(lines)
    match header.words:
        case ["p", "cnf", variables, count]:
            n, promised = header.sizes(variables, count, "clauses")
        case ["p", "wcnf", *_]:
            raise header.error("this is a weighted file; add --format wcnf")
        case _:
            raise header.unexpected("'p cnf VARIABLES CLAUSES'")
    clauses = [clause for _, clause in _clauses(lines, n, promised, weighted=False)]
    header.check_count(promised, len(clauses), "clauses")
    return satisfiability(source.path.name, n, clauses)


def read_wcnf(source: Source, /) -> Problem:
    """Weighted MaxSAT, old or 2022 form: minimise the cost of falsified clauses."""
    lines = source.lines()
    first = next(lines)
    match first.words:
        case ["p", "wcnf", variables, count, *rest] if len(rest) <= 1:
            n, promised = first.sizes(variables, count, "clauses")
            top = _weight(first, rest[0]) if rest else HARD
            clauses = list(_clauses(lines, n, promised, weighted=True))
            first.check_count(promised, len(clauses), "clauses")
        case ["p", "cnf", *_]:
            raise first.error("this file has no weights; add --format cnf")
        case ["p", *_]:
            raise first.unexpected("'p wcnf VARIABLES CLAUSES [TOP]'")
        case _:
            top = HARD
            lines = chain([first], lines)
            clauses = list(_clauses(lines, MAX_VARIABLES, None, weighted=True))
            n = max((abs(literal) for _, clause in clauses for literal in clause), default=0)
            if n == 0:
                raise source.error("no clause has a variable")
    hard = [clause for weight, clause in clauses if weight >= top]
    soft = [(weight, clause) for weight, clause in clauses if weight < top]
    return _least_cost(source.path.name, n, hard, soft)


def _clauses(
    lines: Iterable[SourceLine], n: int, promised: int | None, *, weighted: bool
) -> Iterator[tuple[float, Clause]]:
    """Each clause after its weight. It is the 0 that ends a clause, not the end of a line.

    The last 0 may be missing only where a header's count shows that no clause was lost.
    """
    weight: float | None = None
    literals: list[int] = []
    found = 0
    for line in lines:
        for word in line.words:
            if promised is not None and found >= promised:
                if weighted or word != "0" or found > promised:
                    raise line.surplus(promised, "clauses")
                found += 1  # SATLIB closes its files with a line "%" and a line "0"
                continue
            if weight is None:
                weight = _weight(line, word) if weighted else 1
                if weighted:
                    continue
            if literal := line.integer(word, "a literal", -n, n):
                literals.append(literal)
            else:
                yield weight, literals
                weight, literals, found = None, [], found + 1
    if weight is not None:
        if promised is None or not literals:
            raise line.error("the last clause does not end in 0; the file may have been cut short")
        yield weight, literals


def _weight(line: SourceLine, word: str) -> float:
    if word == "h":
        return HARD
    weight = line.real(word, "a weight")
    if weight < 0:
        raise line.error(f"a clause starts with its weight or h, not {quoted(word)}")
    # As an int, a weight just under a top near 2^63 stays under it.
    return int(word) if word.isdecimal() else weight


@dataclass(frozen=True)
class _Violations:
    falsified: Falsified

    def __call__(self, x: Indices) -> int:
        return round(self.falsified(x))


def _least_cost(name: str, n: int, hard: list[Clause], soft: list[tuple[float, Clause]]) -> Problem:
    """A hard clause costs more than all soft ones, but finitely, so that there is a signal."""
    weights = [weight for weight, _ in soft]
    total = math.fsum(weights)
    penalty = max(total + 1, math.nextafter(total, math.inf))
    cost = Falsified(n, [clause for _, clause in soft] + hard, weights + [penalty] * len(hard))
    return Problem(
        name,
        n,
        cost,
        minimize=True,
        bound=0,
        true_model=cost.model if cost.has_model else None,
        quantity="cost",
        violations=_Violations(Falsified(n, hard, [1] * len(hard))),
    )
