"""The parts of `eda` import one way."""

import ast
from collections import Counter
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
    return ".".join(file.relative_to(EDA).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(file): file for file in EDA.rglob("*.py") if file != EDA / "__init__.py"}


def imports(module):
    """The modules of eda that one imports, in functions and for type checkers too."""
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.add(whole if whole.removeprefix("eda.") in FILES else node.module)
    return {name.removeprefix("eda.") for name in names if name.partition(".")[0] == "eda"}


def rank(module):
    part = module.partition(".")[0]
    return LAYERS.index(part) if part in LAYERS else len(LAYERS)


def test_every_subpackage_has_its_place():
    assert {file.parent.name for file in EDA.glob("*/__init__.py")} <= set(LAYERS)


@pytest.mark.parametrize("part", LAYERS)
def test_a_part_imports_only_those_before_it(part):
    own = [module for module in FILES if module.partition(".")[0] == part]
    assert [(a, b) for a in own for b in imports(a) if rank(b) > rank(a)] == []


def test_the_modules_of_a_run_form_no_circle():
    modules = [module for module in FILES if rank(module) >= LAYERS.index("evaluation")]
    order = list(TopologicalSorter({each: imports(each) for each in modules}).static_order())
    assert order.index("run.result") < order.index("run.options") < order.index("run.run")


def test_each_class_has_a_name_of_its_own():
    files = [
        file for top in ("eda", "problems", "runners") for file in (EDA.parent / top).rglob("*.py")
    ]
    nodes = [node for file in files for node in ast.parse(file.read_bytes()).body]
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
