"""One worker process: a fresh interpreter with a pipe of its own.

It never imports the user's script, which therefore needs no `__main__` guard, and its death or
timeout spoils one job only.
"""

import faulthandler
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from eda.evaluation.guard import Guard
from eda.evaluation.shipping import Reply

GRACE_SECONDS = 2.0
"""How long an idle worker may take to exit by itself, flushing its files, before it is killed."""

START = """
import sys
from multiprocessing import connection
pipe = getattr(connection, sys.argv[1])(int(sys.argv[2]))
sys.path[:], sys.argv[:], pickled = pipe.recv()
from eda.evaluation.worker import serve
serve(pickled, pipe)
"""
"""A worker's program. It reads before the slow imports, so that all workers start side by side."""

_loading = False
"""Whether this process is a worker that is still importing the function."""


class Worker:
    """The owner's end of a worker process."""

    def __init__(self, guard: Guard, pickled: bytes, environment: Mapping[str, str]) -> None:
        if _loading:  # every new worker would do the same, without end
            raise RuntimeError(
                "importing the function's module starts a run with workers; move that run into "
                'a function, or under `if __name__ == "__main__":`'
            )
        self.pipe, far_pipe = Pipe()
        """Readable once there is a reply. The first says whether the function has loaded."""
        with far_pipe:
            handle = far_pipe.fileno()
            self.child = guard.start(
                [sys.executable, "-P", "-c", START, type(far_pipe).__name__, str(handle)],
                environment,
                stdin=subprocess.DEVNULL,
                **_apart(handle),
            )
        self.idle = False
        """Whether it owes no reply: it has loaded the function and has no job."""
        with suppress(ConnectionError):  # a death is noticed when the reply is due
            self.pipe.send((sys.path, sys.argv, pickled))

    def submit(self, job: object) -> None:
        """Start a job. Raises ConnectionError if the process has died."""
        self.idle = False
        self.pipe.send_bytes(cloudpickle.dumps(job))

    def receive(self) -> Any:
        """The outcome of the job. Raises EOFError or OSError if the process died without one."""
        if not self.pipe.poll():
            raise EOFError
        reply: Reply = self.pipe.recv()
        self.idle = True
        return reply.outcome

    def dismiss(self) -> None:
        """Let an idle process exit by itself."""
        with suppress(ConnectionError):
            self.pipe.send_bytes(b"")


def _apart(handle: int) -> dict[str, Any]:
    """The options of `Popen` by which a child inherits one end of a pipe, and gets no Ctrl-C."""
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        return {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
        }
    return {"pass_fds": [handle], "start_new_session": True}


def serve(pickled: bytes, pipe: Connection) -> None:
    """Load the function, and do jobs until dismissed."""
    global _loading
    faulthandler.enable()
    try:
        try:
            _loading = True
            work, _loading = cloudpickle.loads(pickled), False
        except Exception as error:
            return pipe.send(Reply(error))
        pipe.send(Reply(None))
        while job := pipe.recv_bytes():
            reply = Reply(work(cloudpickle.loads(job)))
            sys.stdout.flush()  # what the function printed must not be lost to a later kill
            pipe.send_bytes(cloudpickle.dumps(reply))
    except (EOFError, ConnectionError):
        # The owner is dead. Its guard finds what this process started by way of this process.
        time.sleep(GRACE_SECONDS)
