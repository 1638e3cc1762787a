"""Optimise an expensive function of bits, and learn which variables interact."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eda.api import learn_structure as learn_structure
    from eda.api import maximize as maximize
    from eda.api import minimize as minimize
    from eda.evaluation.evaluator import EvaluationError as EvaluationError
    from eda.ioh_bridge import IOHAlgorithm as IOHAlgorithm
    from eda.result import Result as Result
    from eda.search.protocol import Context as Context
    from eda.search.protocol import Learner as Learner
    from eda.search.protocol import Structure as Structure
    from eda.walsh.model import WalshModel as WalshModel

# Names load on first use, so that `import eda` pays for neither numba nor scikit-learn.
_HOMES = {
    "Context": "eda.search.protocol",
    "EvaluationError": "eda.evaluation.evaluator",
    "IOHAlgorithm": "eda.ioh_bridge",
    "Learner": "eda.search.protocol",
    "Result": "eda.result",
    "Structure": "eda.search.protocol",
    "WalshModel": "eda.walsh.model",
    "learn_structure": "eda.api",
    "maximize": "eda.api",
    "minimize": "eda.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'eda' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
