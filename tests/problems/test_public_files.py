"""Public benchmark files, against a plain reading of each. Skipped where they are absent."""

import csv
import lzma
from pathlib import Path

import numpy as np
import pytest

import problems

DATA = Path(__file__).parents[3] / "shared" / "data"


def files(pattern):
    return pytest.mark.parametrize("path", sorted(DATA.glob(pattern)), ids=lambda path: path.name)


def rows_of(path):
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return [line.split() for line in data.decode().splitlines() if line.strip()[:1] not in "c%"]


def holds(literals, x):
    return any(x[abs(int(word)) - 1] == (int(word) > 0) for word in literals)


def check(problem, n, minimize, reference):
    assert (problem.n, problem.minimize) == (n, minimize)
    X = np.random.default_rng(0).integers(2, size=(10, n))
    expected = [reference(x.tolist()) for x in X]
    assert [problem(x) for x in X] == pytest.approx(expected, rel=1e-12)
    assert problem.true_model().predict(X) == pytest.approx(expected)


@files("cnf/*")
def test_cnf(path):
    (_, _, n, count), *clauses, _ = rows_of(path)
    problem = problems.load(path)
    assert problem.target == int(count)
    check(problem, int(n), False, lambda x: sum(holds(clause[:-1], x) for clause in clauses))


@files("wcnf-*/*")
def test_weighted_maxsat(path):
    rows = rows_of(path)
    top = rows.pop(0)[4:] if rows[0][0] == "p" else ["h"]
    penalty = 1 + sum(int(row[0]) for row in rows if row[0] not in top)
    n = max(abs(int(word)) for row in rows for word in row[1:])

    def cost(x):
        return sum(penalty if w in top else int(w) for w, *c, _ in rows if not holds(c, x))

    check(problems.load(path), n, True, cost)


@files("maxcut/*")
def test_maxcut(path):
    (n, _), *edges = [list(map(int, row)) for row in rows_of(path)]
    problem = problems.load(path, format="maxcut")
    check(problem, n, False, lambda x: sum(w for i, j, w in edges if x[i - 1] != x[j - 1]))


def quadratic_form(n, entries):
    Q = np.zeros((n, n))
    for i, j, q in entries:
        Q[i - 1, j - 1] = Q[j - 1, i - 1] = q
    return lambda x: x @ Q @ x


@files("bqp/*.txt")
def test_orlib(path):
    (count,), *rows = [list(map(int, row)) for row in rows_of(path)]
    for instance in range(1, count + 1):
        (n, size), *rows = rows
        problem = problems.load(path, format="orlib", instance=instance)
        check(problem, n, False, quadratic_form(n, rows[:size]))
        rows = rows[size:]


@files("bqp/*.sparse")
def test_biqmac(path):
    (n, _), *entries = [list(map(int, row)) for row in rows_of(path)]
    check(problems.load(path), n, True, quadratic_form(n, entries))


@files("qubo/*")
def test_qubo(path):
    header, *entries = rows_of(path)

    def energy(x):
        return sum(float(q) for i, j, q in entries if x[int(i)] and x[int(j)])

    check(problems.load(path), int(header[3]), True, energy)


@files("landscapes/*")
def test_landscapes(path):
    rows = csv.DictReader(path.read_text().splitlines())
    values = {row["sequences"]: float(row["fitness"]) for row in rows}
    problem = problems.load(path)
    assert problem.optimum == max(values.values())
    check(problem, len(min(values)), False, lambda x: values["".join(map(str, x))])
