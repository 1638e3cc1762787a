import bz2
import gzip
import lzma
import pickle
from itertools import product

import numpy as np
import pytest

import problems
from eda.tables import files
from problems.formats import FORMATS

CNF = "p cnf 3 3\n1 -2 0\n2 3 0\n-1 -3 0\n"
OLD_WCNF = "p wcnf 2 3 10\n10 1 2 0\n3 -1 0\n4 -2 0\n"

# Each format's sample, whether it is minimised, and its values at 00..0, 00..1, ..., 11..1.
SAMPLES = {
    "cnf": (CNF, False, [2, 3, 2, 2, 2, 2, 3, 2]),
    "wcnf": (OLD_WCNF, True, [8, 4, 3, 7]),
    "maxcut": ("3 2\n1 2 5\n3 2 -1.5\n", False, [0, -1.5, 3.5, 5, 5, 3.5, -1.5, 0]),
    "orlib": ("1\n2 2\n1 1 3\n1 2 -5\n", False, [0, 0, 3, -7]),
    "biqmac": ("2 2\n1 1 3\n1 2 -5\n", True, [0, 0, 3, -7]),
    "qubo": ("p qubo 0 2 1 1\n0 0 3\n0 1 -5\n", True, [0, 0, 3, -2]),
    "table": ("a b fitness\n1 1 4\n0 0 1\n0 1 2.5\n1 0 3\n", False, [1, 2.5, 3, 4]),
}

SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-comment": lambda text: f"# by Stützle\n{text}".encode("cp1252"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: " " + text.replace(" ", "  ").replace("\n", " \n "),
    "upper-case": str.upper,
    "blank-lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "comments": lambda text: text.replace("\n", "\n# 1 2 3\n"),
    "no-last-newline": str.rstrip,
}


def test_every_format_has_a_sample():
    assert SAMPLES.keys() == FORMATS.keys()


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format", SAMPLES)
def test_values_however_the_file_is_saved(format, saved_as, read, all_values):
    text, minimize, values = SAMPLES[format]
    problem = pickle.loads(pickle.dumps(read("f.txt", SAVED_AS[saved_as](text), format=format)))
    assert (all_values(problem), problem.minimize) == (values, minimize)
    points = list(product((0, 1), repeat=problem.n))
    assert problem.true_model().predict(points) == pytest.approx(values)


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compression(suffix, packer, read, all_values):
    packed = packer.compress(CNF.encode())
    assert all_values(read(f"f.CNF.{suffix}", packed)) == SAMPLES["cnf"][2]
    for broken in (packed[:-9], CNF.encode()):
        with pytest.raises(ValueError, match="cannot be unpacked"):
            read(f"f.cnf.{suffix}", broken)
    with pytest.raises(ValueError, match="not plain text"):
        read("f.cnf", packed)


@pytest.mark.parametrize(
    "text",
    [
        CNF + "%\n0\n\n",
        "c{\nc}\np cnf 3  3 \n1\n-2 0 2\nc between\n3 0 -1 -3 0 c after\n",
        "p cnf 3 3\n1 1 -2 1 0\n+2 3 0\n-1 -3",
    ],
)
def test_clauses_as_people_write_them(text, read, all_values):
    assert all_values(read("f.cnf", text)) == SAMPLES["cnf"][2]


def test_tautologies_always_hold_and_empty_clauses_never(read, all_values):
    assert all_values(read("f.cnf", "p cnf 1 3\n1 -1 0\n0\n1 0\n")) == [1, 2]
    assert all_values(read("f.cnf", "p cnf 1 0\n")) == [0, 0]


@pytest.mark.parametrize("text", [OLD_WCNF, "H 1\n2 0\n3 -1 0\n4 -2 0\n"])
def test_a_hard_clause_costs_more_than_all_soft_ones(text, read, all_values):
    problem = read("f.wcnf", text)
    assert all_values(problem) == [8, 4, 3, 7]
    assert [problem.violations(x) for x in ([0, 0], [0, 1])] == [1, 0]


def test_nothing_is_hard_without_a_top_or_just_under_a_huge_one(read, all_values):
    assert all_values(read("f.wcnf", OLD_WCNF.replace(" 3 10", " 3"))) == [10, 4, 3, 7]
    problem = read("f.wcnf", f"p wcnf 1 2 {2**63}\n{2**63 - 1} 1 0\n{2**63} -1 0\n")
    assert [problem.violations([0]), problem.violations([1])] == [0, 1]
    assert problem([1]) > problem([0])


def test_a_long_clause_is_evaluated_but_not_expanded(read):
    problem = read("f.cnf", f"p cnf 500 1\n{' '.join(map(str, range(1, 501)))} 0\n")
    assert (problem(np.zeros(500, int)), problem(np.eye(500, dtype=int)[7])) == (0, 1)
    assert problem.true_model is None


def test_edges_without_weights(read, all_values):
    assert all_values(read("f.mc", "2 1\n1 2\n")) == [0, 1, 1, 0]


def test_instances_count_from_one(read, all_values):
    text = "2\n1 1\n1 1 4\n1 1\n1 1 9\n"
    assert all_values(read("f.txt", text, format="orlib", instance=2)) == [0, 9]
    for instance in (None, 0, 3):
        with pytest.raises(ValueError, match="--instance 1 to 2"):
            read("f.txt", text, format="orlib", instance=instance)


def test_a_qubo_can_be_maximised(read):
    assert not read("f.qubo", SAMPLES["qubo"][0], maximize=True).minimize


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("cnf", "", "is empty"),
        ("cnf", "1 2 0\n", "line 1: expected 'p cnf"),
        ("cnf", OLD_WCNF, "--format wcnf"),
        ("cnf", "p cnf 2 1\n\n1 3 0\n", "line 3: a literal must be from -2 to 2"),
        ("cnf", "p cnf 2 1\n1 x 0\n", "line 2: a literal must be a whole number, not 'x'"),
        ("cnf", "p cnf 2 2\n1 2 0\n", "line 1: the header promises 2 clauses, but 1 follow"),
        ("cnf", "p cnf 2 1\n1 2 0\n1 0\n", "line 3: the header promises 1 clauses, but more"),
        ("cnf", "p cnf 99999999999 1\n1 0\n", "line 1: the number of variables"),
        ("cnf", "p cnf 2 99999999999\n1 0\n", "line 1: the number of clauses"),
        ("wcnf", CNF, "--format cnf"),
        ("wcnf", "h 1 0\n3 -1", "line 2: the last clause does not end in 0"),
        ("wcnf", "-1 2 0\n", "line 1: a clause starts with its weight"),
        ("wcnf", "h 99999999999 0\n", "line 1: a literal"),
        ("wcnf", "3 0\n", "no clause has a variable"),
        ("maxcut", "2 1\n0 1 1\n", "line 2: an index must be from 1 to 2"),
        ("maxcut", "2 2\n1 2 1\n2 1 1\n", "line 3: the pair 1 2 is listed again"),
        ("maxcut", "3 2\n1 2 1\n2 3\n", "line 3: expected 'I J VALUE'"),
        ("maxcut", "3 2\n1 2\n2 3 4\n", "line 3: expected 'I J' with no weight"),
        ("maxcut", "3 1\n1 2 1\n2 3 1\n", "line 3: the header promises 1 entries, but more"),
        ("maxcut", "2 1\n1 2 nan\n", "line 2: the value must be a finite number"),
        ("maxcut", "99999999999 1\n1 2 1\n", "line 1: the number of variables"),
        ("maxcut", SAMPLES["biqmac"][0], "line 2: .*--format biqmac"),
        ("maxcut", SAMPLES["orlib"][0], "line 1: .*--format orlib"),
        ("orlib", SAMPLES["biqmac"][0], "line 1: .*--format biqmac"),
        ("orlib", "1\n", "promises 1 instances, but 0 follow"),
        ("qubo", "p qubo 0 2 1 1\n0 0 3\n", "promises 2 entries, but 1 follow"),
        ("qubo", "p qubo 0 2 1 0\n2 2 3\n", "line 2: an index must be from 0 to 1"),
        (None, CNF, r"add --format cnf\|wcnf\|maxcut"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(format, text, message, read):
    with pytest.raises(ValueError, match=rf"f\.txt.*{message}"):
        read("f.txt", text, format=format)


def test_options_that_do_not_fit_the_file(read, tmp_path):
    with pytest.raises(ValueError, match="unknown format 'sat'; choose from cnf"):
        read("f.cnf", CNF, format="sat")
    with pytest.raises(ValueError, match="--column does not apply to a cnf file"):
        read("f.cnf", CNF, column="y")
    with pytest.raises(FileNotFoundError, match="there is no file"):
        problems.load(tmp_path / "absent.txt")
    with pytest.raises(IsADirectoryError):
        problems.load(tmp_path)


def test_the_size_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="limit of 1 MiB"):
        read("f.cnf.gz", gzip.compress(b" " * (2 << 20)))
