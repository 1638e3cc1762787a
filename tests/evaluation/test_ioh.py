import json
from itertools import product

import pytest

import eda

ioh = pytest.importorskip("ioh")


def onemax(n=16):
    return ioh.get_problem(1, 2, n, ioh.ProblemClass.PBO)


def test_a_problem_brings_its_own_size():
    problem = onemax()
    result = eda.maximize(problem, budget=150, seed=0)
    assert problem.state.evaluations == 150
    assert result.fitness == problem.optimum.y
    with pytest.raises(ValueError, match="has 16 variables"):
        eda.maximize(problem, 20)


def test_and_its_own_direction():
    problem = ioh.wrap_problem(
        lambda x: float(sum(x)),
        "fewest",
        ioh.ProblemClass.INTEGER,
        dimension=10,
        optimization_type=ioh.OptimizationType.MIN,
        lb=0,
        ub=1,
    )
    assert eda.minimize(problem, seed=0).fitness == 0
    assert eda.IOHAlgorithm(100, seed=0)(problem).fitness == 0
    with pytest.warns(UserWarning, match="minimised"):
        assert eda.maximize(problem, seed=0).fitness == 0


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="not a function of bits"):
        eda.minimize(ioh.get_problem(1, 1, 5))
    with pytest.raises(TypeError, match="cannot be sent to another process"):
        eda.maximize(onemax(), workers=2)


def test_the_algorithm_keeps_its_budget_and_advances_its_seed():
    algorithm = eda.IOHAlgorithm(budget=9, seed=5)
    first, second = algorithm(onemax(40)), algorithm(onemax(40))
    assert (first.seed, second.seed, first.evaluations, second.evaluations) == (5, 6, 9, 9)
    assert first.points.tolist() != second.points.tolist()


def test_every_run_of_an_experiment_has_its_own_seed_and_can_be_repeated():
    def seeds():
        seen = []
        algorithm = eda.IOHAlgorithm(1, seed=0, callback=lambda result: seen.append(result.seed))
        options = {"problem_class": ioh.ProblemClass.PBO, "logged": False}
        experiment = ioh.Experiment(algorithm, [], [], [], reps=2, **options)
        for job in product([1, 2], [1, 2], [8, 9]):
            experiment.evaluate(0, job)
        return seen

    assert len(set(first := seeds())) == 16
    assert seeds() == first


def test_in_an_experiment(tmp_path):
    ioh.Experiment(
        eda.IOHAlgorithm(budget=500, seed=0),
        fids=[1],
        iids=[2],
        dims=[16],
        reps=2,
        problem_class=ioh.ProblemClass.PBO,
        output_directory=str(tmp_path),
        zip_output=False,
    )()
    log = json.loads(next(tmp_path.rglob("*.json")).read_text())
    runs = log["scenarios"][0]["runs"]
    assert log["algorithm"]["name"] == "walsh-eda"
    assert len(runs) == 2
    assert all(run["evals"] == run["best"]["evals"] < 500 for run in runs)


def test_a_wrong_option_is_refused_before_the_experiment():
    with pytest.raises(TypeError, match="unknown option 'budgte'"):
        eda.IOHAlgorithm(budgte=100)


def test_an_integer_problem_is_searched_within_its_own_bounds():
    def closeness(x):
        return -abs(x[0] - 7) - abs(x[1] + 2)

    options = {"dimension": 2, "optimization_type": ioh.OptimizationType.MAX, "lb": -3, "ub": 9}
    problem = ioh.wrap_problem(closeness, "closeness", ioh.ProblemClass.INTEGER, **options)
    for result in (eda.maximize(problem, budget=169, seed=0), eda.IOHAlgorithm(169)(problem)):
        assert (result.x, result.space.size) == ({"x0": 7, "x1": -2}, 169)


def test_one_without_bounds_is_searched_as_bits_with_a_warning():
    ioh.problem.wrap_integer_problem(lambda x: float(sum(x)), "unbounded")
    with pytest.warns(UserWarning, match="states no bounds"):
        result = eda.minimize(ioh.get_problem("unbounded", 1, 3, ioh.ProblemClass.INTEGER))
    assert result.x.tolist() == [0, 0, 0]
