"""What the packages promise to their users, and how they depend on each other."""

import ast
import inspect
import re
import sys
import tomllib
from functools import cache
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["eda", "problems", "runners"]  # each may import only those before it

EXPORTS = {
    "eda": """
        Context EvaluationError GroupLasso IOHAlgorithm Learner Optimizer PairwiseCRF PairwiseMRF
        Result Structure WalshModel anneal explain fit_table group_l1_path learn_structure maximize
        minimize minimize_group_l1 optimize subset_walsh walsh_transform
        at_least at_most exactly max_changes FeatureSelector OptunaSampler integer real when
    """,
    "problems": "Problem Program load load_table",
    "runners": "Comparison compare read_grid",
}


@cache
def modules(package):
    files = sorted((ROOT / package).rglob("*.py"))
    return {file.relative_to(ROOT).as_posix(): ast.parse(file.read_bytes()) for file in files}


@cache
def imported(tree):
    """The packages that a module imports, wherever in it the import stands."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


def public_members(cls):
    """The methods and properties that a class of ours offers, inherited ones included."""
    bases = [base for base in cls.__mro__ if base.__module__.partition(".")[0] in LAYERS]
    return {
        name: getattr(cls, name)
        for base in bases
        for name, member in vars(base).items()
        if not name.startswith("_") and hasattr(member, "__get__")
    }


@pytest.mark.parametrize("package", LAYERS[:-1])
def test_imports_go_from_runners_to_problems_to_eda(package):
    above = set(LAYERS[LAYERS.index(package) + 1 :])
    assert [name for name, tree in modules(package).items() if above & imported(tree)] == []


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = project["dependencies"] + extras["dask"] + extras["ioh"] + extras["optuna"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    used = {name for layer in LAYERS for tree in modules(layer).values() for name in imported(tree)}
    suppliers = packages_distributions()
    libraries = used - sys.stdlib_module_names - set(LAYERS)
    assert {suppliers[name][0].lower().replace("_", "-") for name in libraries} <= declared


@pytest.mark.parametrize("package", LAYERS)
def test_the_exports_are_the_listed_ones(package):
    assert sorted(import_module(package).__all__) == sorted(EXPORTS[package].split())


@pytest.mark.parametrize("package", LAYERS)
def test_every_module_and_public_definition_has_a_docstring(package):
    bare = [
        f"{name}:{getattr(node, 'name', '')}"
        for name, tree in modules(package).items()
        for node in [tree, *tree.body]
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef)
        and not getattr(node, "name", "").startswith("_")
        and not ast.get_docstring(node)
    ]
    assert bare == []


@pytest.mark.parametrize("package", LAYERS)
def test_every_export_and_its_methods_have_a_docstring(package):
    module = import_module(package)
    public = {name: getattr(module, name) for name in module.__all__}
    for name, cls in inspect.getmembers(module, inspect.isclass):
        if name in module.__all__:
            public |= {f"{name}.{key}": member for key, member in public_members(cls).items()}
    assert [name for name, thing in public.items() if not inspect.getdoc(thing)] == []
