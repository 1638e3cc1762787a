"""Reaching a Dask cluster, giving it jobs, and noticing when it has no workers."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from eda.evaluation.shipping import Parcel, Reply, perform_named
from eda.extras import require

CONNECT_SECONDS = 10
"""How long a scheduler may take to answer."""

WARNING_SECONDS = 10.0
"""A cluster that has had no workers for this long is reported. A restart takes less."""

PATIENCE_SECONDS = 60.0
"""A cluster that has lost all its workers for this long is given up."""


@contextmanager
def cluster_at(address: str) -> Iterator[Any]:
    """A client of the Dask cluster whose scheduler is at this address."""
    distributed = require("distributed", "dask")
    distributed.comm.get_address_host_port(address)  # a Client with a malformed one hangs on exit
    with distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        yield client


def is_client(executor: object) -> bool:
    """Whether this is a Dask client, without importing Dask."""
    return hasattr(executor, "get_executor")


class Cluster:
    """A run's use of a Dask cluster.

    The function is left with the scheduler, from which each worker fetches it once.

    Dask keeps a task waiting for ever if no worker comes, and does not always restart one.
    A `LocalCluster` drops a worker for good if it is down again 15 s after an earlier death.
    The first workers may be in a batch queue for hours, so they are waited for, with a warning.
    """

    def __init__(self, client: Any, parcel: Parcel[Any, Any]) -> None:
        self._client, self._parcel, self._sent = client, parcel, False
        self._had_workers = self._warned = False
        self._empty_since: float | None = None
        self.look()

    def task(self) -> Callable[[Any, str], Reply | None]:
        """What to submit, with a job and a key that is new."""
        if not self._sent:
            self._client.set_metadata(self._parcel.name, {"work": self._parcel.pickled})
            self._sent = True
        return partial(_at_most_once, self._parcel.name)

    def close(self) -> None:
        """Free the scheduler's memory."""
        if self._sent and self._client.status == "running":
            with suppress(OSError):
                self._client.set_metadata(self._parcel.name, {})
        self._sent = False

    def note_life(self) -> None:
        """Take note that the cluster has a worker, or has just had one."""
        self._had_workers, self._warned, self._empty_since = True, False, None

    def look(self) -> None:
        """Warn of a cluster without workers, or give it up."""
        if self._client.status == "running" and self._client.nthreads():
            self.note_life()
            return
        self._empty_since = self._empty_since or time.monotonic()
        waited = time.monotonic() - self._empty_since
        if self._had_workers and waited > PATIENCE_SECONDS:
            raise ConnectionError(
                f"the Dask cluster lost all its workers, and none came back in {waited:.0f} s; if "
                "they keep dying, raise Dask's setting distributed.deploy.lost-worker-timeout"
            )
        if waited > WARNING_SECONDS and not self._warned:
            self._warned = True
            warnings.warn("the Dask cluster has no workers; waiting for one", stacklevel=1)


def _at_most_once(name: str, job: object, key: str) -> Reply | None:
    """Do a job on a worker. None if it was begun before: Dask repeats a dead worker's tasks."""
    client = require("distributed", "dask").get_client()
    if client.get_metadata([name, key], False):
        return None
    client.set_metadata([name, key], True)
    return Reply(perform_named(name, partial(client.get_metadata, [name, "work"]), job))
