"""However a run ends, nothing that it started goes on, and nothing else is touched."""

import os
import signal
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import pytest

import eda
from eda.evaluation.guard import Guard, has_exited
from problems import Program

HYDRA = """
import os, subprocess, sys, time

def note(pid):
    open(f"pids/{pid}", "w").close()

def orphan(**how):
    if os.fork() == 0:
        note(subprocess.Popen(["/bin/sleep", "60"], **how).pid)
        os._exit(0)
    os.wait()

orphan(start_new_session=True)
orphan(process_group=0)
note(subprocess.Popen(["/bin/sleep", "60"], env={}, start_new_session=True).pid)
os.setpgid(0, 0)
note(os.getpid())
os.execve("/bin/sleep", ["sleep", "60"], {})
"""
"""A program that leaves its group, drops its environment, and starts three more that hide."""


@pytest.fixture
def hydra(tmp_path, monkeypatch):
    """Writes that program, and gives the pids that it has noted so far."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hydra.py").write_text(HYDRA)
    (folder := tmp_path / "pids").mkdir()
    return lambda: [int(path.name) for path in folder.iterdir()]


@pytest.fixture(autouse=True)
def bystander():
    """A process of the same session and group, which must be neither stopped nor killed."""
    with subprocess.Popen(["sleep", "600"]) as process:
        yield
        status = psutil.Process(process.pid).status()
        process.kill()
    assert status in (psutil.STATUS_SLEEPING, psutil.STATUS_RUNNING)


def test_a_timeout_ends_programs_that_left_the_group(hydra, is_running):
    before = set(psutil.Process().children())
    program = Program([sys.executable, "-S", "hydra.py"])
    with pytest.raises(eda.EvaluationError, match="timeout"):
        eda.maximize(program, 2, timeout=2)
    assert len(hydra()) == 4
    assert not any(map(is_running, hydra()))
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("workers", "send", "number"),
    [
        (1, os.kill, signal.SIGINT),
        (1, os.kill, signal.SIGKILL),
        (2, os.killpg, signal.SIGINT),
        (2, os.killpg, signal.SIGKILL),
    ],
)
def test_so_do_ctrl_c_and_a_kill(hydra, start_script, wait_for, is_running, workers, send, number):
    run = start_script(
        f"""
        import signal, sys, time, eda, problems

        signal.signal(signal.SIGINT, signal.default_int_handler)
        program = problems.Program([sys.executable, "-S", "hydra.py"])
        try:
            eda.maximize(program, 2, x0=["01", "10"], workers={workers})
        except KeyboardInterrupt:
            print("interrupted", flush=True)
            time.sleep(60)  # as a notebook lives on
        """,
        start_new_session=True,
    )
    wait_for(lambda: len(hydra()) == 4 * workers)
    family = psutil.Process(run.pid).children(recursive=True)
    strays = [psutil.Process(pid) for pid in hydra()]
    send(run.pid, number)
    if number == signal.SIGINT:
        assert run.stdout.readline() == "interrupted\n"
    else:
        strays += family
        wait_for(lambda: all(map(has_exited, strays)), seconds=30)
    assert not any(is_running(process.pid) for process in strays)


def test_a_fork_of_the_run_does_not_keep_its_programs_alive(start_script, wait_for):
    run = start_script(
        """
        import os, time, problems

        print(int(problems.Program("sh -c 'sleep 60 & echo $!'")([0])), flush=True)
        if fork := os.fork():
            print(fork, flush=True)
        time.sleep(60)
        """
    )
    left_behind, fork = (psutil.Process(int(run.stdout.readline())) for _ in range(2))
    try:
        run.kill()
        wait_for(lambda: has_exited(left_behind), seconds=30)
        assert not has_exited(fork)
    finally:
        with suppress(psutil.NoSuchProcess):
            fork.kill()


@pytest.mark.parametrize("crash", [False, True])
def test_a_workers_child_ends_even_without_our_mark(tmp_path, is_running, crash):
    def f(x):
        (tmp_path / "pid").write_text(str(subprocess.Popen(["/bin/sleep", "60"], env={}).pid))
        return os._exit(1) if crash else 1

    eda.maximize(f, 2, budget=1, timeout=60, on_error="skip")
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_killing_one_child_spares_the_others_and_never_signals_a_freed_pid(monkeypatch):
    with closing(Guard()) as guard:
        reaped = guard.start(["true"], {}, start_new_session=True)
        reaped.process.wait()
        victim, spared = (guard.start(["sleep", "60"], {}) for _ in range(2))
        signalled, kill = set(), os.kill
        monkeypatch.setattr(os, "kill", lambda pid, n: (n and signalled.add(pid), kill(pid, n)))
        guard.kill(reaped, victim)
        assert signalled == {victim.process.pid}
        assert (victim.process.poll(), spared.process.poll()) == (-signal.SIGKILL, None)
    assert spared.process.wait() == -signal.SIGKILL


def test_a_module_that_starts_workers_when_imported_is_refused(tmp_path, monkeypatch):
    # The count keeps this test from multiplying without end if the refusal should break.
    (tmp_path / "eager.py").write_text(
        "import os, eda\n"
        "def f(x): return 1\n"
        "if (depth := int(os.environ['DEPTH'])) < 2:\n"
        "    os.environ['DEPTH'] = str(depth + 1)\n"
        "    eda.maximize(f, 2, timeout=60)\n"
    )
    monkeypatch.setenv("DEPTH", "0")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(eda.EvaluationError, match=r"could not load.*starts a run with workers"):
        __import__("eager")
