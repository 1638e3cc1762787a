"""One worker process, which can be killed with all that it started."""

import faulthandler
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from eda.evaluation.shipping import Reply

GRACE_SECONDS = 2.0
"""How long an idle worker may take to exit by itself, flushing its files, before it is killed."""

POSIX = os.name == "posix"
"""Whether there are process groups, by which a worker's descendants are killed too."""

WATCH = "read line; kill -s KILL 0"
"""Waits for its input to close, then kills its own process group."""


class Worker:
    """A loky process with a pipe of its own, so that a death or a timeout spoils one job only.

    An executor's queues and threads would add half a millisecond to every job.
    """

    def __init__(self, pickled: bytes, environment: dict[str, str]) -> None:
        context = get_context("loky")
        self.pipe, far_pipe = context.Pipe()
        """Readable once there is a reply. The first says whether the function has loaded."""
        far_lifeline, self._lifeline = context.Pipe(duplex=False)
        with far_pipe, far_lifeline:
            self._process = context.Process(
                target=_serve, args=(pickled, far_pipe, far_lifeline), env=environment
            )
            self._process.start()
        self.idle = False
        """Whether it owes no reply: it has loaded the function and has no job."""
        self._grace_ends = 0.0

    def submit(self, job: object) -> None:
        """Start a job. Raises OSError if the process has died."""
        self.idle = False
        self.pipe.send_bytes(cloudpickle.dumps(job))

    def receive(self) -> Any:
        """The outcome of the job. Raises EOFError or OSError if the process died without one."""
        if not self.pipe.poll():
            raise EOFError
        reply: Reply = self.pipe.recv()
        self.idle = True
        return reply.outcome

    def has_exited(self) -> bool:
        """Whether the process is dead, which the pipe hides while a child of it holds that open."""
        return not self._process.is_alive()

    def dismiss(self) -> None:
        """Let the process begin to exit by itself, if it is idle."""
        if self.idle:
            self._grace_ends = time.monotonic() + GRACE_SECONDS
            self.pipe.close()

    def kill(self) -> None:
        """End the process and its descendants, and wait until it is gone."""
        with self.pipe, self._lifeline:
            self._process.join(max(self._grace_ends - time.monotonic(), 0))
            if POSIX:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.terminate()  # one that is still starting has no group yet
            elif not self.has_exited():
                kill_process_tree(self._process)
        self._process.join()


def _serve(pickled: bytes, pipe: Connection, lifeline: Connection) -> None:
    """Load the function, and do jobs until the pipe closes."""
    faulthandler.enable()
    if POSIX:  # lead a new process group, which ends when the run's process does, even by kill -9
        os.setsid()
        # A process watches, not a thread, because a function that hangs may hold the GIL.
        _watcher = subprocess.Popen(WATCH, shell=True, stdin=lifeline.fileno())
    with pipe, suppress(EOFError, ConnectionError):
        try:
            work = cloudpickle.loads(pickled)
        except Exception as error:
            return pipe.send(Reply(error))
        pipe.send(Reply(None))
        while True:
            reply = Reply(work(pipe.recv()))
            sys.stdout.flush()  # what the function printed must not be lost to a later kill
            pipe.send_bytes(cloudpickle.dumps(reply))
