"""Compiled code is kept between runs where it can be, and works where it cannot."""

import subprocess
import sys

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


def test_a_loop_with_nowhere_to_be_kept_is_still_compiled():
    double = compiled(eval("lambda x: 2 * x"))  # with no file, numba finds no folder for it
    assert double(21) == 42
    assert len(double.signatures) == 1
