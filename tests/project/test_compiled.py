"""Compiled code is kept between runs where it can be, and works where it cannot."""

import resource
import subprocess
import sys
from importlib import import_module

from eda.compiled import compiled

COUNT_COMPILATIONS = """
from numba.core.event import install_recorder
from runners.cli import main

with install_recorder("numba:compile") as compilations:
    main(["run", "trap:n=100,k=5,shuffle,mask", "--seed", "1"], standalone_mode=False)
print(len(compilations.buffer))
"""


def test_a_second_run_of_the_command_compiles_nothing(tmp_path):
    command = [sys.executable, "-c", COUNT_COMPILATIONS]
    outputs = [subprocess.check_output(command, cwd=tmp_path) for _ in range(2)]
    assert int(outputs[1].split()[-1]) == 0


def test_a_full_disk_neither_ends_a_run_nor_leaves_old_code_in_use(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    usual, room_for_the_index = resource.getrlimit(resource.RLIMIT_FSIZE), 4000

    def scaled(factor, room):
        """What a newly imported loop returns, when no file may grow past `room` bytes."""
        if factor:
            (tmp_path / "scaling.py").write_text(f"def scale(x): return {factor} * x")
        monkeypatch.delitem(sys.modules, "scaling", raising=False)
        loop = compiled(import_module("scaling").scale)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            return loop(1)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    assert scaled(2, usual[0]) == 2
    assert scaled(30, 0) == 30
    assert scaled(400, room_for_the_index) == 400
    assert scaled(None, usual[0]) == 400


def test_a_loop_with_nowhere_to_be_kept_is_still_compiled():
    double = compiled(eval("lambda x: 2 * x"))  # with no file, numba finds no folder for it
    assert double(21) == 42
    assert len(double.signatures) == 1
