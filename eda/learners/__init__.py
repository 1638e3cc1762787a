"""The structure learners, by name."""

from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from eda.search.protocol import Learner


class LearnerClass(NamedTuple):
    """Where a learner's class lives, so that listing the learners imports none of them."""

    module: str
    class_name: str
    summary: str


LEARNERS = {
    "subset-walsh": LearnerClass(
        "subset_walsh", "SubsetWalsh", "growth from partial signals, with shared evaluations"
    ),
    "subset-walsh-paper": LearnerClass(
        "paper", "PaperLearner", "the same growth done literally, by Algorithm 1 at every step"
    ),
    "group-l1": LearnerClass(
        "baselines.group_l1", "GroupL1", "the graph of a group-L1 MRF on the selected population"
    ),
    "pairwise-probing": LearnerClass(
        "baselines.probing", "PairwiseProbing", "perturbation tests of all pairs"
    ),
    "chi-square": LearnerClass(
        "baselines.chi_square", "ChiSquare", "independence tests on the selected population"
    ),
    "lasso": LearnerClass(
        "baselines.lasso", "WalshLasso", "the lasso on all Walsh terms up to an order"
    ),
    "univariate": LearnerClass("baselines.univariate", "Univariate", "no interactions"),
    "known": LearnerClass(
        "baselines.known", "Known", "the true structure: the ceiling for the others"
    ),
}
"""A built-in learner is a class with a line here. Its signature gives its options."""


def learner_class(name: str) -> "Callable[..., Learner]":
    """The class behind a built-in learner's name."""
    if name not in LEARNERS:
        raise ValueError(f"unknown learner {name!r}; choose from {', '.join(LEARNERS)}")
    module = import_module(f"{__name__}.{LEARNERS[name].module}")
    found: Callable[..., Learner] = getattr(module, LEARNERS[name].class_name)
    return found


def make_learner(learner: "str | Learner", **options: object) -> "Learner":
    """A learner for one run: built from a name and options, or copied from an object."""
    if isinstance(learner, str):
        return learner_class(learner)(**options)
    if isinstance(learner, type):
        raise TypeError(f"give an object and not its class, as in learner={learner.__name__}()")
    if not callable(getattr(learner, "learn", None)):
        raise TypeError(f"a learner is a name or has a method learn(context), not {learner!r}")
    if options:
        raise TypeError("options go with a learner's name; an object has its own already")
    return deepcopy(learner)
