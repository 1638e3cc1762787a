import pickle
import sys

import pytest

import eda
import problems
from problems.user_code import forget, load_object


@pytest.fixture(autouse=True)
def forget_neighbours():
    yield
    sys.meta_path[:] = [finder for finder in sys.meta_path if not hasattr(finder, "folder")]
    for name in ("weights", "late"):
        sys.modules.pop(name, None)


@pytest.fixture
def spec(tmp_path):
    """A problems.py that imports one neighbour at once and another only when it is called."""
    (tmp_path / "weights.py").write_text("WEIGHT = 2")
    (tmp_path / "late.py").write_text("BONUS = 10")
    (tmp_path / "problems.py").write_text(
        "from weights import WEIGHT\n"
        "def fitness(x):\n"
        "    from late import BONUS\n"
        "    return WEIGHT * sum(x) + BONUS\n"
        "if __name__ == '__main__':\n"
        "    raise SystemExit\n"
    )
    return f"{tmp_path}/problems.py:fitness"


def test_a_file_named_problems_imports_its_neighbours(spec):
    path = sys.path.copy()
    assert pickle.loads(pickle.dumps(problems.load(spec, n=3)))([1, 0, 1]) == 14
    assert (sys.modules["problems"], sys.path) == (problems, path)


def test_it_loads_again_in_a_worker(spec):
    result = eda.maximize(problems.load(spec, n=2).function, 2, budget=4, workers=2, seed=0)
    assert result.fitness == 14


def test_a_file_runs_once_until_it_is_forgotten(tmp_path):
    path = tmp_path / "model.py"
    path.write_text("value = 1")
    assert load_object(f"{path}:value") == 1
    path.write_text("value = 2")
    assert load_object(f"{path}:value") == 1
    forget(path)
    assert load_object(f"{path}:value") == 2


def test_a_neighbour_may_be_named_problems(spec, tmp_path):
    (tmp_path / "main.py").write_text("from problems import fitness")
    assert problems.load(f"{tmp_path}/main.py:fitness", n=1)([1]) == 12
    assert sys.modules["problems"] is problems


def test_two_folders_keep_their_own_neighbours(tmp_path):
    for weight in (3, 5):
        folder = tmp_path / str(weight)
        folder.mkdir()
        (folder / "weights.py").write_text(f"WEIGHT = {weight}")
        (folder / "model.py").write_text("import weights\nf = lambda x: weights.WEIGHT")
        assert problems.load(f"{folder}/model.py:f", n=1)([0]) == weight


def test_a_whole_problem_brings_its_size_and_optimum(read):
    text = "from problems import Problem\nmine = Problem('mine', 4, lambda x: sum(x), optimum=4)"
    problem = read("problems.py", text, lambda path: problems.load(f"{path}:mine"))
    assert pickle.loads(pickle.dumps(problem))([1, 1, 1, 1]) == problem.optimum == problem.n == 4


@pytest.mark.parametrize(
    ("ending", "n", "error", "message"),
    [
        ("problems.py:fitnes", 3, ValueError, "has no 'fitnes'; it defines fitness"),
        ("problems.py", 3, ValueError, "write problems.py:NAME; it defines fitness"),
        ("problems.py:fitness", None, ValueError, "--n"),
        ("problems.py:WEIGHT", 3, TypeError, "not a function"),
        ("absent.py:fitness", 3, FileNotFoundError, "there is no file"),
    ],
)
def test_mistakes_name_the_cause(spec, tmp_path, ending, n, error, message):
    with pytest.raises(error, match=message):
        problems.load(f"{tmp_path}/{ending}", n=n)
