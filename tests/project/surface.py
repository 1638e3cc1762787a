"""Describes what programs can rely on. Run by a release, it prints that release's sample:

python tests/project/surface.py > tests/samples/surface-RELEASE.json
"""

import inspect
import json
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import click
import numpy as np
from click.testing import CliRunner

import eda
import problems
import runners
from runners.cli import main

PACKAGES = ["eda", "problems", "runners"]

IN_THE_MANUAL = ["eda.learners:make_learner", "runners.plots.hypergraph:hypergraph_figure"]

NEVER_BUILT_BY_USERS = ["eda:Result", "eda:Learner", "eda:EvaluationError"]

JSON_COMMANDS = [
    "run trap:n=8,k=4 --seed 0",
    "run trap:n=8,k=4 --seed 0 --noisy --budget 60",
    "run clauses.wcnf --seed 0",
    "learn trap:n=8,k=4 --seed 0 --explain",
    "learn table.csv",
    "probe trap:n=8,k=4 --subset 0,1 --seed 0",
    "run trap:n=8,k=4 --seed 0 --budget 20 --space space.toml",
]

X = np.array([[int(bit) for bit in f"{row:05b}"] for row in range(28)])
Y = X @ [1, 2, 3, 4, 5] + 9 * X[:, 0] * X[:, 1]


def parameters(function):
    """Each parameter as `name` or `name=default`, with `*` before the keyword-only ones."""
    listed = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in listed:
            listed.append("*")
        listed.append(
            name if parameter.default is parameter.empty else f"{name}={parameter.default!r}"
        )
    return listed


def exports():
    names = [f"{package}:{name}" for package in PACKAGES for name in import_module(package).__all__]
    return {name: resolve_name(name) for name in names + IN_THE_MANUAL}


def objects():
    """One of each kind of object that a user is handed."""
    seen = []

    class Spy:
        def learn(self, context):
            seen.append(context)
            return eda.Structure()

    def loss(weights):
        return np.sum((weights - 1) ** 2), 2 * (weights - 1)

    eda.maximize(np.sum, 4, learner=Spy(), budget=12, seed=0)
    result = eda.maximize(lambda x: x[0] * x[1], 4, seed=0)
    comparison = runners.compare("ones:n=4", "random", seeds=1, budget=5, out="results")
    return {
        "result": result,
        "result.trust": result.trust,
        "result.history[0]": result.history[0],
        "result.model": result.model,
        "context": seen[0],
        "context.archive": seen[0].archive,
        "Structure()": eda.Structure(),
        "result.explain()": result.explain(),
        "explain()": eda.explain(np.sum, 3, seed=0),
        "OptunaSampler()": eda.OptunaSampler(),
        "Optimizer()": eda.Optimizer(4),
        "subset_walsh()": eda.subset_walsh(np.sum, 4, [0, 1]),
        "fit_table()": eda.fit_table(X, Y),
        "minimize_group_l1()": eda.minimize_group_l1(
            loss, np.zeros(2), groups=[0, 0], strength=0.1
        ),
        "group_l1_path()": eda.group_l1_path(loss, np.zeros(2), groups=[0, 0], strengths=2),
        "GroupLasso().fit()": eda.GroupLasso(strength=0.1).fit(X, Y),
        "PairwiseMRF().fit()": eda.PairwiseMRF(edge_strength=1.0).fit(X),
        "PairwiseCRF().fit()": eda.PairwiseCRF(edge_strength=1.0, node_strength=1.0).fit(
            X[:, :2, None], X[:, 2:4]
        ),
        "IOHAlgorithm()": eda.IOHAlgorithm(),
        "load()": problems.load("ones:n=4"),
        "load_table()": problems.load_table("table.csv"),
        "compare()": comparison,
        "compare().runs[0]": comparison.runs[0],
        "compare().summaries[0]": comparison.summaries[0],
    }


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] in PACKAGES


def attributes(instance):
    """The public names, less those inherited from a library, which are that library's to keep."""
    inherited = {
        name for base in type(instance).__mro__ if not is_ours(base) for name in vars(base)
    }
    public = [name for name in dir(instance) if not name.startswith("_") and name not in inherited]
    return [name for name in public if not name.endswith("_request")]  # scikit-learn adds these


def methods(label, instance):
    for name in attributes(instance):
        member = getattr(type(instance), name, None)
        if inspect.isroutine(member) and callable(member) and is_ours(member):
            yield f"{label}.{name}", getattr(instance, name)


def commands(command=main, path="walsh-eda"):
    """Each command's flags, marked with `=` if they take a value."""
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield (
        path,
        [flag + "=" * (not o.is_flag) for o in options for flag in o.opts + o.secondary_opts],
    )
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def keys(value, path=""):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path + "[]")}
    if isinstance(value, dict):
        return {
            key
            for name in value
            for key in {f"{path}.{name}"} | keys(value[name], f"{path}.{name}")
        }
    return set()


def printed_keys(line):
    run = CliRunner().invoke(main, f"{line} --json", catch_exceptions=False)
    assert run.exit_code == 0, run.output
    return sorted(keys(json.loads(run.stdout)))


def surface():
    with TemporaryDirectory() as folder, chdir(folder):
        Path("clauses.wcnf").write_text("h 1 2 0\n3 -1 0\n4 -2 0\n")
        Path("space.toml").write_text("[[constraints]]\nat_most = 5\n")
        table = np.column_stack([X, Y])
        np.savetxt("table.csv", table, "%d", ",", header="a,b,c,d,e,fitness", comments="")
        instances = objects()
        functions = {name: f for name, f in exports().items() if name not in NEVER_BUILT_BY_USERS}
        for label, instance in instances.items():
            functions |= methods(label, instance)
        columns = Path("results/results.csv").read_text().splitlines()[0].split(",")
        return {
            "parameters": {name: parameters(function) for name, function in functions.items()},
            "names": {
                "exports": list(exports()),
                "results.csv": columns,
                **{label: attributes(instance) for label, instance in instances.items()},
                **dict(commands()),
                **{f"{line} --json": printed_keys(line) for line in JSON_COMMANDS},
            },
        }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
