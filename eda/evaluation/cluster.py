"""Reaching a Dask cluster, and noticing when it has no workers."""

import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from eda.extras import require

CONNECT_SECONDS = 10
"""How long a scheduler may take to answer."""

WARNING_SECONDS = 10.0
"""A cluster that has had no workers for this long is reported. A restart takes less."""

PATIENCE_SECONDS = 60.0
"""A cluster that has lost all its workers for this long is given up."""


@contextmanager
def cluster_at(address: str) -> Iterator[Executor]:
    """An executor on the Dask cluster whose scheduler is at this address."""
    distributed = require("distributed", "dask")
    distributed.comm.get_address_host_port(address)  # a Client with a malformed one hangs on exit
    with distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        yield client.get_executor()


class ClusterWatch:
    """Dask keeps a task waiting for ever if no worker comes, and does not always restart one.

    A `LocalCluster` drops a worker for good if it is down again 15 s after an earlier death.
    The first workers may be in a batch queue for hours, so they are waited for, with a warning.
    """

    def __init__(self, executor: Executor) -> None:
        client: Any = getattr(executor, "_client", None)  # Dask has no public way back to it
        self._client = client if hasattr(client, "nthreads") else None
        self._had_workers = self._warned = False
        self._empty_since: float | None = None
        self.look()

    def note_life(self) -> None:
        """Take note that the cluster has a worker, or has just had one."""
        self._had_workers, self._warned, self._empty_since = True, False, None

    def look(self) -> None:
        """Warn of a cluster without workers, or give it up. Other executors are left alone."""
        if self._client is None:
            return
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
