"""From what a user types to a learner: `name:option=value` or `file.py:name:option=value`."""

from typing import TYPE_CHECKING

from eda.learners import learner_class, make_learner
from eda.walsh.model import WalshModel
from problems import Problem
from problems.specs import check_options, split_spec
from problems.user_code import is_user_code, load_object

if TYPE_CHECKING:
    from eda.search.protocol import Learner


def build_learner(spec: str, problem: Problem) -> "Learner":
    """A fresh learner for one run on a problem. Only `known` is told anything about it."""
    if is_user_code(spec):
        return _users_learner(spec)
    name, options = split_spec(spec)
    check_options(name, learner_class(name), options)
    if name == "known":
        options["model"] = _model_to_maximise(problem)
    return make_learner(name, **options)


def _users_learner(spec: str) -> "Learner":
    """The name may be that of a learner, or of a class or function that makes one."""
    stem, separator, rest = spec.rpartition(".py:")
    name, options = split_spec(rest)
    found = load_object(stem + separator + name)
    if isinstance(found, type) or (callable(found) and not hasattr(found, "learn")):
        check_options(name, found, options)
        found = found(**options)
    elif options:
        raise ValueError(f"{name} is not a class, so it takes no options")
    return make_learner(found)


def _model_to_maximise(problem: Problem) -> WalshModel:
    if problem.true_model is None:
        raise ValueError(
            f"the learner known needs the true terms of {problem.name}, which are unknown or too "
            "many; choose another learner"
        )
    model = problem.true_model()
    return -model if problem.minimize else model
