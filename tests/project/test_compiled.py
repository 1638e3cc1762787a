"""Compiled code is kept between runs where it can be, and works where it cannot."""

import resource
import subprocess
import sys
from importlib import import_module

import pytest
from numba.core.event import install_recorder

from eda.compiled import compiled

COUNT_COMPILATIONS = """
from numba.core.event import install_recorder
from runners.cli import main

with install_recorder("numba:compile") as compilations:
    main(["run", "trap:n=100,k=5,shuffle,mask", "--seed", "1"], standalone_mode=False)
print(len(compilations.buffer))
"""

SCALE = "@compiled\ndef scale(x): return {} * x"


def test_a_second_run_of_the_command_compiles_nothing(tmp_path):
    command = [sys.executable, "-c", COUNT_COMPILATIONS]
    counts = (int(subprocess.check_output(command, cwd=tmp_path).split()[-1]) for _ in range(2))
    assert 0 in counts  # if other tests have compiled it all, the first run is a second one


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Writes modules, and returns `loops.scale` as a new process would import it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(f"from eda.compiled import compiled\n{source}\n")
        for path in tmp_path.glob("*.py"):
            monkeypatch.delitem(sys.modules, path.stem, raising=False)
        return import_module("loops").scale

    return load


def test_a_full_disk_neither_ends_a_run_nor_leaves_old_code_in_use(fresh):
    usual, room_for_the_index = resource.getrlimit(resource.RLIMIT_FSIZE), 4000
    for factor, room in [(2, usual[0]), (30, 0), (400, room_for_the_index)]:
        loop = fresh(loops=SCALE.format(factor))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            assert loop(1) == factor
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert fresh()(1) == 400


@pytest.mark.parametrize(("pattern", "kept"), [("*.nbi", 0), ("*.nbi", 40), ("*.nbc", 500)])
def test_a_damaged_cache_is_passed_by_and_renewed(fresh, tmp_path, pattern, kept):
    fresh(loops=SCALE.format(3))(1)
    (damaged,) = tmp_path.rglob(pattern)
    damaged.write_bytes(damaged.read_bytes()[:kept])
    assert fresh()(1) == fresh()(1) == 3
    with install_recorder("numba:compile") as compilations:
        assert fresh()(1) == 3
    assert not compilations.buffer


@pytest.mark.parametrize(
    ("other", "use"),
    [("thing = {}", "thing"), ("@compiled\ndef thing(): return {}", "thing()")],
    ids=["constant", "loop"],
)
def test_a_loop_follows_what_it_imports(fresh, other, use):
    loops = f"from other import thing\n{SCALE.format(use)}"
    assert fresh(other=other.format(2), loops=loops)(1) == 2
    assert fresh(other=other.format(50))(1) == 50


def test_a_loop_with_nowhere_to_be_kept_is_still_compiled():
    double = compiled(eval("lambda x: 2 * x"))  # with no file, numba finds no folder for it
    with install_recorder("numba:compile") as compilations:
        assert double(21) == 42
    assert compilations.buffer
