"""Optimise an expensive function of choices and numbers, and learn which variables interact."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eda.api import learn_structure as learn_structure
    from eda.api import maximize as maximize
    from eda.api import minimize as minimize
    from eda.api import optimize as optimize
    from eda.attribution import explain as explain
    from eda.bridges.feature_selector import FeatureSelector as FeatureSelector
    from eda.bridges.ioh_algorithm import IOHAlgorithm as IOHAlgorithm
    from eda.bridges.optuna_sampler import OptunaSampler as OptunaSampler
    from eda.evaluation.backend import EvaluationError as EvaluationError
    from eda.group_l1.any_loss import group_l1_path as group_l1_path
    from eda.group_l1.any_loss import minimize_group_l1 as minimize_group_l1
    from eda.group_l1.lasso import GroupLasso as GroupLasso
    from eda.pairwise.estimators import PairwiseCRF as PairwiseCRF
    from eda.pairwise.estimators import PairwiseMRF as PairwiseMRF
    from eda.probing import subset_walsh as subset_walsh
    from eda.probing import walsh_transform as walsh_transform
    from eda.run.optimizer import Optimizer as Optimizer
    from eda.run.result import Result as Result
    from eda.sampling.anneal import anneal as anneal
    from eda.search.protocol import Context as Context
    from eda.search.protocol import Learner as Learner
    from eda.search.protocol import Structure as Structure
    from eda.space.conditions import when as when
    from eda.space.constraints import at_least as at_least
    from eda.space.constraints import at_most as at_most
    from eda.space.constraints import exactly as exactly
    from eda.space.constraints import max_changes as max_changes
    from eda.space.ranges import integer as integer
    from eda.space.ranges import real as real
    from eda.table_model import fit_table as fit_table
    from eda.walsh.model import WalshModel as WalshModel

# Names load on first use, so that `import eda` pays for neither numba nor scikit-learn.
_HOMES = {
    "Context": "eda.search.protocol",
    "EvaluationError": "eda.evaluation.backend",
    "FeatureSelector": "eda.bridges.feature_selector",
    "GroupLasso": "eda.group_l1.lasso",
    "IOHAlgorithm": "eda.bridges.ioh_algorithm",
    "Learner": "eda.search.protocol",
    "Optimizer": "eda.run.optimizer",
    "OptunaSampler": "eda.bridges.optuna_sampler",
    "PairwiseCRF": "eda.pairwise.estimators",
    "PairwiseMRF": "eda.pairwise.estimators",
    "Result": "eda.run.result",
    "Structure": "eda.search.protocol",
    "WalshModel": "eda.walsh.model",
    "anneal": "eda.sampling.anneal",
    "at_least": "eda.space.constraints",
    "at_most": "eda.space.constraints",
    "exactly": "eda.space.constraints",
    "explain": "eda.attribution",
    "fit_table": "eda.table_model",
    "group_l1_path": "eda.group_l1.any_loss",
    "integer": "eda.space.ranges",
    "learn_structure": "eda.api",
    "max_changes": "eda.space.constraints",
    "maximize": "eda.api",
    "minimize": "eda.api",
    "minimize_group_l1": "eda.group_l1.any_loss",
    "real": "eda.space.ranges",
    "optimize": "eda.api",
    "subset_walsh": "eda.probing",
    "walsh_transform": "eda.probing",
    "when": "eda.space.conditions",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'eda' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
