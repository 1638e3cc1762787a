import os
import subprocess
import sys
import textwrap
import time

import numpy as np
import pytest


class Counted:
    """A weighted sum with one interaction, which remembers every point that it was given."""

    def __init__(self):
        self.calls = []

    def __call__(self, x):
        self.calls.append(tuple(x))
        return float(x @ np.arange(1, len(x) + 1) - 3 * x[0] * x[-1])


class Climber:
    """A learner that never returns, and whose every request depends on the values so far."""

    def learn(self, context):
        best, height = context.random_points(1)[0], -np.inf
        while True:
            points = best ^ (context.rng.random((6, context.n)) < 0.2).astype(np.uint8)
            values = yield points
            for point, value in zip(points, values, strict=True):
                if value > height:
                    best, height = point, value


@pytest.fixture
def f():
    return Counted()


@pytest.fixture
def climber():
    return Climber()


@pytest.fixture
def wait_for():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    return wait


@pytest.fixture
def is_running():
    def check(pid):
        ps = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
        return ps.stdout.strip()[:1] not in ("", "Z")

    return check


@pytest.fixture
def start_script(tmp_path):
    """Runs Python source as a process of its own in tmp_path, and kills it after the test."""
    started = []

    def start(source, **options):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ} | options
        started.append(subprocess.Popen([sys.executable, script], cwd=tmp_path, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
