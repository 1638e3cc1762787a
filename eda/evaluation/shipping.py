"""Sending a function to another process, and its exceptions back."""

import sys
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, Generic

import cloudpickle

from eda.evaluation.backend import EvaluationError, J, R, Work

KEPT_PARCELS = 4
"""How many runs can share a process of an executor without loading their functions again."""

_loading = threading.Lock()


@dataclass
class Reply:
    """An outcome that survives pickling, whatever exception it holds."""

    outcome: Any

    def __reduce__(self) -> tuple[Callable[..., "Reply"], tuple[Any, ...]]:
        error = self.outcome
        if not isinstance(error, Exception):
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


class Parcel(Generic[J, R]):
    """Work that any pickler can send, even a lambda. Threads use it as it is.

    `function` is the user's function within the work, whose module may have to travel with it.
    """

    def __init__(self, work: Work[J, R], function: object = None) -> None:
        self._work, self._function = work, function
        self.name = uuid.uuid4().hex

    def perform(self, job: J, ticket: object = None) -> Reply:
        """Do a job. A ticket keeps an executor that caches from merging two repeats."""
        return Reply(self._work(job))

    @cached_property
    def pickled(self) -> bytes:
        """The work as bytes, made once."""
        try:
            with _by_value_unless_importable(self._function):
                return bytes(cloudpickle.dumps(self._work))
        except Exception as error:
            raise TypeError(
                f"the function cannot be sent to another process ({error}): let it create that "
                "object itself, or use threads, as in executor=ThreadPoolExecutor(4)"
            ) from error

    def __reduce__(self) -> tuple[Callable[..., "Parcel[J, R]"], tuple[Work[J, R]]]:
        # Opened by its first job, not on arrival, where an error would stop a Dask worker for good.
        return Parcel, (partial(perform_named, self.name, partial(bytes, self.pickled)),)


def load_failure(cause: Exception) -> EvaluationError:
    """The error for work that reached another process but could not be unpickled there."""
    return EvaluationError(f"a worker could not load the function: {cause!r}")


def perform_named(name: str, fetch: Callable[[], bytes], job: object) -> Any:
    """Do a job with a parcel's work, which each process fetches and loads only once.

    So the function keeps its state between calls.
    """
    with _loading:
        if not (slot := _slot(name)):
            try:
                slot.append(cloudpickle.loads(fetch()))
            except Exception as error:
                raise load_failure(error) from error
    return slot[0](job)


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


@lru_cache(maxsize=KEPT_PARCELS)
def _slot(name: str) -> list[Work[Any, Any]]:
    return []
