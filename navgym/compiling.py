"""Compiling on several cores. numba compiles one kernel at a time, so other processes fill its cache meanwhile."""

import atexit
import contextlib
import importlib
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from navgym.compiled import core_count, is_uncached


class Rehearsal(NamedTuple):
    play: Callable[[], object]  # a module's function that calls some kernels as the real work will
    kernel: Any  # one of those, to tell whether they are in the cache


_begun: set[Callable[[], object]] = set()
_helpers: list[tuple[int, subprocess.Popen[bytes]]] = []  # each with the process that started it


def compile_ahead(rehearsals: Sequence[Rehearsal], spare_cores: int | None = None) -> bool:
    """Start other processes on those that are not in the cache, and return at once whether there were any.

    The caller goes on with its work, and waits only at a kernel that one of the others is compiling.
    """
    due = [each.play for each in rehearsals if each.play not in _begun and is_uncached(each.kernel)]
    count = min(core_count() - 1 if spare_cores is None else spare_cores, len(due))
    if count < 1 or getattr(sys, "frozen", False):  # a packaged game's executable is no Python
        return False
    _begun.update(due)
    names = [f"{play.__module__}:{play.__name__}" for play in due]
    for share in (*([name] for name in names[: count - 1]), names[count - 1 :]):
        with contextlib.suppress(OSError):  # the caller then compiles all by itself
            _helpers.append((os.getpid(), _start(share)))
    return True


def _start(names: list[str]) -> subprocess.Popen[bytes]:
    environment = os.environ | {"NAVGYM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__, *names]
    return subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)


@atexit.register
def _stop_helpers() -> None:
    for parent, helper in _helpers:
        if parent == os.getpid():
            helper.terminate()
            helper.wait()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        module, function = name.split(":")
        getattr(importlib.import_module(module), function)()
