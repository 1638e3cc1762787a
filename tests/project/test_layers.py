"""The parts of `eda` import one way."""

import ast
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

EDA = Path(__file__).parents[2] / "eda"

# A part may import only those before it. Any other module of eda/ comes after them all.
LAYERS = """
    arrays limits checks text compiled extras heartbeat outliers
    space tables walsh sampling network group_l1 pairwise search learners evaluation
    plots explaining run api attribution probing table_model bridges
""".split()  # noqa: SIM905


def name_of(file):
    return ".".join(file.relative_to(EDA.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {
    name_of(file): file
    for top in ("eda", "problems", "runners")
    for file in (EDA.parent / top).rglob("*.py")
}


@cache
def tree_of(module):
    return ast.parse(FILES[module].read_bytes())


@cache
def imports(module):
    """Our modules that one imports, in functions and for type checkers too."""
    names = set()
    for node in ast.walk(tree_of(module)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.add(whole if whole in FILES else node.module)
    return names & FILES.keys()


def part_of(module):
    return module.removeprefix("eda.").partition(".")[0]


def rank(module):
    return LAYERS.index(part_of(module)) if part_of(module) in LAYERS else len(LAYERS)


def test_every_subpackage_has_its_place():
    assert {file.parent.name for file in EDA.glob("*/__init__.py")} <= set(LAYERS)


@pytest.mark.parametrize("part", LAYERS)
def test_a_part_imports_only_those_before_it(part):
    own = [module for module in FILES if part_of(module) == part]
    assert [(a, b) for a in own for b in imports(a) if rank(b) > rank(a)] == []


def test_no_modules_form_a_circle():
    graph = {module: imports(module) for module in FILES}
    order = list(TopologicalSorter(graph).static_order())  # raises on a circle, and names it
    assert (
        order.index("eda.space.reading")
        < order.index("eda.space.space")
        < order.index("problems.loading")
    )


def test_each_class_has_a_name_of_its_own():
    nodes = [node for module in FILES for node in tree_of(module).body]
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
