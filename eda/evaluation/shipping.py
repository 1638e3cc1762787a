"""Sending a function to another process, and its exceptions back."""

import sys
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cloudpickle

from eda.arrays import Bits
from eda.evaluation.evaluator import EvaluationError, Objective, Outcome


@dataclass
class Reply:
    """An outcome that survives pickling, whatever exception it holds."""

    outcome: Outcome

    def __reduce__(self) -> tuple[Callable[..., "Reply"], tuple[Any, ...]]:
        error = self.outcome
        if isinstance(error, list):
            return Reply, (error,)
        try:
            pickled = cloudpickle.dumps(error)
        except Exception:
            pickled = b""
        trace = "".join(traceback.format_exception(error)).rstrip()
        return _failed_reply, (pickled, f"{type(error).__name__}: {error}", trace)


def _failed_reply(pickled: bytes, cause: str, trace: str) -> Reply:
    try:
        error = cloudpickle.loads(pickled)
    except Exception:  # as when its class has an __init__ with other arguments
        error = EvaluationError(cause)
    error.__cause__ = EvaluationError(f"in a worker process:\n{trace}")
    return Reply(error)


class Parcel:
    """An objective that any pickler can send, even a lambda. Threads use it as it is."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self._name = uuid.uuid4().hex

    def evaluate(self, job: list[Bits], ticket: object = None) -> Reply:
        """Evaluate a job. A ticket keeps an executor that caches from merging two repeats."""
        return Reply(self.objective(job))

    @cached_property
    def pickled(self) -> bytes:
        """The objective as bytes, made once."""
        try:
            with _by_value_unless_importable(self.objective.function):
                return bytes(cloudpickle.dumps(self.objective))
        except Exception as error:
            raise TypeError(
                f"the function cannot be sent to another process ({error}): let it create that "
                "object itself, or use threads, as in executor=ThreadPoolExecutor(4)"
            ) from error

    def __reduce__(self) -> tuple[Callable[..., "Parcel"], tuple[str, bytes]]:
        return unpack, (self._name, self.pickled)


@contextmanager
def _by_value_unless_importable(function: object) -> Iterator[None]:
    """A module that was loaded from a path, as pytest does, cannot be imported in a worker."""
    name = getattr(function, "__module__", None) or "__main__"
    module, package = sys.modules.get(name), name.partition(".")[0]
    if module is None or any(finder.find_spec(package, None) for finder in sys.meta_path):
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


@lru_cache(maxsize=4)
def unpack(name: str, pickled: bytes) -> Parcel:
    """Load a parcel once in each process, so that the function keeps its state between calls."""
    return Parcel(cloudpickle.loads(pickled))
