"""The first call after installing."""

import os
import subprocess
import sys

import loky
import pytest

import navgym
from navgym import compiled
from navgym_agents import warm_up

MODULE = """
from navgym.compiled import lean_kernel
from navgym.compiling import Rehearsal

@lean_kernel
def double(value):
    return 2 * value

def rehearse():
    double(1)

DOUBLING = Rehearsal(rehearse, double)
"""


def run(program, folder, threads="2"):
    if not (folder / "doubling.py").exists():
        (folder / "doubling.py").write_text(MODULE)
    environment = os.environ | {"NAVGYM_THREADS": threads}
    return subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True)


def test_a_program_hears_once_that_kernels_compile_and_not_when_they_are_cached(tmp_path):
    program = "import doubling; doubling.double(1); doubling.double(1.0)"
    assert run(program, tmp_path).stderr.count("compiling its kernels") == 1
    assert run(program, tmp_path).stderr == ""


def test_another_process_compiles_what_this_one_then_loads(tmp_path):
    program = """
import doubling
from navgym import compiling
print(compiling.compile_ahead([doubling.DOUBLING]), [helper.wait() for _, helper in compiling._helpers])
print(doubling.double(4), len(doubling.double.stats.cache_hits))
"""
    assert run(program, tmp_path).stdout == "True [0]\n8 1\n"
    assert run(program, tmp_path).stdout == "False []\n8 1\n"


@pytest.mark.parametrize("use", ["game", "robot", "env"])
def test_after_warming_up_no_rehearsed_kernel_is_left_to_compile(use):
    from navgym_agents.warming import USES

    warm_up(use, wait=True)
    assert all(rehearsal.kernel.signatures for rehearsal in USES[use])


def test_an_unknown_use_is_refused():
    with pytest.raises(navgym.NavgymError, match="Did you mean 'game'"):
        warm_up("games")


def test_the_cores_follow_a_containers_quota(monkeypatch):
    monkeypatch.delenv("NAVGYM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(loky.backend.context, "_cpu_count_cgroup", lambda _: 3)
    assert compiled._allowed_cores.__wrapped__() == 3
